"""Torch modules, named as in the papers. Needed for training and export, never for running a model."""
