# The recipe of the shipped hazard model. docs/training.md has the command that makes `simulated_clear`.
task: hazards
size: 352
crop: 288
steps: 6500
batch: 16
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
