"""From a table to the finite numbers that classifiers take, learned from training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import in_lower_case
from wsnlab.detect.errors import DataError

LARGEST = 1e30  # sums of such values still fit a 32-bit float


@dataclass(frozen=True)
class Encoding:
    """How one feature is encoded.

    A category becomes its rank by frequency, in any letter case. One unseen in training, or
    empty, ranks last.
    A missing number becomes the training median. But where a gap is `meaningful`, because it says
    that nobody reported, it becomes a number below all others, so that a classifier can tell.
    """

    name: str
    categories: list[str] | None = None
    fill: float = 0.0
    scale: Sequence[float] | None = None  # the mean and deviation of the signed logarithm
    meaningful: bool = False
    min_max: bool = False  # if so, `scale` is the minimum and the range of the numbers themselves

    @classmethod
    def learn(
        cls, values: pd.Series, scaled: bool, meaningful: bool = False, min_max: bool = False
    ) -> "Encoding":
        name = str(values.name)
        if isinstance(values.dtype, pd.CategoricalDtype):
            counts = pd.Series(in_lower_case(values)).value_counts()
            ranked = sorted(counts[counts > 0].items(), key=lambda pair: (-pair[1], pair[0]))
            column = cls(name, categories=[str(category) for category, _ in ranked])
        elif meaningful:
            low, high = (float(values.min()), float(values.max())) if values.count() else (0, 0)
            column = cls(name, fill=min(low, 0) - max((high - low) / 10, 1), meaningful=True)
        else:
            column = cls(name, fill=float(values.median()) if values.notna().any() else 0.0)
        if not scaled:
            return column
        if min_max:
            numbers = column.encode(values).astype(float)
            span = (float(numbers.min()), float(np.ptp(numbers)) or 1.0)
            return replace(column, scale=span, min_max=True)
        logs = _signed_log(column.encode(values))
        scale = (float(logs.mean()), float(logs.std()) if np.ptp(logs) else 1.0)
        return replace(column, scale=scale)

    def encode(self, values: pd.Series) -> np.ndarray:
        """Finite numbers. They may be the table's own array, which must not be changed."""
        numbers = self._numbers(values) if self.categories is None else self._ranks(values)
        if self.scale is not None:
            numbers = numbers.astype(float) if self.min_max else _signed_log(numbers)
            numbers = (numbers - self.scale[0]) / self.scale[1]
        return numbers

    def unknown(self, values: pd.Series) -> np.ndarray:
        """Whether each value is empty, or a category that training did not hold."""
        if self.categories is None:
            return values.isna().to_numpy() & (not self.meaningful)
        return self._ranks(values) == len(self.categories)

    @property
    def is_sound(self) -> bool:
        """Whether `learn` could have given it."""
        mean, deviation = self.scale or (0, 1)
        distinct = len(self._rank_of) == len(self.categories or ())
        return distinct and deviation > 0 and bool(np.isfinite([self.fill, mean, deviation]).all())

    @cached_property
    def _rank_of(self) -> dict[str, int]:
        return {name: rank for rank, name in enumerate(self.categories or ())}

    def _ranks(self, values: pd.Series) -> np.ndarray:
        cells = values.array
        cells = cells if isinstance(cells, pd.Categorical) else pd.Categorical(cells)
        last = len(self._rank_of)
        # A file in which this column happens to hold only digits was read as numbers.
        ranks = [
            self._rank_of.get(name.lower() if isinstance(name, str) else f"{name:.15g}", last)
            for name in cells.categories.tolist()
        ]
        return np.array([*ranks, last])[cells.codes]  # an empty cell's code is -1

    def _numbers(self, values: pd.Series) -> np.ndarray:
        # Most columns need no mending, and to look costs a fraction of what mending does.
        numbers = values.values
        if not isinstance(numbers, np.ndarray) or numbers.dtype.kind not in "biuf":
            numbers = self._parsed(values)
        if numbers.dtype.kind != "f" or np.abs(numbers).max(initial=0).item() <= LARGEST:
            return numbers
        numbers = numbers.astype(float)
        return np.where(np.isfinite(numbers), numbers, self.fill).clip(-LARGEST, LARGEST)

    def _parsed(self, values: pd.Series) -> np.ndarray:
        numbers = pd.to_numeric(values.astype(object), errors="coerce")
        if (text := values[numbers.isna() & values.notna()]).size:
            raise DataError(
                f"Column {self.name!r} held numbers in training, but holds text here, such as "
                f"{text.iloc[0]!r}. Correct those cells."
            )
        return numbers.to_numpy(float, na_value=np.nan)


def encode(
    table: pd.DataFrame, columns: Sequence[Encoding], rows: np.ndarray | None = None
) -> np.ndarray:
    """The matrix of `columns`, or of their positions `rows`, built without copying the table."""
    if missing := [column.name for column in columns if column.name not in table]:
        raise DataError(
            f"The model needs columns that this data lacks: {', '.join(missing)}. "
            "Add them, or train a model on data like this."
        )
    matrix = np.empty((len(table if rows is None else rows), len(columns)), np.float32, order="F")
    series = [table[column.name] for column in columns]  # pandas is quicker at this all at once
    for k, (column, values) in enumerate(zip(columns, series, strict=True)):
        matrix[:, k] = column.encode(values if rows is None else values.iloc[rows])
    return matrix


def _signed_log(numbers: np.ndarray) -> np.ndarray:
    """Counts of packets and bytes span many orders of magnitude, which distances cannot bear."""
    numbers = numbers.astype(float, copy=False)
    return np.sign(numbers) * np.log1p(np.abs(numbers))
