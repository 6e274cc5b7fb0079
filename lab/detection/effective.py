"""The rows that the `effective` scores are taken on, and when those scores are not known."""

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.sim.attacks import ATTACKS

ROUND_KEYS = ["run", "round"]
UNKNOWN = "The scores on effective rows are not known"


def effective_rows(data: Dataset) -> np.ndarray | None:
    """The normal rows, and the attack rows in which the node really departed from the protocol.

    Only the simulator's records say which those are.
    """
    if data.format != "records" or "effective" not in data.table:
        return None
    return (data.known_labels == data.normal) | (data.table["effective"].to_numpy() > 0)


def doubts(data: Dataset, rows: np.ndarray, plugins: bool = True) -> list[str]:
    """Why a score on the effective ones among the positions `rows` could flatter, if it could.

    `data` must name each attack. `plugins` is whether any of them may be a user's own.
    """
    effective = effective_rows(data)
    if effective is None:
        return []
    notes, labels = [], data.known_labels
    shipped = {attack.label for attack in ATTACKS.values()}
    for name in sorted(set(labels[rows]) - {data.normal}):
        marked = effective[rows][labels[rows] == name]
        if not marked.any():
            notes.append(
                f"{UNKNOWN}: {name} has rows, but none is effective. Either it never acted, or "
                "it is a plug-in that must call round.blame."
            )
        elif plugins and name not in shipped and not marked.all() and _only_eager(data, name):
            notes.append(
                f"{UNKNOWN}: the rows of {name} may be effective only because a node made itself "
                "head out of turn. Have the plug-in call round.blame with its victims."
            )
    return notes


def _only_eager(data: Dataset, name: str) -> bool:
    """Whether nothing but eagerness shows in the effective rows of an attack.

    Eagerness marks only heads, and no victims. Other attacks make victims too, but as often among
    the members of this attack's other rows.
    """
    table, own = data.table, data.known_labels == name
    if data.head is None or not {*ROUND_KEYS, "node", "head", "victim"} <= set(table):
        return True
    effective = table["effective"].to_numpy() > 0
    if (own & effective & ~data.head).any():
        return False
    victims = table[(table["victim"].to_numpy() > 0) & ~data.head]
    heads = pd.MultiIndex.from_frame(table.loc[own, [*ROUND_KEYS, "node"]])
    chosen = "true_head" if "true_head" in table else "head"
    harmed = heads.isin(pd.MultiIndex.from_frame(victims[[*ROUND_KEYS, chosen]]))
    return bool(harmed[effective[own]].mean() <= 2 * harmed[~effective[own]].mean())
