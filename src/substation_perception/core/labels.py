"""The classes of the shipped models."""

DAMAGE_CLASSES = ("break", "burn", "corrosion", "stripped")
HAZARD_CLASSES = ("fire", "smoke", "water", "animal")
