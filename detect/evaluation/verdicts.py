"""A detector's answers for some rows, lined up with the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.data.formats import ATTACK
from wsnlab.detect.data.labels import Label
from wsnlab.detect.evaluation.scores import Scores, score


@dataclass(frozen=True)
class Verdicts:
    rows: np.ndarray  # numbers among the data rows of the input, from 0
    classes: tuple[Label, ...]
    normal: Label | None
    predicted: np.ndarray  # positions in `classes`
    probabilities: np.ndarray | None
    truth: np.ndarray | None  # positions in `classes`

    def scores(
        self, among: np.ndarray | slice = slice(None), groups: np.ndarray | None = None
    ) -> Scores:
        """The scores of all rows, or of those that `among` picks."""
        if self.truth is None:
            raise ValueError("rows without labels cannot be scored")
        return score(
            self.truth[among],
            self.predicted[among],
            [str(name) for name in self.classes],
            normal=None if self.normal is None else str(self.normal),
            probabilities=None if self.probabilities is None else self.probabilities[among],
            groups=None if groups is None else groups[among],
        )

    def scores_among(self, rows: np.ndarray | None, groups: np.ndarray) -> Scores | None:
        """The scores of the rows that a mask picks, if there is one and it picks any."""
        return self.scores(rows, groups) if rows is not None and rows.any() else None

    def table(self) -> pd.DataFrame:
        """`row`, `label` where it is known, `predicted`, and `p_<class>` for each class."""
        names = pd.Index(self.classes, dtype=object)
        columns: dict[str, np.ndarray | pd.Categorical] = {"row": self.rows}
        if self.truth is not None:
            columns["label"] = pd.Categorical.from_codes(self.truth, names)
        columns["predicted"] = pd.Categorical.from_codes(self.predicted, names)
        if self.probabilities is not None:
            columns |= {f"p_{name}": self.probabilities[:, k] for k, name in enumerate(names)}
        return pd.DataFrame(columns)


def class_order(labels: np.ndarray, normal: Label | None) -> list[Label]:
    """The normal class first, then the others in order."""
    found = pd.unique(labels).tolist()
    return sorted(found, key=lambda name: (name != normal, isinstance(name, str), name))


def numbered(labels: np.ndarray | Sequence[Label], classes: Sequence[Label]) -> np.ndarray:
    """The position of each label in `classes`."""
    return pd.Index(classes, dtype=object).get_indexer(pd.Index(labels, dtype=object))


def widened(
    probabilities: np.ndarray, known: Sequence[Label], classes: Sequence[Label]
) -> np.ndarray:
    """Probabilities over `known` as probabilities over `classes`, which holds them all."""
    result = np.zeros((len(probabilities), len(classes)))
    result[:, numbered(known, classes)] = probabilities
    return result


def mismatch(learned: Sequence[Label], found: Sequence[Label]) -> str | None:
    """Why a score of one set of classes against the other would mean nothing, if it would."""
    listed = f"({', '.join(map(str, found))}) and the model's ({', '.join(map(str, learned))})"
    if not set(learned) & set(found):
        return f"The labels {listed} have no class in common. Spell them alike."
    if len(found) > 1 and (ATTACK in learned) != (ATTACK in found):
        return f"The labels {listed} divide attacks differently. Train with `binary=True`."
    return None
