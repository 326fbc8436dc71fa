"""Datasets to batches, losses, the training loop and export. Needs torch, except for `recipe`."""
