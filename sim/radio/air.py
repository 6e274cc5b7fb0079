"""Listening in networks of any size, without comparing every node with every sender."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from wsnlab.sim.radio.hearing import Heard, Listeners, Noise, Signals
from wsnlab.sim.round.dice import Dice, by_run

MOST_PAIRS = 120_000  # a matrix of listeners by signals that stays in the processor's cache
RIVALS = 12  # signals kept as a tile's candidates, so that losing the strongest leaves a choice


class Air:
    """What lies between the nodes. `place` and `fading` have a row for each run."""

    def __init__(self, place: np.ndarray, fading: np.ndarray) -> None:
        self.place, self.fading = place, fading

    @cached_property
    def _listeners(self) -> Listeners:
        return Listeners(self.place, self.fading)

    @cached_property
    def _tiles(self) -> list[Tile]:
        nodes = np.arange(self.place.shape[1])
        return [Tile(nodes, *run) for run in zip(self.place, self.fading, strict=True)]

    def listen(
        self,
        signals: Signals,
        metres: float,
        reception: np.ndarray | None = None,
        dice: Dice | None = None,
    ) -> Heard:
        """What each node hears within `metres`, given its chance of `reception`."""
        runs, size = self.place.shape
        if not len(signals.sender):
            return Heard.nothing(runs * size)
        noise: dict[int, Noise] = {}
        if reception is not None and dice:
            chances = reception.reshape(runs, size)
            lossy = np.flatnonzero(chances.min(axis=1) < 1).tolist()
            noise = {run: (chances[run], dice.generators[run]) for run in lossy}
        group, number = np.divmod(signals.sender, size)
        if size * np.bincount(group).max() <= MOST_PAIRS:
            return self._listeners.compare(signals, group, number, metres, noise)

        parts, order = [Heard.nothing(size)] * runs, np.arange(len(group))
        for run, rows, _ in by_run(signals.sender, size):
            local = replace(signals, sender=number).take(rows)
            parts[run] = heard = self._tiles[run].listen(local, metres, noise.get(run))
            heard.strongest = order[rows][heard.strongest]
        return Heard.joined(parts)


class Tile:
    """Nodes that stand together, in order. A tile too large for one matrix asks its two halves."""

    def __init__(self, nodes: np.ndarray, place: np.ndarray, fading: np.ndarray) -> None:
        self.nodes, self.place, self.fading = nodes, place, fading

    @cached_property
    def _box(self) -> tuple[complex, float, float]:
        """The centre, half the width and half the height."""
        x, y = self.place[self.nodes].real, self.place[self.nodes].imag
        return complex(x.max() + x.min(), y.max() + y.min()) / 2, np.ptp(x) / 2, np.ptp(y) / 2

    @cached_property
    def _halves(self) -> list[Tile]:
        _, width, height = self._box
        along = (self.place.real if width > height else self.place.imag)[self.nodes]
        halves = np.array_split(self.nodes[along.argsort(kind="stable")], 2)
        return [Tile(np.sort(half), self.place, self.fading) for half in halves]

    @cached_property
    def _unsplit(self) -> np.ndarray:
        """Where each of this tile's nodes is among its halves' nodes."""
        return np.concatenate([half.nodes for half in self._halves]).argsort()

    @cached_property
    def _listeners(self) -> Listeners:
        return Listeners(self.place[None, self.nodes], self.fading[None, self.nodes])

    def listen(self, signals: Signals, metres: float, noise: Noise | None = None) -> Heard:
        """What each node of this tile hears within `metres`. `noise` covers the whole run."""
        size = len(self.nodes)
        if not len(signals.sender):
            return Heard.nothing(size)
        if size * len(signals.sender) > MOST_PAIRS and size > 16:
            parts = [half._sift(signals, metres, noise) for half in self._halves]
            return Heard.joined(parts, self._unsplit)
        row = np.minimum(self.nodes.searchsorted(signals.sender), size - 1)
        own = np.where(self.nodes[row] == signals.sender, row, -1)
        here = {0: (noise[0][self.nodes], noise[1])} if noise else {}
        return self._listeners.compare(signals, np.zeros(len(own), int), own, metres, here)

    def _sift(self, signals: Signals, metres: float, noise: Noise | None) -> Heard:
        """Leave out what no node here hears, and only count what all hear but none would choose."""
        centre, width, height = self._box
        offset = signals.place - centre
        dx, dy = np.abs(offset.real), np.abs(offset.imag)
        near = (np.maximum(dx - width, 0) ** 2 + np.maximum(dy - height, 0) ** 2) * signals.stretch
        far = ((dx + width) ** 2 + (dy + height) ** 2) * signals.stretch
        fading = self.fading[self.nodes]
        rival = min(RIVALS if noise else 1, len(far) - 1)
        outshone = near > np.partition(far, rival)[rival] + 1e-3
        background = outshone & (far * fading.max() < metres**2 * (1 - 1e-9))
        rows = ((near * fading.min() <= metres**2 * (1 + 1e-9)) & ~background).nonzero()[0]
        heard = self.listen(signals.take(rows), metres, noise)
        if len(rows):
            heard.strongest = rows[heard.strongest]
        if count := np.count_nonzero(background):
            found = np.full(len(self.nodes), count)
            if noise:
                reception, rng = noise
                found = rng.binomial(count, reception[self.nodes]) * (heard.signals > 0)
            heard.signals += found
            heard.copies += np.rint(found * signals.copies[background].mean())
        return heard
