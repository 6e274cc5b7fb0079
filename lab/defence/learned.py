"""A trained detector as a defence's evidence."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, InstanceOf

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.history import Memory, sources
from wsnlab.sim import Defence, Scenario
from wsnlab.sim.records.blocks import Columns
from wsnlab.sim.scenario.section import Share


class ModelDefence(Defence):
    """A model weighs a name's past through its history features, so nothing is added up here."""

    kind, by_row = "model", True
    ranges = {"doubt": (0.002, 0.5)}

    detector: InstanceOf[Detector] = Field(exclude=True)
    keep: Share = Field(default=0.0, description=Defence.model_fields["keep"].description)
    doubt: Share | None = Field(
        default=None,
        description="Flag a name whose chance of being normal is this or less. "
        "Unset: flag it if an attack is the likeliest class",
    )

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that the detector reads, directly or through its history."""
        detector = self.detector
        own = [name for name in detector.features if name not in detector.history]
        return tuple(dict.fromkeys([*own, *sources(detector.history)]))

    def evidence(self, records: Columns, memory: dict[str, Any]) -> np.ndarray:
        detector, run = self.detector, records["run"]
        if detector.normal is None:
            raise DataError("The model knows no normal class. Train it again with --normal.")
        if detector.history:
            if not memory:
                memory["history"] = Memory(detector.history, 0, run[-1] + 1)
            past = memory["history"]
            present = {name: records[name].astype(float) for name in past.needs}
            history = past.add(present, records["key"], run, records["node"])
            records = records | dict(zip(past.names, history.T, strict=True))
        table = pd.DataFrame({name: records[name] for name in detector.features}, copy=False)
        chances, normal = detector.probabilities(table, 1), detector.classes.index(detector.normal)
        return chances.argmax(axis=1) != normal if self.doubt is None else 1 - chances[:, normal]

    def decide(self, totals: np.ndarray) -> np.ndarray:
        return totals >= 1 - (self.doubt or 0)


def own_word(defence: Defence, scenario: Scenario) -> list[str]:
    """Its inputs that a node could lie about, and does not. They make a result an upper bound."""
    ideal = scenario.observer.kind == "ideal"
    features = (c for c in scenario.columns if c.role == "feature")
    return [c.name for c in features if ideal and not c.observable and c.name in defence.needs]
