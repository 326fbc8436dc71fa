"""Errors whose message is one line that a user can act on."""


class PerceptionError(Exception):
    """Base of every error that the product raises on purpose."""


class InputError(PerceptionError, ValueError):
    """An image, message, file, option or setting cannot be used."""


class ModelError(PerceptionError):
    """A model is missing, damaged, of another task or of a newer format."""


class CutShortError(InputError):
    """A recording ends before it has one complete frame."""
