"""The ground that a network covers."""

from typing import NamedTuple

import numpy as np

from wsnlab.sim.layout import FAR_FROM_CORNER, Layout


class Bounds(NamedTuple):
    """In metres."""

    left: float
    bottom: float
    width: float
    height: float


def bounds(layout: Layout) -> Bounds:
    """The field; or the box around positions that are negative, or are map coordinates."""
    if layout.positions:
        low, high = np.min(layout.positions, axis=0), np.max(layout.positions, axis=0)
        adrift = (high == layout.field) & (low > high - low + FAR_FROM_CORNER)
        if ((low < 0) | (high > layout.field) | adrift).any():
            return Bounds(*low.tolist(), *np.maximum(high - low, 1).tolist())
    return Bounds(0, 0, *layout.field)
