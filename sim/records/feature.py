"""A column that a plug-in adds to the records."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wsnlab.sim.records.blocks import TRUE
from wsnlab.sim.records.columns import Column
from wsnlab.sim.scenario.section import suggest

if TYPE_CHECKING:
    from wsnlab.sim.round.state import Round

# Who can know a feature, and the reports in which it travels to the base.
REPORTS = {
    "node": ("own report",),
    "witnesses": ("head's report", "members", "watchdog's report"),
    "base": (),
    "nobody": (),
}


class Feature:
    """A subclass sets `name`, `unit`, `meaning` and `known_to`, and supplies one method.

    Attributes
    ----------
    known_to
        `node`: its own word, which `measure` gives and its report carries.
        `witnesses`: `measure` gives what a head knows of a member, and watchdogs of their head.
        `base`: the base station works it out in `derive`, from the features that `uses` names.
        `nobody`: `measure` gives ground truth, which no detector gets.

    Examples
    --------
    >>> class Repeats(Feature):
    ...     name, unit, known_to = "repeats", "packets", "node"
    ...     meaning = "ADVs that it heard more than once"
    ...     def measure(self, round):
    ...         return round.tally["adv_repeats"]
    """

    name: str
    meaning: str
    known_to: str
    unit = ""
    uses: tuple[str, ...] = ()

    def measure(self, round: Round) -> np.ndarray:
        """A number for each node, once the round has ended. NaN if it has none."""
        raise NotImplementedError

    def claim(self, round: Round) -> np.ndarray:
        """What a disguised attacker says of itself, and a covering witness of an attacker."""
        return self.measure(round)

    def derive(self, records: Mapping[str, np.ndarray], memory: dict[str, Any]) -> np.ndarray:
        """A number for each name, from the features in `uses`, as the base has them.

        Entry n of each column is name n. `memory` lasts for the run, in which names may be added.
        """
        raise NotImplementedError

    def columns(self, ideal: bool, earlier: Mapping[str, Column]) -> tuple[Column, ...]:
        """Its column. A reported one has its exact value beside it.

        A derived one costs what the `earlier` features that it uses do, and is as observable.
        """
        reports, truth = REPORTS[self.known_to], self.known_to == "nobody"
        for name in self.uses:
            if name not in earlier:
                fix = suggest(name, earlier).removesuffix(".")
                raise ValueError(
                    f"the feature {self.name} uses '{name}', no earlier feature. {fix}"
                )
        used = [earlier[name] for name in self.uses]
        seen = self.known_to in ("witnesses", "base") and all(each.observable for each in used)
        column = Column(
            self.name, "truth" if truth else "feature", "float32", self.unit, seen, self.meaning
        )
        if ideal or not reports:
            needs = dict.fromkeys(need for each in used for need in each.needs)
            return (replace(column, needs=tuple(needs)),)
        exact = replace(column, name=TRUE + self.name, role="truth", observable=False)
        return replace(column, needs=(*reports, self.name)), exact


def check_declared(feature: Feature, taken: set[str]) -> None:
    """Refuse a feature that does not say what it is, or whose name is `taken`."""
    kind = type(feature)
    for key in ("name", "meaning", "known_to", "unit"):
        if not isinstance(getattr(feature, key, None), str):
            raise ValueError(f"the feature {kind.__name__} needs text in `{key}`. Set it")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", feature.name) or feature.name.startswith(TRUE):
        raise ValueError(
            f"the feature {feature.name!r} needs a name of lower-case letters, digits and _, "
            f"which does not begin with {TRUE}"
        )
    if feature.name in taken:
        raise ValueError(f"the column name '{feature.name}' is taken. Rename yours")
    if feature.known_to not in REPORTS:
        fix = suggest(feature.known_to, REPORTS).removesuffix(".")
        raise ValueError(f"the feature {feature.name} is known_to '{feature.known_to}'. {fix}")
    if isinstance(feature.uses, str) or bool(feature.uses) != (feature.known_to == "base"):
        raise ValueError(
            f"the feature {feature.name} must list other features in `uses` if it is known to "
            "base, and only then"
        )
    method = "derive" if feature.known_to == "base" else "measure"
    if getattr(kind, method) is getattr(Feature, method):
        raise ValueError(
            f"the feature {feature.name} is known to {feature.known_to}, so it needs a method "
            f"{method}. Add it"
        )
