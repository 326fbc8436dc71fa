"""A table of images and light meter readings, as a spreadsheet saves it."""

import csv
import math
import re
from pathlib import Path

from ..core.errors import InputError

DELIMITERS = ",;\t"
IMAGE_COLUMNS, LUX_COLUMNS = ("image", "file", "filename"), ("lux", "illuminance")


def read_readings(path: Path) -> list[tuple[Path, float]]:
    """Each row's image, relative to the table, and its lux. Rows above the header are ignored."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    for delimiter in DELIMITERS:
        try:
            rows = [
                [cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            ]
        except csv.Error as error:
            raise InputError(f"{path} is not a CSV file: {error}") from None
        for start, header in enumerate(rows, 1):
            names = [cell.lower() for cell in header]
            image, lux = (
                [i for i, name in enumerate(names) if name in known] for known in (IMAGE_COLUMNS, LUX_COLUMNS)
            )
            if image and lux:
                body = [
                    (number, row) for number, row in enumerate(rows[start:], start + 1) if any(row) and row != header
                ]
                return [_reading(path, number, row, len(header), image[0], lux[0]) for number, row in body]
    raise InputError(f"{path} has no header with the columns `image` and `lux`")


def _reading(path: Path, line: int, row: list[str], columns: int, image: int, lux: int) -> tuple[Path, float]:
    place = f"{path}, line {line}"
    if len(row) <= max(image, lux) or any(row[columns:]) or not row[image]:
        raise InputError(f"{place}: expected an image and its lux in {columns} columns, not {row}")
    text = re.sub(r"\s|(lux|lx)$", "", row[lux].lower())
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise InputError(f"{place}: {row[lux]!r} could be thousands or decimals; write it without the separator")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(f"{place}: lux must be a positive number without thousands separators, not {row[lux]!r}")
    return path.parent / row[image].replace("\\", "/"), value
