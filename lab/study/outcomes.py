"""What a job comes to. The fields of each `Outcome` are the keys of its stored file."""

from dataclasses import dataclass, field
from typing import Any

from wsnlab.detect.evaluation.nodes import NodeScores
from wsnlab.detect.evaluation.scores import Scores

NODE_SCORES = ("attackers_found", "honest_accused", "rounds_until_found")
DEFENDED = ("undefended_harm", "defended_harm", "harm_won_back", "honest_rounds_shunned")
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
    traces: dict[str, list[float]] = field(default_factory=dict)  # of selection and tuning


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
class Defended:
    undefended_harm: float | None
    defended_harm: float | None
    harm_won_back: float | None
    honest_rounds_shunned: float | None
    seconds: float = 0


@dataclass(frozen=True)
class Lived:
    """The runs of one network, each played to its end."""

    seed: int
    runs: list[dict[str, Any]]  # the results of each
    rounds: list[int]  # at which the curves are kept
    sums: dict[str, list[float]]  # of each curve, over the runs
    squares: dict[str, list[float]]
    seconds: float = 0


@dataclass(frozen=True)
class Failure:
    job: str
    error: str
    traceback: str


Outcome = Trained | Harmed | Defended | Lived
