# The recipe of the shipped hazard model.
task: hazards
size: 352
crop: 288
steps: 6000
batch: 16
sources:
  - path: hazards
    scale: [0.6, 1.2]
    unlabelled:
      smoke: ["indoor_*", "aiw_*"]
