import numpy as np
import pytest
from pycocotools import mask as coco

from substation_perception.core.region import Region


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 1])
def test_the_run_length_encoding_is_that_of_pycocotools(share):
    rng = np.random.default_rng(0)
    for _ in range(50):
        mask = rng.random(rng.integers(1, 12, 2)) < share
        pixels = np.flatnonzero(mask)
        encoded = Region(rng.permutation(np.concatenate([pixels, pixels[:3]])), mask.shape).to_rle()
        reference = coco.encode(np.asfortranarray(mask, np.uint8))
        assert encoded == {"size": list(mask.shape), "counts": reference["counts"].decode()}
