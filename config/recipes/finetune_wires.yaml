# Adapts the shipped wire model to the dataset that --data names.
task: wires
start_from: shipped
size: 640
crop: 256
steps: 200
batch: 8
learning_rate: 0.0003
validate_every: 50
augmentation:
  mosaic: 0.0
sources:
  - path: .
    scale: [0.7, 1.3]
