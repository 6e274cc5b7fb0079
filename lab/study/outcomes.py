"""What a job comes to. The fields of `Trained` and `Harmed` are the keys of its stored file."""

from dataclasses import dataclass, field
from typing import Any

from wsnlab.detect.evaluation.nodes import NodeScores
from wsnlab.detect.evaluation.scores import Scores

NODE_SCORES = ("attackers_found", "honest_accused", "rounds_until_found")
HARMS = ("harm", "throughput", "delivery_ratio", "energy_per_reading")


@dataclass(frozen=True)
class Tested:
    """A model on the test rows of one cell."""

    test_seed: int
    normal: str | None
    unseen: list[str]  # classes that training lacked
    all: Scores
    heads: Scores | None
    effective: Scores | None
    notes: list[str] = field(default_factory=list)  # why a score is not known, or is in doubt
    by_node: NodeScores | None = None
    observing: float | None = None  # the share of all energy that watching and reporting took


@dataclass(frozen=True)
class Trained:
    train_seed: int
    train_rows: int
    offered: list[str]
    features: list[str] | None  # those chosen, if that is known
    selection_fitness: float | None
    params: dict[str, Any]
    tests: dict[str, Tested]  # by cell
    seconds: float = 0


@dataclass(frozen=True)
class MeanHarm:
    attack: str  # its kind, or "all"
    label: str | None
    harm: float | None
    throughput: float | None
    delivery_ratio: float | None
    energy_per_reading: float | None


@dataclass(frozen=True)
class Harmed:
    harm: list[MeanHarm]
    seconds: float = 0


@dataclass(frozen=True)
class Failure:
    job: str
    error: str
    traceback: str


Outcome = Trained | Harmed
