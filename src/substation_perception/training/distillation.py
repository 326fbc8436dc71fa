"""The hazard network learns to reproduce a larger backbone's features, which say more about an image than its boxes.

The teacher sees each image once, unchanged. Its patches' numbers then go through the augmentation like a mask.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from ..core.arrays import Image, Indices
from ..datasets.example import Example
from ..io.images import read_image
from ..networks.detector import Detector
from ..networks.head import Prediction
from ..networks.layers import conv, doubled

DIRECTIONS, HIDDEN, STRIDE = 96, 256, 16
FITTED_IMAGES, SAMPLES = 600, 10
BACKGROUND_WEIGHT = 3
"""That of patches from anywhere, against those of one class, in choosing the directions."""


class Lessons:
    """`teach` gives an image's h×w×D features. Only their principal directions are kept."""

    def __init__(self, examples: Sequence[Example], teach: Callable[[Image], Tensor]) -> None:
        rng = np.random.default_rng(0)
        some = [examples[index] for index in rng.permutation(len(examples))[:FITTED_IMAGES]]
        with tqdm(total=len(examples), desc="teacher", unit="image", disable=None, leave=False) as bar:

            def features(example: Example) -> Tensor:
                bar.update()
                return teach(read_image(example.image)).half()

            known = {example: features(example) for example in some}
            mean, directions = _principal(known, rng)
            rows, self._numbers, count = [torch.zeros(1, DIRECTIONS + 1).half()], {}, 1
            for example in examples:
                grid = known.pop(example) if example in known else features(example)
                rows.append(functional.pad((grid.flatten(0, 1) - mean) @ directions, (0, 1), value=1).half())
                self._numbers[example] = count + np.arange(len(rows[-1]), dtype=np.int32).reshape(grid.shape[:2])
                count += len(rows[-1])
        self._table = torch.cat(rows)

    def patches(self, example: Example, shape: tuple[int, ...]) -> Indices:
        """H×W: the number of the patch at each pixel; 0 where the teacher has seen nothing."""
        numbers = self._numbers.get(example, np.zeros((1, 1), np.int32))
        return cv2.resize(numbers, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def wanted(self, patches: Indices) -> Tensor:
        """From N×H×W numbers to the mean features of each cell, and last the share of it that was taught."""
        step = STRIDE // 2
        rows = self._table[torch.from_numpy(patches[:, step // 2 :: step, step // 2 :: step]).long()]
        return functional.avg_pool2d(rows.float().permute(0, 3, 1, 2), 2)


def _principal(features: dict[Example, Tensor], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """The mean, and directions scaled to unit variance on average. Each class weighs the same, however small."""
    groups = defaultdict(list)
    for example, grid in features.items():
        for label, box in (("", np.array([0.0, 0, 1, 1])), *zip(example.labels, example.boxes, strict=True)):
            places = (box[:2] + rng.random((SAMPLES, 2)) * (box[2:] - box[:2])) * grid.shape[1::-1]
            x, y = torch.from_numpy(places.clip(0, np.subtract(grid.shape[1::-1], 1))).long().T
            groups[label].append(grid[y, x].float())
    samples = {label: torch.cat(parts) for label, parts in groups.items()}
    weights = torch.cat(
        [torch.full([len(part)], (1 if label else BACKGROUND_WEIGHT) / len(part)) for label, part in samples.items()]
    )
    together = torch.cat(list(samples.values()))
    variances, directions = torch.linalg.eigh(torch.cov(together.T, correction=0, aweights=weights))
    scale = variances[-DIRECTIONS:].mean().clamp(min=1e-6).sqrt()
    return weights @ together / weights.sum(), directions[:, -DIRECTIONS:] / scale


class Student(nn.Module):
    """A detector with a head that imitates the teacher. The head stays out of the finished model."""

    def __init__(self, network: Detector) -> None:
        super().__init__()
        self.network = network
        self.imitator = nn.Sequential(conv(network.feature_channels, HIDDEN), nn.Conv2d(HIDDEN, DIRECTIONS, 1))

    def forward(self, image: Tensor) -> Prediction:
        prediction: Prediction = self.network(image)
        middle, coarse, merged = prediction.features
        prediction.imitation = self.imitator(torch.cat([middle, doubled(coarse), merged], 1))
        return prediction


def imitation_loss(imitation: Tensor, wanted: Tensor) -> Tensor:
    features, share = wanted[:, :-1], wanted[:, -1:]
    return (imitation.float() * share - features).square().mean(1).sum() / share.sum().clamp(min=1)
