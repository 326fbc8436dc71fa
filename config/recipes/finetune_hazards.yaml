# Adapts the shipped hazard model to the dataset that --data names. Classes that it lacks are added.
task: hazards
start_from: shipped
size: 352
crop: 288
steps: 400
batch: 8
learning_rate: 0.0004
validate_every: 100
sources:
  - path: .
    scale: [0.6, 1.2]
