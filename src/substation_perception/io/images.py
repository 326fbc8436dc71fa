"""Encoded pictures: files, and the payload of compressed messages."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from ..core.arrays import Image
from ..core.errors import InputError
from ..core.limits import MAX_PIXELS, check_image_size

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".ppm", ".pgm"}
COLOUR = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH


def list_images(folder: Path) -> list[Path]:
    """The pictures in and below `folder`, in order, without hidden files and folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def decode_picture(data: bytes, flags: int) -> Image:
    """Decode as `cv2.imdecode` does, once the header shows a size within the limit."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            header = PIL.Image.open(io.BytesIO(data))
        check_image_size(*header.size)
        header.verify()
    except InputError:
        raise
    except PIL.Image.DecompressionBombError:
        raise InputError(f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError, SyntaxError, IndexError):
        raise InputError("not a readable image: damaged, cut short or of an unknown format") from None
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if picture is None:
        raise InputError(f"the {header.format} image is damaged or cut short")
    return picture


def decode_file(path: Path, flags: int) -> Image:
    try:
        return decode_picture(path.read_bytes(), flags)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def eight_bit(picture: Image) -> Image:
    if picture.dtype == np.uint8:
        return picture
    if picture.dtype != np.uint16:
        raise InputError(f"pixels of type {picture.dtype} are not colour: use 8 or 16 bits")
    return (picture >> 8).astype(np.uint8)


def read_image(path: Path) -> Image:
    """The picture as RGB, turned upright by its EXIF orientation."""
    picture = decode_file(path, COLOUR)
    try:
        return cv2.cvtColor(eight_bit(picture), cv2.COLOR_BGR2RGB)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_image(path: Path, picture: Image) -> None:
    """Write an RGB or one-channel picture in the format that its suffix names."""
    if picture.ndim == 3:
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
