"""Scores by node: an operator asks which nodes are attackers, and not which rows are attacks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import WSN_DS
from wsnlab.detect.evaluation.verdicts import Verdicts


@dataclass(frozen=True)
class Caught:
    """A node counts once in each run. A score that the rows do not define is None."""

    attackers: int  # nodes with an attack row
    attackers_found: float | None  # the share with an attack row that was called any attack
    honest: int  # nodes that have no attack row and are not compromised
    honest_accused: float | None  # the share with a row that was called an attack
    rounds_until_found: float | None  # from its first attack row: the mean over those found
    median_rounds_until_found: float | None


@dataclass(frozen=True)
class NodeScores(Caught):
    """The scores of all attacks together."""

    attacks: dict[str, Caught]  # of each attack: its attackers, and the honest accused of it


def node_scores(data: Dataset, verdicts: Verdicts) -> NodeScores | None:
    """Count the attackers that were found, and the honest nodes that were accused.

    Parameters
    ----------
    data : Dataset
        The scored rows, in the order of `verdicts`.
    verdicts : Verdicts
        A detector's answers, with the truth.

    Returns
    -------
    NodeScores or None
        None unless the rows have a run, a node and a round, and the normal class is known.

    Examples
    --------
    >>> node_scores(data.take(test_rows), evaluation.verdicts).attackers_found  # doctest: +SKIP
    """
    rounds, node, truth = _rounds(data), physical_nodes(data), verdicts.truth
    if rounds is None or node is None or truth is None or verdicts.normal not in verdicts.classes:
        return None
    node = pd.DataFrame({"run": data.run, "node": node}).groupby(["run", "node"]).ngroup()
    node, normal = node.to_numpy(), verdicts.classes.index(verdicts.normal)
    attack, flagged = truth != normal, verdicts.predicted != normal
    compromised = data.table["compromised"].eq(1).to_numpy() if "compromised" in data.table else 0
    honest = np.bincount(node, attack | compromised) == 0

    def first_round(rows: np.ndarray) -> pd.Series:
        return pd.Series(rounds[rows]).groupby(node[rows]).min()

    def caught(acts: np.ndarray, accusations: np.ndarray) -> Caught:
        delays = first_round(acts & flagged) - first_round(acts)  # NaN if it was never found
        accused = np.bincount(node, accusations)[honest] > 0
        found = delays.dropna()
        return Caught(
            attackers=len(delays),
            attackers_found=len(found) / len(delays) if len(delays) else None,
            honest=len(accused),
            honest_accused=float(accused.mean()) if len(accused) else None,
            rounds_until_found=float(found.mean()) if len(found) else None,
            median_rounds_until_found=float(found.median()) if len(found) else None,
        )

    attacks = {
        str(verdicts.classes[k]): caught(truth == k, verdicts.predicted == k)
        for k in np.unique(truth[attack])
    }
    return NodeScores(**vars(caught(attack, flagged)), attacks=attacks)


def physical_nodes(data: Dataset) -> np.ndarray | None:
    """The node of each row. A Sybil's false names count for the node that uses them."""
    if "true_node" in data.table and not data.table["true_node"].hasnans:
        return data.table["true_node"].to_numpy()
    return data.node


def _rounds(data: Dataset) -> np.ndarray | None:
    if data.run is None or data.time is None:
        return None
    if data.format == WSN_DS.name:  # it has no round, but one time for each
        return pd.Series(data.time).groupby(data.run).rank(method="dense").to_numpy()
    return data.time.astype(float) if "round" in data.table else None
