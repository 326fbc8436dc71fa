"""Fire, smoke, water and animals: detection in a frame, and confirmation over time."""
