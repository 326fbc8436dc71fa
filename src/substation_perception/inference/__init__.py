"""Model folders, and running their exported graphs without torch."""
