"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
"""H×W×3 uint8 in RGB order, unless the signature says otherwise."""
Mask = NDArray[np.bool_]
Floats = NDArray[Any]
Indices = NDArray[Any]
Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels, measured from the image's top left corner."""
