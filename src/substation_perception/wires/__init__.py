"""From an image to wires in 3D and a grounding target."""
