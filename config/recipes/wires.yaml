# The recipe of the shipped wire model. docs/training.md has the commands that make its simulated datasets.
task: wires
classes: [break, burn, corrosion, stripped]
size: 640
crop: 256
steps: 28000
validate_every: 2000
batch: 16
learning_rate: 0.003
backbone_rate: 0.25
augmentation:
  mosaic: 0.0
  hue: 0.03
  dark: 0.18
  glare: 0.16
  uneven: 0.09
  blur: 0.06
  processing: 0.3
  lamps: 0.03
sources:
  - path: simulated
    share: 8
    scale: [0.7, 1.25]
    turn: true
  - path: simulated_damage
    share: 2.6
    scale: [0.75, 1.25]
    turn: true
    validate_on: false
  - path: wire_masks
    share: 0.8
    scale: [0.7, 1.7]
    turn: true
  - path: wire_damage
    share: 4.6
    scale: [0.6, 1.2]
    turn: true
    bare: true
credits: |
  ## Use and limits

  A starting point for fine-tuning on site. Wire masks were learned mostly from simulation, and `corrosion`,
  `stripped`, damage masks and insulation from nothing else. Real damage was seen only on a few steel ropes, indoors
  and close up. "Bare" describes a wire's look, and never whether it is live.

  ## Credits

  | Part | Source | Licence, as stated |
  |---|---|---|
  | Backbone | timm's `mobilenetv4_conv_small.e2400_r224_in1k`, trained on ImageNet-1k | Apache-2.0 |
  | Wire masks | 77 tiles of TTPLA (Abdelfattah, Wang and Wang) | Apache-2.0 |
  | Breaks and burns | Roboflow 100 `cable-damage`, by St Hedgehog Yusupov | CC BY 4.0 |
  | Backgrounds | COCO 2017 (Flickr photographs); GB82 (Gianni Rosato); CLIC 2025; Kodak image suite; TTPLA | CC BY 2.0; CC0; Unsplash licence; unrestricted use; Apache-2.0 |
  | More backgrounds | The dog, cat, rat, raccoon, pothole, wet floor and forklift photographs in the hazard model's card | As there |

  PLD-UAV (Wuhan University), the Ariadne cables (m4nh) and mBEST (Choi and others) were used only to validate and test.
