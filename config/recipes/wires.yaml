# The recipe of the shipped wire model. docs/training.md has the commands that make its simulated datasets.
task: wires
classes: [break, burn, corrosion, stripped]
size: 640
crop: 256
steps: 6000
batch: 16
learning_rate: 0.003
backbone_rate: 0.25
augmentation:
  mosaic: 0.0
  hue: 0.03
  dark: 0.18
  glare: 0.14
sources:
  - path: simulated
    share: 7.4
    scale: [0.7, 1.25]
    turn: true
  - path: simulated_damage
    share: 2.8
    scale: [0.75, 1.25]
    turn: true
    validate_on: false
  - path: wire_masks
    share: 1
    scale: [0.7, 1.7]
    turn: true
  - path: wire_damage
    share: 4.8
    scale: [0.6, 1.2]
    turn: true
    bare: true
