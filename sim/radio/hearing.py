"""Which broadcasts each node hears, by comparing every listener with every signal."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

TIE = 1e-8  # square metres: of two equal signals the earlier wins, whatever the rounding
UNHEARD = 1e200  # square metres

# The chance that each listener of a group receives a signal in range, and who draws for them.
Noise = tuple[np.ndarray, "np.random.Generator"]


@dataclass(slots=True)
class Signals:
    """Broadcasts. One is heard where squared distance times `stretch` is within reach."""

    sender: np.ndarray
    place: np.ndarray  # x + iy
    stretch: np.ndarray
    copies: np.ndarray

    def take(self, rows: slice | np.ndarray) -> Signals:
        return Signals(self.sender[rows], self.place[rows], self.stretch[rows], self.copies[rows])


@dataclass(slots=True)
class Heard:
    """For each node: its strongest signal, and all that it heard. It never hears itself."""

    # These two have a meaning only where `signals` > 0.
    strongest: np.ndarray  # a row of the signals
    seems: np.ndarray  # how far away that sender seems, in square metres
    signals: np.ndarray
    copies: np.ndarray

    @classmethod
    def nothing(cls, size: int) -> Heard:
        return cls(np.zeros(size, int), np.full(size, np.inf), np.zeros(size), np.zeros(size))

    @classmethod
    def joined(cls, parts: list[Heard], order: np.ndarray | slice = slice(None)) -> Heard:
        columns = ([getattr(part, name) for part in parts] for name in cls.__slots__)
        return cls(*(np.concatenate(column)[order] for column in columns))


class Listeners:
    """Groups of nodes, a row for each. A signal reaches only the group that it is sent in."""

    def __init__(self, place: np.ndarray, fading: np.ndarray) -> None:
        self.centre = place.mean(axis=1)  # small offsets keep the rounding small
        offset = place - self.centre[:, None]
        x, y = offset.real, offset.imag
        terms = np.stack([-2 * x, -2 * y, np.ones(x.shape), x * x + y * y], axis=2)
        self.terms = terms * fading[..., None]
        self.place, self.fading = place.ravel(), fading.ravel()
        self.group = np.arange(len(place)).repeat(place.shape[1])

    def compare(
        self,
        signals: Signals,
        group: np.ndarray,
        own: np.ndarray,
        metres: float,
        noise: Mapping[int, Noise],
    ) -> Heard:
        """`group` is each signal's, and `own` its sender's place in it, or -1 if it has none."""
        groups, size, _ = self.terms.shape
        counts = np.bincount(group, minlength=groups)
        each = np.empty(len(group), int)  # a signal's place among those of its group
        each[group.argsort(kind="stable")] = np.arange(len(group))
        each -= (counts.cumsum() - counts)[group]
        rows, weights = np.zeros((groups, counts.max()), int), np.zeros((groups, counts.max(), 2))
        rows[group, each] = np.arange(len(group))
        weights[group, each, 0], weights[group, each, 1] = 1, signals.copies

        # |a - b|² = |a|² - 2ab + |b|², for all pairs in one matrix product.
        offset = signals.place - self.centre[group]
        x, y = offset.real, offset.imag
        terms = np.zeros((groups, 4, counts.max()))
        terms[:, 2] = UNHEARD  # where a group has fewer signals than another
        filled = np.array([x, y, x * x + y * y + each * TIE, np.ones(len(x))]) * signals.stretch
        terms[group, :, each] = filled.T
        seems = self.terms @ terms
        inside = own >= 0
        seems[group[inside], own[inside], each[inside]] = np.inf
        for index, (reception, rng) in noise.items():
            luck = rng.random((size, counts[index]), np.float32)
            lost = luck >= reception[:, None].astype(np.float32)
            np.copyto(seems[index, :, : counts[index]], np.inf, where=lost)

        strongest = rows[self.group, seems.argmin(axis=2).ravel()]
        # Again, since the product's last digits could depend on the groups beside this one.
        apart = self.place - signals.place[strongest]
        nearest = (apart.real**2 + apart.imag**2) * signals.stretch[strongest] * self.fading
        audible = np.less_equal(seems, (metres**2 + counts * TIE)[:, None, None], out=seems)
        return Heard(strongest, nearest, *(audible @ weights).reshape(-1, 2).T)
