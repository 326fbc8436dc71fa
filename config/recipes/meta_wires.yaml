# Meta-transfer, second stage: meta-trains the shipped wire model on the normally lit dataset that --data names.
task: wires
start_from: shipped
freeze: shallow
size: 640
crop: 256
steps: 300
batch: 5
learning_rate: 0.0001
validate_every: 100
meta: {tasks: 2, inner_steps: 1, inner_rate: 0.001}
augmentation: {mosaic: 0, dark: 0, glare: 0, uneven: 0, monochrome: 0}
sources:
  - path: .
    scale: [0.7, 1.3]
