"""A study file: its keys, and how it is read."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator

from wsnlab.sim.scenario.section import Count, Section, Whole, suggest

Keys = dict[str, Any]
Name = Annotated[str, Field(min_length=1, max_length=80)]
Sweep = dict[str, Annotated[list[Any], Field(min_length=1)]]

SCORES = {
    "macro_f1": "Macro-F1",
    "effective_macro_f1": "Macro-F1 on effective rows",
    "heads_macro_f1": "Macro-F1 among heads",
    "attack_f1": "F1 of the attack classes",
    "accuracy": "Accuracy",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "macro_auc": "Macro AUC",
    "detection_rate": "Detection rate",
    "false_alarm_rate": "False alarm rate",
    "attackers_found": "Attackers found",
    "honest_accused": "Honest nodes accused",
    "rounds_until_found": "Rounds until found",
    "selection_fitness": "Best fitness in selection",
}
# The scores of a study without methods, which are the results of a run.
NETWORK_SCORES = {
    "first_death": "First death (round)",
    "half_death": "Half dead (round)",
    "last_death": "Last death (round)",
    "readings_delivered": "Readings delivered",
    "delivery_ratio": "Delivery ratio",
    "delay": "Delay (s)",
    "energy_per_reading": "Energy a reading (J)",
    "error": "Error at the base",
    "throughput": "Readings a second",
    "energy_spent": "Energy spent (J)",
}
DEATHS, USUAL_NETWORK_SCORES = tuple(NETWORK_SCORES)[:3], tuple(NETWORK_SCORES)[:7]
LOWER_IS_BETTER = (
    *("false_alarm_rate", "honest_accused", "rounds_until_found", "selection_fitness"),
    *("delay", "energy_per_reading", "error", "energy_spent"),
)
IN_ROUNDS = ("rounds_until_found",)
UNBOUNDED = {*IN_ROUNDS, *NETWORK_SCORES} - {"delivery_ratio"}  # the others are from 0 to 1


class StudyError(ValueError):
    """A study that cannot be run. The message names the key and the fix."""


class Entry(Section):
    """One of `methods`: a method, or the `detector` that `file` defines, with any part changed.

    Or `predictions`: exported splits, in which a detector that ran elsewhere has left its own.
    """

    name: Name | None = None
    method: str | None = None
    file: str | None = None
    predictions: str | None = None
    selector: str | None = None
    tuner: str | None = None
    classifier: str | None = None
    max_features: Count | None = None
    budget: Count | None = None
    history: bool | None = None
    false_alarms: float | None = None
    max_bytes: Count | None = None


class _Changes(Section):
    """What the study and each of its cases can say about the scenario."""

    set: Keys = Field(default_factory=dict)
    sweep: Sweep = Field(default_factory=dict)

    @field_validator("set", "sweep", mode="before")
    @classmethod
    def _with_dotted_keys(cls, table: Any) -> Any:
        return dotted(table) if isinstance(table, dict) else table


class Case(_Changes):
    """One `[[cases]]` table: a scenario, your own data files, or a public dataset by name."""

    name: Name
    scenario: str | None = None
    data: str | list[str] | None = None
    test: str | list[str] | None = None
    dataset: str | None = None
    label: str | None = None
    normal: str | int | list[str | int] | None = None
    drop: tuple[str, ...] = ()


class StudyFile(_Changes):
    format: Literal[1] = 1
    description: str = ""
    scenario: str = "default"
    cases: tuple[Case, ...] = ()
    methods: tuple[Entry, ...] = ()
    defences: tuple[str, ...] = ()
    seed: Whole = Field(default=1, lt=2**32)
    repeats: Count = 3
    test_runs: Count | None = None
    effort: Literal["quick", "normal", "full"] = "normal"
    transfer: bool = False
    train_on: tuple[str, ...] = ()
    binary: bool = False
    observable: bool = False
    harm: bool = True
    scores: tuple[str, ...] = Field(default=("macro_f1",), min_length=1)
    baseline: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    quick: Keys = Field(default_factory=dict)

    @property
    def transfers(self) -> bool:
        """Whether each model is tested in every cell."""
        return self.transfer or bool(self.train_on)

    @field_validator("labels", mode="before")
    @classmethod
    def _by_dotted_key(cls, table: Any) -> Any:
        return dotted(table) if isinstance(table, dict) else table

    @field_validator("methods", mode="before")
    @classmethod
    def _as_tables(cls, methods: Any) -> Any:
        def table(name: str) -> Keys:
            return {"file" if name.endswith(".py") else "method": name}

        if not isinstance(methods := cls._as_list(methods), list):
            return methods
        return [table(each) if isinstance(each, str) else each for each in methods]

    @field_validator("train_on", "scores", "defences", mode="before")
    @classmethod
    def _as_list(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


def shipped_studies() -> dict[str, Path]:
    """The study files that come with the package, by name."""
    folder = Path(str(files("wsnlab.scenarios"))) / "studies"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_study(name: str | Path) -> Path:
    shipped = shipped_studies()
    path = shipped.get(str(name)) or Path(name)
    if not path.is_file():
        raise StudyError(f"it is no file and no shipped name. {suggest(name, shipped)}")
    return path


def read_study(path: Path, given: Keys) -> StudyFile:
    """The file's keys, under its `[quick]` table at quick effort, under the `given` ones.

    `quick` is left empty unless it was applied. A user's own detectors stay, unless it has some.
    """
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise StudyError(f"it is not valid TOML in UTF-8: {error}.") from None
    if isinstance(keys.get("format"), int) and keys["format"] > 1:
        raise StudyError(f"format {keys['format']} needs a later wsnlab. Upgrade it.")
    plain = _check(keys | given, "")
    quick = _check(keys | plain.quick | given, "quick.")  # a fault there shows at any effort
    if plain.effort != "quick":
        return plain.model_copy(update={"quick": {}})
    own = [each for each in plain.methods if each.file or each.predictions]
    if any(each.file or each.predictions for each in quick.methods):
        own = []
    # quick.set is a layer of its own
    return quick.model_copy(update={"set": plain.set, "methods": (*quick.methods, *own)})


def dotted(table: Keys, prefix: str = "") -> Keys:
    """Nested tables as one, so that `network.nodes` may be written with or without quotes."""
    flat: Keys = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        flat |= dotted(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def _check(keys: Keys, where: str) -> StudyFile:
    try:
        study = StudyFile.model_validate(keys)
    except ValidationError as failure:
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    else:
        for score in study.scores:
            if score not in SCORES | NETWORK_SCORES:
                fix = suggest(score, SCORES if study.methods else NETWORK_SCORES)
                raise StudyError(f"{where}scores: '{score}' is unknown. {fix}")
        return study
    location = error["loc"]
    key = where + ".".join(map(str, location))
    if error["type"] == "extra_forbidden":
        tables = {"cases": Case.model_fields, "methods": Entry.model_fields}
        fix = suggest(location[-1], tables.get(str(location[0]), StudyFile.model_fields))
        raise StudyError(f"{key} is not a key. {fix} A scenario's keys go under `set` or `sweep`.")
    if error["type"] == "missing":
        raise StudyError(f"{key} is missing. Add it.")
    if error["type"] == "too_short":
        raise StudyError(f"{key} is empty. Give it at least one value.")
    rule = re.sub(r"^\w+ should", "should", error["msg"]).replace("valid tuple", "list")
    rule = re.sub(r"a valid dictionary.*", "a table", rule)
    raise StudyError(f"{key} {rule}, not {error['input']!r:.60}.")
