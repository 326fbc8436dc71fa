# Meta-transfer, third stage: adapts to a few images of one lighting condition. Set start_from to the second stage's model.
task: wires
start_from: shipped
freeze: backbone
size: 640
crop: 256
steps: 150
batch: 5
learning_rate: 0.001
validate_every: 50
augmentation: {mosaic: 0, dark: 0, glare: 0, uneven: 0, monochrome: 0}
sources:
  - path: .
    scale: [0.7, 1.3]
