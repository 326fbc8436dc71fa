"""The largest inputs accepted. Each is checked before memory is allocated for the input."""

from .errors import InputError

MAX_PIXELS = 50_000_000
MAX_SIDE = 32_000
MAX_POINTS = 20_000_000


def check_image_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise InputError(f"the image is empty ({width}×{height})")
    if width * height > MAX_PIXELS:
        raise InputError(f"the image is {width}×{height}, over the limit of {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) > MAX_SIDE:
        raise InputError(f"the image is {width}×{height}, over the limit of {MAX_SIDE} pixels a side")


def check_point_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"the cloud has {count} points, over the limit of {MAX_POINTS // 10**6} million")
