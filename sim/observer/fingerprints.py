"""RSSI fingerprints (Demirbas and Song, 2006): how strong one sender is at several witnesses.

Transmissions from one place have one fingerprint, whatever names they carry. A gap between two
fingerprints is the root mean square of their differences, over the witnesses that heard both.
"""

import math
from typing import Any

import numpy as np

from wsnlab.sim.kernels import step
from wsnlab.sim.observer.reports import MOST_JOINS, Reports

MOST_WITNESSES = 16
FEWEST_WITNESSES = 2
AUDIBLE_DB = 2.0  # a smaller rise of the noise floor is mostly error


@step
def compare_fingerprints(
    r: Reports, cluster: np.ndarray, names: np.ndarray, known: np.ndarray, notes: np.ndarray
) -> None:
    """Set the fingerprints of a cluster against each other, the ADVs' and the noise's.

    `names` has the head, and then its members. The last row of `notes` is room to work in.
    """
    head, count, spare = cluster[0].head, len(cluster), notes[len(notes) - 1]
    if count < FEWEST_WITNESSES:
        return
    names = names[: MOST_JOINS + 1]
    for witness, testimony in enumerate(cluster):
        notes[head].fingerprint[witness] = testimony.schedule_rssi
    for place in range(2, len(names)):
        row, note = known[names[place]], notes[names[place]]
        for other in names[1:place]:
            gap = _mean_square(note, notes[other], count)
            row.twin_db = _least(row.twin_db, gap)
            known[other].twin_db = _least(known[other].twin_db, gap)

    for testimony in cluster:
        for advert in r.adverts[testimony.first_advert : testimony.last_advert]:
            # The head's own ADVs are no replay, unless it heard one itself.
            if notes[advert.name].compared != head and (
                advert.name != head or testimony.name == head
            ):
                notes[advert.name].compared = head
                _compare_adverts(r, cluster, advert.name, names, known, notes)

    for witness, testimony in enumerate(cluster):
        rise = known[testimony.name].noise_floor
        noise = 10 * math.log10(10 ** (rise / 10) - 1) if rise >= AUDIBLE_DB else math.nan
        spare.fingerprint[witness] = noise
    for name in names:
        row = known[name]
        row.twin_db, row.replay_db = math.sqrt(row.twin_db), math.sqrt(row.replay_db)
        row.noise_db = _spread(notes[name], spare, count)


@step
def _mean_square(one: Any, other: Any, witnesses: int) -> float:
    total: Any = np.float32(0)
    count = 0
    for witness in range(np.uint64(witnesses)):
        square = (one.fingerprint[witness] - other.fingerprint[witness]) ** 2
        both = square == square  # not NaN
        total, count = total + (square if both else np.float32(0)), count + both
    return total / count if count >= FEWEST_WITNESSES else math.nan


@step
def _least(so_far: float, gap: float) -> float:
    """Either may be NaN."""
    return gap if gap < so_far or so_far != so_far else so_far


@step
def _compare_adverts(
    r: Reports,
    cluster: np.ndarray,
    carried: int,
    names: np.ndarray,
    known: np.ndarray,
    notes: np.ndarray,
) -> None:
    """Who could have sent the ADVs in this name? If two were heard, the weaker is tried too."""
    spare, most = notes[len(notes) - 1], 0
    for tried in range(2):
        for witness, testimony in enumerate(cluster):
            spare.fingerprint[witness], heard = math.nan, 0
            for advert in r.adverts[testimony.first_advert : testimony.last_advert]:
                if advert.name == carried and heard <= tried:
                    spare.fingerprint[witness] = advert.rssi
                heard += advert.name == carried
            most = max(most, heard)
        for name in names:
            if name != carried:
                gap = _mean_square(notes[name], spare, len(cluster))
                known[name].replay_db = _least(known[name].replay_db, gap)
        if most < 2:
            return


@step
def _spread(one: Any, other: Any, witnesses: int) -> float:
    """The gap that is left if one may be louder than the other. That takes one more witness."""
    total = squares = 0.0
    count = 0
    for witness in range(witnesses):
        difference = one.fingerprint[witness] - other.fingerprint[witness]
        if difference == difference:
            total, squares, count = total + difference, squares + difference**2, count + 1
    if count <= FEWEST_WITNESSES:
        return math.nan
    return math.sqrt(max(squares - total**2 / count, 0.0) / (count - 1))
