# The recipe of the shipped hazard model. docs/training.md has the command that makes `simulated_clear`.
task: hazards
size: 352
crop: 288
steps: 19000
batch: 16
backbone_rate: 0.2
distillation: 3
validate_every: 1000
augmentation: {mosaic: 0.4, mixup: 0.12, paste: 0.3, lamps: 0.08, dark: 0.17, glare: 0.14}
sources:
  - path: hazards
    share: 14.3
    scale: [0.6, 1.2]
    unlabelled:
      smoke: ["indoor_*", "aiw_*"]
  # Sky, clouds, bright cables and metal close-ups, which the hazard photographs seldom show without a hazard.
  - path: simulated_clear
    share: 1.2
    background: true
  - path: wire_damage
    share: 0.25
    background: true
    validate_on: false
  - path: wire_masks
    share: 0.25
    background: true
    validate_on: false
credits: |
  ## Use and limits

  A starting point for fine-tuning on site, and not a certified fire alarm. No training image shows a hazard inside a
  substation. Smoke is often missed. Water rests on few photographs and is weak. Animals are mostly close-ups of
  rats, raccoons, dogs and cats.

  ## Credits

  Licences are those that the uploaders state. Most images came from the web, and their right to license them is
  unverified. Which photographs are hazard-free, and which potholes hold water, is model-labelled.

  | Part | Source | Licence, as stated |
  |---|---|---|
  | Backbone | timm's `mobilenetv4_conv_small.e2400_r224_in1k`, trained on ImageNet-1k | Apache-2.0 |
  | Teacher | Meta's `dinov2-small`, whose features the network learned to imitate | Apache-2.0 |
  | Fire and smoke | Roboflow Universe: `custom-thxhn/fire-wrpgm`, `fireandsmoke-gjn7t/fire_smoke_detection-qudqu`, `aj-garcia-736tc/fire-dataset-for-yolov8`, `ai-world-pbwt3/fire-detection-rzosn` | CC BY 4.0 |
  | Wet floors | Roboflow Universe: `anton_miguel_roldan-dlsu-edu-ph/wet-floor-ecyia-9vhaw` | CC BY 4.0 |
  | Potholes | Roboflow Universe: `farzad/pothole_segmentation_yolov8` | CC BY 4.0; many are also in a set under ODbL 1.0 |
  | Rats | Rat_detector, © 2024 Jorge Vargas Centeno | MIT |
  | Raccoons | Raccoon Detector Dataset, © 2017 Dat Tran | MIT |
  | Dogs | Roboflow Universe: `object-detection/dogs-pose-recognition` | CC BY 4.0; some are ImageNet or Stanford Dogs images, whose terms are research-only |
  | Cats | Roboflow Universe: `gengis-workspace-ljojw/cats-n9b87-ifsat`, from Oxford Pets (Visual Geometry Group) | CC BY 4.0; Oxford Pets is CC BY-SA 4.0 |
  | Other animals | Roboflow Universe: `bird-census-management-test/chinese-egret-detection`, `brad-dwyer/thermal-cheetah`, `asz/labeled-videos` | CC BY 4.0 |
  | Substation | "A Semantically Annotated 15-Class Ground Truth Dataset for Substation Equipment", Andreas Gomes | CC BY 4.0 |
  | Towers, forklifts | Roboflow Universe: `modest-fm/insulator_annonation`, `object-detection/forklift-dsitv` | CC BY 4.0 |
  | Wires and ropes | TTPLA (Abdelfattah, Wang and Wang); Roboflow 100 `cable-damage` (St Hedgehog Yusupov) | Apache-2.0; CC BY 4.0 |
