"""The order in which places on a wire are tried.

Choosing by least noise would move the target along the wire with every change of encoding or exposure. Instead the
places are where the wire crosses fixed lines of the image: widely spaced lines first, and from the middle outwards.
"""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats
from .eligibility import Stations
from .lifting import Lift
from .smoothing import distance_to, median

FINEST_STEP, HALVINGS = 0.01, 4
"""The lines are this far apart at one metre, and twice, four, eight and sixteen times as far."""
STEEP = 1.3
MEASURED_REACH = 0.008
"""A new target needs depth for this far on both sides."""
SPARE_ROOM = 0.025
"""A place this far inside the eligible stretch is still eligible in the next frame."""
GOOD_SIGMA = 0.002
MAX_TRIES, TRY_SPACING = 40, 0.02


def places(lift: Lift, stations: Stations) -> Iterator[tuple[int, Floats]]:
    """Stations and their exact positions, best first."""
    step = lift.arc[-1] / len(lift.arc)
    untried = stations.eligible & (distance_to(~lift.measured, lift.arc) > max(MEASURED_REACH, 1.5 * step))
    if not untried.any():
        return
    image = lift.axis[:, :2] / lift.axis[:, 2:]
    across, down = np.ptp(image, axis=0)
    lines = image[:, int(down > STEEP * across)] / FINEST_STEP
    following = np.append(lines[1:], lines[-1])
    line = np.floor(np.maximum(lines, following))
    crosses = line > np.minimum(lines, following)
    shares = np.where(crosses, (line - lines) / np.where(crosses, following - lines, 1), 0)
    fineness = np.where(crosses, sum(line % 2**level != 0 for level in range(1, HALVINGS + 1)), HALVINGS + 1)

    sigma = np.maximum(stations.depth_sigma, stations.side_sigma)
    doubtful = sigma > max(GOOD_SIGMA, 1.3 * median(sigma[untried]))
    cramped = distance_to(~stations.eligible, lift.arc) < SPARE_ROOM
    order = fineness + (HALVINGS + 2) * (doubtful + 1.0 * cramped) + np.tanh(np.abs(line + 0.25) * FINEST_STEP)
    if stations.to_damaged_middle is not None:
        order, shares = stations.to_damaged_middle, 0 * shares
    spacing = max(TRY_SPACING, np.count_nonzero(untried) * step / MAX_TRIES)
    while untried.any():
        station = int(np.where(untried, order, np.inf).argmin())
        untried &= np.abs(lift.arc - lift.arc[station]) > spacing
        here, ahead = lift.axis[station], lift.axis[min(station + 1, len(shares) - 1)]
        yield station, here + shares[station] * (ahead - here)


def wire_cost(position: Floats) -> float:
    """Ranks wires by their targets in the camera's frame: near and central first, and of equals the upper."""
    distance = float(np.linalg.norm(position))
    return float(distance + 4 * (1 - position[2] / distance) + 0.03 * (position[0] + 2 * position[1]) / distance)
