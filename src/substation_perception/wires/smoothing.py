"""Statistics along a wire: penalised splines that choose their own stiffness, and running and binned averages."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..core.arrays import Floats, Indices
from ..core.geometry import clipped

STIFFNESSES = 10.0 ** np.arange(-3, 7.0, 0.75)
MAX_SPANS = 80
MAD_TO_SIGMA = 1.4826
_CUBIC = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]).T / 6
_FOUR = np.arange(4)[:, None]
_LOG_STIFFNESSES = np.log(STIFFNESSES)


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Floats
    spread: Floats
    """A square root of the coefficients' covariance."""
    noise: float
    """The standard deviation of a sample of weight 1."""

    def sigma(self, basis: Floats) -> Floats:
        """The standard deviation of `basis @ coefficients`."""
        return np.sqrt(np.square(basis @ self.spread).sum(1))


def spline_basis(shares: Floats, spans: int) -> Floats:
    """Uniform cubic B-splines at positions from 0 to 1."""
    spans = min(max(spans, 1), MAX_SPANS)
    position = clipped(shares, 0, 1) * spans
    first = np.minimum(position.astype(int), spans - 1)
    t = position - first
    basis = np.zeros((len(shares), spans + 3))
    values = _CUBIC[:, 1:] @ np.array([t, t * t, t * t * t]) + _CUBIC[:, :1]
    basis.ravel()[np.arange(len(shares)) * (spans + 3) + first + _FOUR] = values
    return basis


@cache
def _penalty(size: int, order: int) -> Floats:
    differences = np.diff(np.eye(size), order, axis=0)
    return differences.T @ differences + 1e-9 * np.eye(size)


def fit_spline(basis: Floats, values: Floats, weights: Floats, order: int = 3) -> Fit:
    """Fit N or N×D `values`, with the stiffness of highest restricted likelihood.

    The stiffest spline is a polynomial of one degree less than `order`. Needs more than `order` samples.
    """
    size, scale = basis.shape[1], weights.sum() / len(weights)
    columns, weights = values.reshape(len(values), -1), weights / scale
    centre = weights @ columns / len(values)
    columns, weighted = columns - centre, basis.T * weights
    gram = weighted @ basis
    # In these coordinates the fit and the penalty are both diagonal, so every stiffness is solved at once.
    whiten = cv2.invert(np.linalg.cholesky(gram + _penalty(size, order)))[1]
    shares, rotation = np.linalg.eigh(whiten @ gram @ whiten.T)
    modes = whiten.T @ rotation
    shares = clipped(shares, 1e-12, 1)
    shares[-order:] = 1
    projected = modes.T @ (weighted @ columns)
    divisors = shares + STIFFNESSES[:, None] * (1 - shares)
    total = (weights @ np.square(columns)).sum()
    residual = np.maximum(total - (1 / divisors) @ np.square(projected).sum(1), 1e-10 * total + 1e-30)
    freedom = max(len(values) - order, 1)
    best = (freedom * np.log(residual) + np.log(divisors).sum(1) - (size - order) * _LOG_STIFFNESSES).argmin()
    noise = float(np.sqrt(residual[best] / freedom / columns.shape[1]))
    coefficients = modes @ (projected / divisors[best][:, None]) + centre
    return Fit(
        coefficients.reshape(size, *values.shape[1:]), noise * modes / np.sqrt(divisors[best]), noise * scale**0.5
    )


def moving_mean(values: Floats, reach: int) -> Floats:
    """The mean of each value and those within `reach` of it."""
    sums, index = np.concatenate([[0.0], values.cumsum()]), np.arange(len(values))
    low, high = np.maximum(index - reach, 0), np.minimum(index + reach + 1, len(values))
    return (sums[high] - sums[low]) / (high - low)


def distance_to(flags: Floats, stations: Floats) -> Floats:
    """From each of the rising `stations` to the nearest flagged one; infinite if there is none."""
    before = np.maximum.accumulate(np.where(flags, stations, -np.inf))
    after = np.minimum.accumulate(np.where(flags, stations, np.inf)[::-1])[::-1]
    return np.minimum(stations - before, after - stations)


def median(values: Floats) -> float:
    """The upper median, at a fraction of `np.median`'s cost on short arrays."""
    ordered = values.copy()
    ordered.partition(len(values) // 2)
    return float(ordered[len(values) // 2])


def bin_quantiles(bins: Indices, values: Floats, count: int, share: float = 0.5) -> tuple[Floats, Indices]:
    """That quantile of the positive `values` in each bin, 0 for an empty one, and how many each holds."""
    sizes = np.bincount(bins, minlength=count)
    if not len(values):
        return np.zeros(count), sizes
    span = 2 * values.max()
    ordered = np.sort(bins + values / span)
    chosen = ordered[np.minimum(sizes.cumsum() - sizes + (share * sizes).astype(int), len(ordered) - 1)]
    return (chosen - np.arange(count)) * span * (sizes > 0), sizes
