"""A detector's verdicts on the records of a replay, and the features that drove each."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.errors import DataError
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.encoding import encode
from wsnlab.detect.model.history import IF_HEAD
from wsnlab.detection.simulated import as_dataset
from wsnlab.output.flags import with_flags
from wsnlab.replay.footage import Footage
from wsnlab.sim.records.blocks import Columns, exact

REASONS = 3
LEAST_PUSH = 0.1  # of the whole change in probability; less is noise
PREDICTIONS = 400_000  # for each group of rows
FEWEST_WALKS, MOST_WALKS = 2, 32

WORDS = {
    # The declared meanings of these three lean on the column before.
    "forwarded": "Share of the watched frames in which it was heard to forward",
    "disagreement": "How far its watchdogs differ on the share that it forwarded",
    "unanswered": "Share of those who answered its ADV that got no schedule",
    "cluster.frames": "Readings received for each member",
    "cluster.forwarded": "Share of its frames that it forwarded, by its own count",
    "cluster.schedules": "Schedules sent for each member",
    "cluster.members": "Nodes that chose it",
    "cluster.frames_seen": "Frames in which its members sent",
    "cluster.forwarded_seen": "Share of its members' frames that it forwarded",
    "cluster.slots_used": "Share of its slots that it used",
    "cluster.arrived": "Share of its members' frames that reached the base",
    "cluster.silenced": "Members that it heard, but whose readings never reached the base",
    "cluster.first_slot": "Members that it put in the first slot",
    "cluster.noise": "Mean rise of its members' noise floor",
    "cluster.rssi": "Mean strength of its ADV at its members",
    "cluster.twins": "Names in its cluster that share a fingerprint with another",
    "cluster.replayers": "Names in its cluster with the fingerprint of an ADV in another name",
    "close.twin": "1 if another name has its fingerprint",
    "close.replay": "1 if an ADV in another name has its fingerprint",
    "close.noise": "1 if the noise has its fingerprint",
    "node.rounds": "Rounds that it has lived",
    "node.terms": "Times that it has been head",
    "node.since_term": "Rounds since it was last head",
}
SCOPES = {
    "mean": "on average so far",
    "total": "in all so far",
    "as_head": "on average over its terms as head",
    "all_heads": "on average over all heads so far",
    "all_nodes": "on average over all nodes so far",
}


@dataclass(frozen=True)
class Judgement:
    """`table` has a row for each record shown.

    `verdict` is a place in `classes`, and `belief` its probability. `reason_0` and on are places
    in `features`, or -1, each with the record's `value_0`, and `other_0` of a row that it was
    compared with. `typical` has each feature's median
    for the group of rows that `against` names; that is -1 if the row was compared with none.
    A value that nobody reported is NaN, and a median of only such values is None.
    """

    method: str
    classes: list[str]
    normal: int  # a place in `classes`
    features: list[tuple[str, str]]  # name, meaning
    table: Columns
    typical: list[list[float | None]]


def judge(detector: Detector, footage: Footage, predictions: int = PREDICTIONS) -> Judgement:
    """Each verdict is explained against nodes that got the opposite one, in its role if any did."""
    if detector.normal not in detector.classes:
        raise DataError("The model knows no normal class. Train it again with --normal.")
    table, normal = _table(detector, footage), detector.classes.index(detector.normal)
    X = encode(table, detector.columns)
    values = table[detector.features].to_numpy(float)
    probabilities = detector.fitted_for(table).probabilities(X)
    verdict = probabilities.argmax(axis=1)
    group = 2 * exact(footage.records, "is_ch") + (verdict != normal)  # odd groups are flagged

    medians = np.array([pd.DataFrame(values[group == number]).median() for number in range(4)])
    rng, columns = np.random.default_rng(0), {"verdict": verdict, "against": np.full(len(X), -1)}
    reasons, contrasts = np.full((len(X), REASONS), -1), np.zeros((len(X), REASONS), int)
    for number in np.unique(group):
        # If it flagged no member, members are set against the heads that it flagged.
        opposite = next((k for k in (number ^ 1, number ^ 3) if k in group), None)
        if opposite is None or detector.takes_context:  # mixed rows would have no context
            continue
        rows, others = np.flatnonzero(group == number), np.flatnonzero(group == opposite)
        columns["against"][rows] = opposite
        walks = int(np.clip(predictions // X[rows].size, FEWEST_WALKS, MOST_WALKS))
        # An accusation is always explained in full. Of many others, a sample stands for all.
        most = len(rows) if number % 2 else max(predictions // (walks * X.shape[1]), 1)
        some = np.sort(rng.permutation(len(rows))[:most])
        own, starts = shapley(detector, X[rows[some]], verdict[rows[some]], X[others], walks, rng)
        pushes = own.mean(axis=0) * ~np.isclose(values[rows], medians[opposite], equal_nan=True)
        contrast = np.repeat(rows[:, None], X.shape[1], axis=1)
        pushes[some], contrast[some] = own, others[starts]
        best = np.argsort(-pushes, axis=1, kind="stable")[:, :REASONS]
        enough = LEAST_PUSH * np.abs(pushes.sum(axis=1, keepdims=True))
        shown = slice(best.shape[1])
        reasons[rows, shown] = np.where(np.take_along_axis(pushes, best, 1) > enough, best, -1)
        contrasts[rows, shown] = np.take_along_axis(contrast, best, 1)

    columns["belief"] = probabilities.max(axis=1)
    for k, reason in enumerate(reasons.T):
        columns[f"reason_{k}"] = reason
        for name, row in (("value", np.arange(len(X))), ("other", contrasts[:, k])):
            columns[f"{name}_{k}"] = np.where(reason < 0, 0, values[row, reason])
    typical = np.where(np.isnan(medians), None, medians).tolist()  # type: ignore[call-overload]
    classes = [str(name) for name in detector.classes]
    words = {
        c.name: re.split(";|, else", c.meaning)[0].replace("`", "")
        for c in footage.scenario.columns
    } | WORDS
    features = [(name, _words(name, words)) for name in detector.features]
    return Judgement(detector.method, classes, normal, features, columns, typical)


def acquaintance(detector: Detector, footage: Footage, if_unseen: str | None = None) -> str:
    """What the detector had seen of this run."""
    seen = detector.learned.seen(as_dataset(footage.records, footage.scenario))
    if seen.rows.any():
        return f"These records {seen.cause}, so the verdicts flatter it. {with_flags(seen.fix)}"
    return if_unseen or "The detector was trained on other networks, and never saw this one."


def _table(detector: Detector, footage: Footage) -> pd.DataFrame:
    """The records shown. Their history comes from all records, those not shown too."""
    shown = pd.DataFrame(footage.records)
    if not detector.history:
        return shown
    whole = pd.DataFrame(footage.whole)
    data = Dataset(whole, (), node=whole["node"].to_numpy(), time=whole["round"].to_numpy())
    return shown[["round", "node"]].merge(detector.table(data), how="left")


def _words(name: str, words: dict[str, str]) -> str:
    """What a feature means, in few words."""
    name = name.removesuffix(IF_HEAD)
    source, _, scope = name.rpartition(".")
    if name not in words and source in words and scope in SCOPES:
        return f"{words[source]}, {SCOPES[scope]}"
    return words.get(name, name)


def shapley(
    detector: Detector,
    X: np.ndarray,
    verdict: np.ndarray,
    others: np.ndarray,
    walks: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """What each feature adds to the probability of each row's verdict: sampled Shapley values.

    A walk turns one of `others` into the row, a feature at a time, in random order (Štrumbelj and
    Kononenko, 2014). Unlike taking features away singly, it credits those that repeat each other.
    The second result has, for each row and feature, the one of `others` that it mattered most for.
    """
    row = np.tile(np.arange(len(X)), walks)
    walk = np.arange(len(row))
    starts = rng.integers(len(others), size=len(row))
    mixed = others[starts]
    orders = rng.random(mixed.shape).argsort(axis=1)
    pushes = np.zeros(mixed.shape)
    before = detector.fitted.probabilities(mixed)[walk, verdict[row]]
    for feature in orders.T:
        mixed[walk, feature] = X[row, feature]
        after = detector.fitted.probabilities(mixed)[walk, verdict[row]]
        pushes[walk, feature], before = after - before, after
    pushes = pushes.reshape(walks, *X.shape)
    strongest = pushes.argmax(axis=0) * len(X) + np.arange(len(X))[:, None]
    return pushes.mean(axis=0), starts[strongest]
