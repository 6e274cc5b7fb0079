"""Features of one round that are worked out from several columns, or from a cluster's rows."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from wsnlab.detect.data.formats import words

CLOSE_DB = 1.0  # two fingerprints of one place are nearly always this close


class Clusters:
    """One round's rows of some runs. `identity` is each node as the `head` column names it."""

    def __init__(self, of: Mapping[str, np.ndarray], run: np.ndarray, identity: np.ndarray) -> None:
        self.of, self._run, self._identity = of, run, identity
        self.is_head = of["is_ch"] > 0 if "is_ch" in of else np.zeros(len(run), bool)

    @cached_property
    def _cluster(self) -> np.ndarray:
        """Each row's cluster, as a number. The rows without one share the last."""
        named = np.where(self.is_head, self._identity, self.of["head"])
        places, cluster = np.unique(self._run + 1j * named, return_inverse=True)
        return np.where(named >= 0, cluster, len(places))

    def sum(self, values: np.ndarray | float) -> np.ndarray:
        """Over the members of each row's cluster. A missing value adds nothing."""
        counted = np.where(self.is_head | np.isnan(values), 0, values)
        return np.bincount(self._cluster, counted)[self._cluster]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(self.sum(values), self.sum(~np.isnan(values)))

    @cached_property
    def frames(self) -> np.ndarray:
        """The most readings that one member sent, which tells how many frames there were."""
        most = np.zeros(self._cluster.max() + 1)
        np.fmax.at(most, self._cluster, self.of["data_s"] * ~self.is_head)
        return np.where(self.is_head | (self.of["head"] >= 0), most[self._cluster], np.nan)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def _silenced(c: Clusters) -> np.ndarray:
    heard = c.of["data_s"] > 0
    none_through_it = c.of["readings_arrived"] == c.of["packets_arrived"]
    return c.sum(heard & none_through_it) * (c.of["packets_arrived"] > 0)


def _close(gap: str) -> Callable[[Clusters], np.ndarray]:
    return lambda c: np.where(np.isnan(c.of[gap]), np.nan, c.of[gap] <= CLOSE_DB)


def _nearest(gap: str) -> Callable[[Clusters], np.ndarray]:
    return lambda c: c.sum(c.of[gap] <= CLOSE_DB)


Recipe = tuple[str, Callable[[Clusters], np.ndarray]]  # the columns that it needs, and how

# A head should send the base one packet a frame. These are defined for heads.
_OF_HEADS: dict[str, Recipe] = {
    "cluster.frames": ("data_r join_r", lambda c: ratio(c.of["data_r"], c.of["join_r"])),
    "cluster.forwarded": (
        "data_r join_r data_sent_to_bs",
        lambda c: ratio(c.of["data_sent_to_bs"], ratio(c.of["data_r"], c.of["join_r"])),
    ),
    "cluster.schedules": ("sch_s join_r", lambda c: ratio(c.of["sch_s"], c.of["join_r"])),
    "cluster.members": ("head", lambda c: c.sum(1.0)),
    "cluster.frames_seen": ("head data_s", lambda c: c.frames),
    "cluster.forwarded_seen": (
        "head data_s data_sent_to_bs",
        lambda c: ratio(c.of["data_sent_to_bs"], c.frames),
    ),
    "cluster.arrived": (
        "head data_s packets_arrived",
        lambda c: ratio(c.of["packets_arrived"], c.frames),
    ),
    "cluster.silenced": ("head data_s readings_arrived packets_arrived", _silenced),
    "cluster.first_slot": ("head rank packets_arrived", lambda c: c.sum(c.of["rank"] == 1)),
    "cluster.noise": ("head noise_floor", lambda c: c.mean(c.of["noise_floor"])),
    "cluster.rssi": ("head rssi reported", lambda c: c.mean(c.of["rssi"])),
}
# And these for members.
_OF_MEMBERS: dict[str, Recipe] = {
    # It is low if the member's radio is failing.
    "cluster.slots_used": ("head data_s", lambda c: ratio(c.of["data_s"], c.frames)),
    "cluster.twins": ("head twin_db", _nearest("twin_db")),
    "cluster.replayers": ("head replay_db", _nearest("replay_db")),
}
_OF_ALL: dict[str, Recipe] = {
    f"close.{name}": (f"{name}_db", _close(f"{name}_db")) for name in ("twin", "replay", "noise")
}
_RECIPES = _OF_HEADS | _OF_MEMBERS | _OF_ALL
NEEDS = {name: ("is_ch", *words(needs)) for name, (needs, _) in _RECIPES.items()}


def worked_out(name: str, clusters: Clusters) -> np.ndarray:
    """One of `NEEDS` for each row, or NaN where it is not defined."""
    values = _RECIPES[name][1](clusters)
    if name in _OF_ALL:
        return values
    return np.where(clusters.is_head == (name in _OF_HEADS), values, np.nan)
