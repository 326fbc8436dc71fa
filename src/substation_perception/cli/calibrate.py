"""`substation calibrate`."""

from argparse import Namespace

import numpy as np

from ..core.errors import InputError
from ..io.images import read_image
from ..io.readings import read_readings
from ..lighting.calibration import curve_text, fit_curve
from ..lighting.lux import value_channel
from .main import DONE


def run(options: Namespace) -> int:
    if options.out.exists() and not options.overwrite:
        raise InputError(f"{options.out} already exists: choose another --out, or add --overwrite")
    readings = read_readings(options.readings)
    values = np.array([value_channel(read_image(image)).mean() for image, _ in readings])
    curve = fit_curve(values, np.array([lux for _, lux in readings]))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(curve_text(curve), encoding="utf-8")
    for value, lux in curve:
        print(f"mean V {value:6.1f}: {lux:9.1f} lux")
    return DONE
