"""The columns that hooks edit: in which hooks, with what values, and the check of both."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wsnlab.sim.kernels import kernel

HOOKS = ("elect", "advertise", "join", "schedule", "link", "forward")


class Edits:
    """The hook under way, and the columns that it has asked for."""

    __slots__ = ("columns", "hook")

    def __init__(self) -> None:
        self.hook = HOOKS[0]
        self.columns: list[tuple[Editable, np.ndarray]] = []

    def check(self) -> None:
        """Refuse an impossible value in any of those columns."""
        for rule, column in self.columns:
            if (
                column.dtype != bool
                and (row := _first_wrong(column, rule.low, rule.high, rule.whole)) >= 0
            ):
                raise ValueError(f"it set {rule.name} to {column[row]:g}. That takes {rule}")
        self.columns.clear()


@dataclass
class Editable:
    """A column of its owner's `_rows`. Outside `hooks` an edit would come too soon or too late."""

    meaning: str
    hooks: tuple[str, ...] = HOOKS
    low: float = 0.0
    high: float = 1.0
    whole: bool = False
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.__doc__ = name, self.meaning

    def __str__(self) -> str:
        return f"{'whole ' * self.whole}numbers from {self.low:g} to {self.high:g}"

    def __get__(self, owner: Any, kind: Any = None) -> np.ndarray:
        if owner is None:
            return self  # type: ignore[return-value]
        column = owner._rows[self.name]
        if owner.edits.hook in self.hooks:
            owner.edits.columns.append((self, column))
        else:
            column.setflags(write=False)
        return column

    def __set__(self, owner: Any, values: Any) -> None:
        column, values = self.__get__(owner), np.asarray(values)
        if not column.flags.writeable:
            raise ValueError(f"{self.name} can be changed only in {' or '.join(self.hooks)}")
        fits = values.shape in ((), column.shape) and values.dtype.kind in "biuf"
        if fits:
            with np.errstate(invalid="ignore"):
                column[:] = values
        if not fits or (column.dtype != float and (column != values).any()):
            kind = "true or false" if column.dtype == bool else self
            raise ValueError(f"{self.name} takes {kind}, one for each of {len(column)} rows")


@kernel
def _first_wrong(column: np.ndarray, low: float, high: float, whole: bool) -> int:
    for row in range(len(column)):
        if not low <= column[row] <= high or (whole and column[row] != int(column[row])):
            return row
    return -1
