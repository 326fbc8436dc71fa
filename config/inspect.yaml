# Copy this file, change it, and pass it as params_file:=FILE. docs/nodes.md lists every parameter.
# What is left out comes from the camera's profile.
/**/wire_inspector:
  ros__parameters:
    attach_to: healthy
    min_diameter: 0.005
    max_diameter: 0.045
    clamp_radius: 0.05
    approach_length: 0.25
    approach_direction: [0.0, 0.0, 0.0]

/**/hazard_detector:
  ros__parameters:
    max_rate: 5.0
    clear_after: 3.0
