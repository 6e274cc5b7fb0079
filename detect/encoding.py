"""From a table to the finite numbers that classifiers take, learned from training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import in_lower_case
from wsnlab.detect.errors import DataError

LARGEST = 1e30  # sums of such values still fit a 32-bit float


@dataclass(frozen=True)
class Column:
    """How one feature is encoded.

    A category becomes its rank by frequency, in any letter case. One unseen in training, or
    empty, ranks last.
    A missing number becomes the training median.
    """

    name: str
    categories: list[str] | None = None
    fill: float = 0.0
    scale: Sequence[float] | None = None  # the mean and deviation of the signed logarithm

    @classmethod
    def learn(cls, values: pd.Series, scaled: bool) -> "Column":
        name = str(values.name)
        if isinstance(values.dtype, pd.CategoricalDtype):
            counts = pd.Series(in_lower_case(values)).value_counts()
            ranked = sorted(counts[counts > 0].items(), key=lambda pair: (-pair[1], pair[0]))
            column = cls(name, categories=[str(category) for category, _ in ranked])
        else:
            column = cls(name, fill=float(values.median()) if values.notna().any() else 0.0)
        if not scaled:
            return column
        logs = _signed_log(column.encode(values))
        scale = (float(logs.mean()), float(logs.std()) if np.ptp(logs) else 1.0)
        return cls(name, column.categories, column.fill, scale)

    def encode(self, values: pd.Series) -> np.ndarray:
        is_text = isinstance(values.dtype, pd.CategoricalDtype)
        if self.categories is not None:
            values = values.astype("category")
            # A file in which this column happens to hold only digits was read as numbers.
            names = [name.lower() if is_text else f"{name:.15g}" for name in values.cat.categories]
            ranks = np.append(pd.Index(self.categories).get_indexer(names), -1)[values.cat.codes]
            numbers = np.where(ranks < 0, len(self.categories), ranks).astype(float)
        elif is_text and values.notna().any():
            raise DataError(
                f"Column {self.name!r} held numbers in training, but holds text here, such as "
                f"{values.dropna().iloc[0]!r}. Correct those cells."
            )
        else:
            numbers = values.to_numpy(float, na_value=np.nan)
            numbers = np.where(np.isfinite(numbers), numbers, self.fill).clip(-LARGEST, LARGEST)
        if self.scale is not None:
            numbers = (_signed_log(numbers) - self.scale[0]) / self.scale[1]
        return numbers

    def unknown(self, values: pd.Series) -> int:
        """How many of the values are empty, or a category that training did not hold."""
        if self.categories is None:
            return int(values.isna().sum())
        ranks = Column(self.name, self.categories).encode(values)
        return int(np.count_nonzero(ranks == len(self.categories)))


def encode(
    table: pd.DataFrame, columns: Sequence[Column], rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """The matrix of `columns` at the positions `rows`, built without copying the table."""
    if missing := [column.name for column in columns if column.name not in table]:
        raise DataError(
            f"The model needs columns that this data lacks: {', '.join(missing)}. "
            "Add them, or train a model on data like this."
        )
    matrix = np.empty((len(table.index[rows]), len(columns)), np.float32, order="F")
    for k, column in enumerate(columns):
        matrix[:, k] = column.encode(table[column.name].iloc[rows])
    return matrix


def _signed_log(numbers: np.ndarray) -> np.ndarray:
    """Counts of packets and bytes span many orders of magnitude, which distances cannot bear."""
    return np.sign(numbers) * np.log1p(np.abs(numbers))
