"""Where each row stands in its network, for a classifier that learns from sequences or graphs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.errors import DataError

PLACES = ("run", "round", "node")


@dataclass(frozen=True)
class Context:
    """Given to a classifier whose `fit` has a parameter `context`, and to its predictions.

    Attributes
    ----------
    run, round, node
        An entry for each row of X. A node is known by the name that it uses.
    links
        A row for each member whose head is known: its row in X, and that head's in the same round.
    """

    run: np.ndarray
    round: np.ndarray
    node: np.ndarray
    links: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Context":
        """From the columns run, round and node, and from `head` if there is one."""
        if missing := [name for name in PLACES if name not in table]:
            raise DataError(
                f"The classifier takes a context, and this data has no {' or '.join(missing)}. "
                "Add those columns. In Python, give it detector.table(read(...))."
            )
        run, round, node = (table[name].to_numpy() for name in PLACES)
        links = np.zeros((0, 2), int)
        if "head" in table:
            rows = pd.DataFrame({"run": run, "round": round, "node": node, "row": range(len(run))})
            pairs = rows.assign(node=table["head"].to_numpy()).merge(rows, on=list(PLACES))
            links = pairs[["row_x", "row_y"]].to_numpy()
        return cls(run, round, node, links[links[:, 0] != links[:, 1]])
