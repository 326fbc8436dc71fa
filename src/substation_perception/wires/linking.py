"""Joins ribbons into wires across crossings and occlusions, by direction, width and depth."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..core.arrays import Floats, Image
from ..core.geometry import arc_lengths, lengths, tangents, unit
from ..core.segmentation import EDGE
from .ribbons import Ribbon, sampled

MAX_COST = 2.3
MAX_TURN = 1.9
HIDDEN_SHARE_OF_IMAGE, HIDDEN_WIDTHS = 0.17, 6.0
"""An occlusion is bridged if it is shorter than either."""
BRIDGE_SAMPLES = 16


@dataclass(frozen=True, eq=False)
class Ends:
    """Rows 2i and 2i + 1 are the first and the last end of ribbon i."""

    positions: Floats
    outward: Floats
    widths: Floats
    lengths: Floats
    depths: Floats


def _ends(ribbons: list[Ribbon], depth: Floats | None) -> Ends:
    rows = []
    for ribbon in ribbons:
        for view in (ribbon, ribbon[::-1]):
            arc = arc_lengths(view.centres)
            count = max(3, int(np.searchsorted(arc, max(14.0, 2.0 * view.widths[0]))))
            points, stations = view.centres[:count], arc[:count] - arc[:count].mean()
            slope = stations @ points / max(stations @ stations, 1e-9)
            nearest = np.nan
            if depth is not None:
                values = sampled(depth, view.centres[None, : 3 * count], cv2.INTER_NEAREST, np.nan)
                values = np.sort(values[(values > 0) & (values < np.inf)])
                nearest = values[len(values) // 5] if len(values) >= 5 else np.nan
            width = np.sort(view.widths[: 2 * count])[min(len(view.widths), 2 * count) // 2]
            rows.append([*points[0], *-slope, width, arc[-1], nearest])
    table = np.array(rows)
    return Ends(table[:, :2], unit(table[:, 2:4]), table[:, 4], table[:, 5], table[:, 6])


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _bridges(ends: Ends, first: Floats, second: Floats, count: int) -> Floats:
    """Cubic curves that leave one end and enter the other along their directions, without the ends themselves."""
    t = np.linspace(0, 1, count + 2)[1:-1, None]
    start, stop = ends.positions[first][:, None], ends.positions[second][:, None]
    pull = lengths(stop - start)[..., None] * t * (1 - t)
    steer = ends.outward[first][:, None] * (1 - t) + ends.outward[second][:, None] * t
    return start + (stop - start) * t * t * (3 - 2 * t) + pull * steer


def split_merged(ribbons: list[Ribbon]) -> list[Ribbon]:
    """Undo the ribbons that are two wires: those that fork into two narrower ones.

    Where the two overlap fully they cross, and the ribbon is left to be bridged. Otherwise they run side by side.
    """
    if len(ribbons) < 3:
        return ribbons
    ends = _ends(ribbons, None)
    gaps = ends.positions[None] - ends.positions[:, None]
    ahead, aside = (gaps * ends.outward[:, None]).sum(2), _cross(ends.outward[:, None], gaps)
    tip = np.array([width for ribbon in ribbons for width in (ribbon.widths[:3].mean(), ribbon.widths[-3:].mean())])
    wide = tip[:, None]
    branches = (ends.outward @ ends.outward.T < -0.8) & (ends.widths < 0.8 * wide) & (ends.widths > 0.2 * wide)
    branches &= (ahead > -wide) & (ahead < 4 * wide + 10) & (np.abs(aside) < 0.6 * wide + 0.3 * ahead)
    result = []
    for index, ribbon in enumerate(ribbons):
        for end in (2 * index, 2 * index + 1):
            sides = [np.flatnonzero(branches[end] & (sign * aside[end] > 0.1 * tip[end])) for sign in (1, -1)]
            if all(len(side) for side in sides):
                pair = [ends.widths[side[ahead[end, side].argmin()]] for side in sides]
                if tip[end] > 0.7 * sum(pair):
                    result += _halves(ribbon if end % 2 else ribbon[::-1], pair)
                    break
        else:
            result.append(ribbon)
    return result


def _halves(ribbon: Ribbon, widths: list[float]) -> list[Ribbon]:
    """`ribbon` ends in the fork, and `widths` are those of its left and its right branch."""
    single = np.flatnonzero(ribbon.widths < 1.2 * max(widths))
    if len(single):
        # A long single stretch is one wire that the other merely ends on, or hides behind.
        rest = ribbon[: single[-1] + 1]
        return (
            [rest]
            if len(single) >= 3 and ribbon.widths[0] < 1.2 * max(widths) and rest.length > 3 * max(widths)
            else []
        )
    normals = tangents(cv2.blur(ribbon.centres, (1, 5), borderType=cv2.BORDER_REPLICATE))[:, ::-1] * (-1, 1)
    return [
        Ribbon(
            ribbon.centres + sign * normals * (ribbon.widths - width)[:, None] / 2, np.full(len(normals), width), True
        )
        for sign, width in zip((1, -1), widths, strict=True)
    ]


def _links(ends: Ends, field: Image) -> list[tuple[int, int]]:
    """Pairs of ends that may belong together, likeliest first."""
    first, second = np.triu_indices(len(ends.widths), 1)
    gap = ends.positions[second] - ends.positions[first]
    leaving, entering = ends.outward[first], -ends.outward[second]
    width, distance = (ends.widths[first] + ends.widths[second]) / 2, lengths(gap)
    turn = np.abs(np.arctan2(_cross(leaving, entering), (leaving * entering).sum(1)))
    # On an arc the chord runs along the mean of the two directions; what it does not is a sidestep.
    mean = unit(leaving + entering)
    sidestep = np.abs(_cross(mean, gap)) / (0.6 * width + 1 + 0.22 * distance)
    mismatch = np.abs(np.log(np.maximum(ends.widths[first], 2) / np.maximum(ends.widths[second], 2)))
    depth_step = np.abs(np.log(ends.depths[first] / ends.depths[second])) / (0.06 + 0.0015 * distance)
    cost = 0.9 * turn + 1.2 * sidestep + 1.5 * mismatch + 0.5 * np.nan_to_num(depth_step - 0.4).clip(0, 1)
    cost += 0.25 * np.sqrt(distance / (4 * width + 20))
    possible = (first // 2 != second // 2) & ((gap * mean).sum(1) > -width) & (turn < MAX_TURN) & (cost < MAX_COST)
    first, second, cost, distance, width, turn = (
        x[possible][:30_000] for x in (first, second, cost, distance, width, turn)
    )
    if not len(first):
        return []
    hidden = (sampled(field, _bridges(ends, first, second, BRIDGE_SAMPLES)) < EDGE).mean(1) * distance
    longest = np.maximum(HIDDEN_SHARE_OF_IMAGE * max(field.shape), HIDDEN_WIDTHS * width)
    longest = np.minimum(longest, 2 * np.minimum(ends.lengths[first], ends.lengths[second]) + 2 * width)
    # Out of sight, only a nearly straight continuation is believed.
    cost = cost * (1 + (hidden / (width + 4)).clip(0, 1)) + 0.8 * hidden / longest
    order = np.argsort(cost, kind="stable")
    order = order[(cost[order] < MAX_COST) & (hidden[order] < longest[order])]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def link(ribbons: list[Ribbon], field: Image, depth: Floats | None) -> list[list[Ribbon]]:
    """Each wire's ribbons in order, turned to run the same way. Bridges lie between them, as `shared` ribbons."""
    if len(ribbons) < 2:
        return [[ribbon] for ribbon in ribbons]
    ends = _ends(ribbons, depth)
    partner: dict[int, int] = {}
    opposite = {end: end ^ 1 for end in range(len(ends.widths))}  # The other free end of each chain.
    for a, b in _links(ends, field):
        if a not in partner and b not in partner and opposite[a] != b:
            partner[a], partner[b] = b, a
            far_a, far_b = opposite[a], opposite[b]
            opposite[far_a], opposite[far_b] = far_b, far_a
    chains = []
    for end in [end for end in opposite if end not in partner and end < opposite[end]]:
        chain = []
        while True:
            chain.append(ribbons[end // 2][:: -1 if end % 2 else 1])
            if end ^ 1 not in partner:
                break
            pair = np.array([end ^ 1, partner[end ^ 1]])
            count = int(lengths(np.diff(ends.positions[pair], axis=0))[0] / max(3.0, ends.widths[pair].mean() / 3))
            if count > 1:
                chain.append(
                    Ribbon(
                        _bridges(ends, pair[:1], pair[1:], count)[0],
                        np.linspace(ends.widths[pair[0]], ends.widths[pair[1]], count),
                        True,
                    )
                )
            end = int(pair[1])
        chains.append(chain)
    return chains
