"""After the steady phase: the value of each aggregate that arrived, and how wrong it was."""

import math
from typing import Any, NamedTuple

import numpy as np

from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio.air import table, zeros
from wsnlab.sim.round.leaving import is_due
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import Frames, Tables
from wsnlab.sim.scenario.section import ScenarioError
from wsnlab.sim.sensing.readings import between, moment

# Of a member's readings that its head took in, or of a sender's packets that reached the base.
RECEIVED = table(mean=float, spread=float, gap=float, count=int, first=float)


class Members(NamedTuple):
    """The rows of head h's links are `rows[starts[h] : starts[h + 1]]`."""

    rows: np.ndarray
    starts: np.ndarray
    values: np.ndarray  # room for one frame's readings
    spoilt: np.ndarray  # and for a flag on each frame


def aggregate(round: Round, frames: Frames) -> None:
    """Fill in `round.readings.received` and `unaltered`, and each node's errors."""
    t, readings, size = round.tables, round.readings, round.network.size
    sensing, heads = readings.settings, t.links["head"]
    rows = heads.argsort(kind="stable")
    starts, room = heads[rows].searchsorted(np.arange(size + 1)), np.empty(len(rows) + 1)
    members = Members(rows, starts, room, np.empty(frames.arrived.shape[1], bool))
    trim = {"mean": 0.0, "median": 0.5, "trimmed-mean": sensing.trim}[sensing.aggregate]

    def fused(samples: np.ndarray, added: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        aggregates, received = np.empty(frames.arrived.shape), zeros(size, RECEIVED)
        _fuse(t, frames, members, samples, added, trim, aggregates, received)
        return aggregates, received

    lies = readings.reported - readings.sensed
    honest, readings.unaltered = fused(readings.sensed, np.zeros(lies.shape))
    sent, readings.received = honest, readings.unaltered
    if lies.any():
        if not np.isfinite(lies).all():
            raise ScenarioError("A plug-in set a reading to NaN or infinity. Mend it.")
        added = lies * (readings.forged & ~t.tally["member"])[:, None]
        sent, readings.received = fused(readings.reported - added, added)
        t.tally["effective"] |= lies.any(axis=1) & (t.tally["data_s"] + t.tally["sent_up"] > 0)
    _judge(t, frames, members, readings.true.copy(), sent, honest, sensing.tolerance)


@kernel
def _fuse(
    t: Tables,
    f: Frames,
    m: Members,
    samples: np.ndarray,
    added: np.ndarray,
    trim: float,
    aggregates: np.ndarray,
    received: np.ndarray,
) -> None:
    for head, cluster in enumerate(t.clusters):
        rows = m.rows[m.starts[head] : m.starts[head + 1]]
        left = t.tally[head].member and t.tally[head].sent_up > 0  # its head, in mid-round
        played = t.clusters[t.tally[head].head] if left else cluster
        for frame in range(played.frames):
            sample, onwards = moment(t.world[0], played, frame, samples.shape[1])
            m.values[0] = between(samples, head, sample, onwards)
            count = np.int64(is_due(f, head, frame))
            for row in rows:
                if f.taken[row, frame]:
                    link = t.links[row]
                    value = between(samples, link.sender, sample, onwards)
                    count = _insert(m.values, count, value, trim > 0)
                    if link.identity == link.sender:
                        _note(received[link.sender], value)
            if f.arrived[head, frame]:
                lie = between(added, head, sample, onwards)
                aggregates[head, frame] = _trimmed(m.values, count, trim) + lie
                _note(received[head], aggregates[head, frame])
    for each in received:
        each.mean /= each.count
        each.spread = math.sqrt(max(each.spread / each.count - each.mean**2, 0.0))
        each.mean, each.gap = each.mean + each.first, math.nan
        each.spread = each.spread if each.count else math.nan
    for head in range(len(t.clusters)):
        _compare(t, m, head, samples, received)


@step
def _insert(values: np.ndarray, count: int, value: float, in_order: bool) -> int:
    place = count
    while in_order and place and values[place - 1] > value:
        values[place], place = values[place - 1], place - 1
    values[place] = value
    return count + 1


@step
def _trimmed(values: np.ndarray, count: int, trim: float) -> float:
    """The mean without this share at each end. With a half, it is the median."""
    cut, total = min(int(trim * count + 1e-9), (count - 1) // 2), 0.0
    for place in range(cut, count - cut):
        total += values[place]
    return total / (count - 2 * cut) if count else math.nan


@step
def _note(received: Any, value: float) -> None:
    """Sums are taken about the first value, so that equal values have no spread at all."""
    if not received.count:
        received.first = value
    received.count += 1
    received.mean += value - received.first
    received.spread += (value - received.first) ** 2


@step
def _compare(t: Tables, m: Members, head: int, samples: np.ndarray, received: np.ndarray) -> None:
    """A head sets each member against the median. Its watchdogs set it against their own."""
    rows, count = m.rows[m.starts[head] : m.starts[head + 1]], np.int64(0)
    for row in rows:
        if received[t.links[row].sender].count:
            count = _insert(m.values, count, received[t.links[row].sender].mean, np.True_)
    median = _trimmed(m.values, count, 0.5)
    for row in rows:
        received[t.links[row].sender].gap = received[t.links[row].sender].mean - median
    row, count = t.clusters[head].watchdog, np.int64(0)
    while row:
        link = t.links[row - 1]
        count, row = _insert(m.values, count, samples[link.sender].mean(), np.True_), link.watchdog
    if len(rows):
        received[head].gap = received[head].mean - (
            _trimmed(m.values, count, 0.5) if count else median
        )


@kernel
def _judge(
    t: Tables,
    f: Frames,
    m: Members,
    true: np.ndarray,
    sent: np.ndarray,
    honest: np.ndarray,
    tolerance: float,
) -> None:
    """Charge each delivered reading with the error of the aggregate that held it.

    It works in `true` and `sent`, and leaves other values there.
    """
    for head, did in enumerate(t.tally):
        if did.member and not did.sent_up:
            continue
        rows, count = m.rows[m.starts[head] : m.starts[head + 1]], 1
        cluster = t.clusters[did.head if did.member else head]
        for row in rows:  # the head's row of `true` becomes its cluster's mean
            link = t.links[row]
            if link.identity == link.sender:
                count += 1
                for sample in range(true.shape[1]):
                    true[head, sample] += (true[link.sender, sample] - true[head, sample]) / count
        errors, spoilt = sent[head, : cluster.frames], m.spoilt
        for frame in range(len(errors)):
            if f.arrived[head, frame]:
                sample, onwards = moment(t.world[0], cluster, frame, true.shape[1])
                spoilt[frame] = abs(sent[head, frame] - honest[head, frame]) > tolerance
                errors[frame] = (sent[head, frame] - between(true, head, sample, onwards)) ** 2
                if is_due(f, head, frame):
                    _charge(did, errors[frame], np.int64(spoilt[frame]))
            else:
                errors[frame], spoilt[frame] = 0.0, False
        for row in rows:
            link, squared, count = t.links[row], 0.0, 0
            for frame in range(len(errors) * (link.identity == link.sender)):
                squared += errors[frame] * f.taken[row, frame]
                count += spoilt[frame] & f.taken[row, frame]
            _charge(t.tally[link.sender], squared, count)


@step
def _charge(did: Any, squared: float, spoilt: int) -> None:
    did.squared_error += squared
    did.readings_spoilt += spoilt
    did.victim |= spoilt > 0 and not did.effective
