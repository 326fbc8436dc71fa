"""Wires, their damage, grounding poses and hazards from colour, depth and point clouds."""
