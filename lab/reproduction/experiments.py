"""The experiments that `reproduce` runs for one published result."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from statistics import mean, stdev
from typing import Any

from wsnlab.detect.data.discovery import Copy
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.methods import METHODS, Method, recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.papers import CLAIMS, Claim
from wsnlab.detect.splitting.plans import Plan
from wsnlab.detection.detect import read_plans

RIVAL_SELECTORS = ("whale", "genetic", "sine-cosine", "bat", "random")
RIVAL_TUNERS = ("grid", "random", "optuna")
OWN = "its own search"


@dataclass(frozen=True)
class Trial:
    """One row of results.csv, and the costs that its searches met."""

    method: str
    dataset: str
    experiment: str
    protocol: str  # the split scheme, under its name in the files
    seed: int
    split: str
    classes: int
    accuracy: float
    mean_class_accuracy: float
    macro_f1: float
    macro_precision: float
    macro_recall: float
    macro_specificity: float | None
    macro_auc: float | None
    false_alarm_rate: float | None
    features: Sequence[str]
    params: Mapping[str, Any]
    cpu_seconds: float  # for the searches, the fit and the test
    selection_cpu_seconds: float
    predict_seconds: float
    selection: Sequence[float]
    tuning: Sequence[float]
    rival_selector: str | None = None  # the optimiser that stood in for the paper's
    rival_tuner: str | None = None


@dataclass(frozen=True)
class Line:
    """One experiment: means over its seeds, with their standard deviations."""

    method: str
    dataset: str
    experiment: str
    protocol: str  # the split scheme, under its name in the files
    accuracy: float  # under paper, as that paper defines it
    accuracy_deviation: float | None
    macro_f1: float
    macro_f1_deviation: float | None
    features: float
    cpu_seconds: float
    seeds: int
    published_accuracy: float
    published_f1: float | None


def experiments(
    claim: Claim, copy: Copy, settings: Settings, extras: bool, comparisons: bool
) -> Iterator[Trial]:
    """The method under both schemes with one seed, then what explains or rivals its figure."""
    method = METHODS[claim.method]

    def planned(**reading: Any) -> tuple[Plan, Plan]:
        strict, paper = read_plans(
            copy.paths, copy.test, method, "paper", 1, settings.seed, reading
        )
        assert paper is not None
        return strict, paper

    def run(name: str, plan: Plan, variant: Method, features: Sequence[str] = ()) -> Trial:
        if features:
            plan = replace(plan, data=replace(plan.data, features=tuple(features)))
        return _trial(claim, name, plan, variant, settings)

    def after_selection(trial: Trial) -> Trial:
        return replace(trial, cpu_seconds=trial.cpu_seconds + own.selection_cpu_seconds)

    strict, paper = planned()
    own = run(OWN, paper, method)
    yield own
    yield run(OWN, strict, method)
    if not extras:
        return
    if claim.method == "fa-ml":  # it says two classes, but its figures need more
        yield from (run("five classes", plan, method) for plan in planned(binary=False)[::-1])
    if (claim.features or claim.params) and set(claim.features) <= set(paper.data.features):
        given = " and ".join(
            ["subset"] * bool(claim.features) + ["parameters"] * bool(claim.params)
        )
        yield run(f"published {given}", paper, method.fixed(claim.params), claim.features)
    if method.selector and method.selector.printed.size_weight:
        yield run("fitness as printed", paper, recipe(method, printed_fitness=True))
    if claim.method == "ws-awre" and "difficulty" in paper.data.table:
        yield run("with difficulty", planned(keep=["difficulty"])[1], method)
    if claim.method == "gswo-catboost" and comparisons:
        # GSWO's selection does not depend on the tuning that follows, so it is not run again.
        chosen = run("selection only", paper, method.fixed({}), own.features)
        yield after_selection(chosen)
        yield run("no search", paper, method.fixed({}))
        yield run("tuning only", paper, recipe(method, selector="none"))
        for name in RIVAL_SELECTORS:
            rival = recipe(method, selector=name, tuner="none")
            yield replace(run(f"{name} selects", paper, rival), rival_selector=name)
        for name in RIVAL_TUNERS:
            if name != "optuna" or find_spec("optuna"):
                rival = recipe(method, selector="none", tuner=name)
                tuned = run(f"{name} tunes", paper, rival, own.features)
                yield after_selection(replace(tuned, rival_tuner=name))


def summarise(trials: Sequence[Trial]) -> list[Line]:
    claims = {(claim.method, claim.format): claim for claim in CLAIMS}
    repeats: dict[tuple[str, str, str, str], list[Trial]] = defaultdict(list)
    for one in trials:
        repeats[one.method, one.dataset, one.experiment, one.protocol].append(one)
    lines = []
    for key, runs in repeats.items():
        claim = claims[key[:2]]
        metric = claim.metric if key[3] == "paper" else "accuracy"
        lines.append(
            Line(
                *key,
                *_spread([getattr(one, metric) for one in runs]),
                *_spread([one.macro_f1 for one in runs]),
                features=mean(len(one.features) for one in runs),
                cpu_seconds=mean(one.cpu_seconds for one in runs),
                seeds=len(runs),
                published_accuracy=claim.accuracy,
                published_f1=claim.f1,
            )
        )
    return lines


def _spread(values: list[float]) -> tuple[float, float | None]:
    return mean(values), stdev(values) if len(values) > 1 else None


def _trial(claim: Claim, name: str, plan: Plan, method: Method, settings: Settings) -> Trial:
    start = time.process_time()
    result = evaluate(plan, method, settings)
    training, scores = result.trainings[0], result.scores
    return Trial(
        method=claim.method,
        dataset=claim.format,
        experiment=name,
        protocol=plan.scheme,
        seed=settings.seed,
        split=plan.description,
        classes=len(scores.classes),
        accuracy=scores.accuracy,
        mean_class_accuracy=scores.mean_class_accuracy,
        macro_f1=scores.macro_f1,
        macro_precision=scores.macro_precision,
        macro_recall=scores.macro_recall,
        macro_specificity=scores.macro_specificity,
        macro_auc=scores.macro_auc,
        false_alarm_rate=scores.false_alarm_rate,
        features=training.detector.features,
        params=training.params,
        cpu_seconds=time.process_time() - start,
        selection_cpu_seconds=training.selection.cpu_seconds if training.selection else 0.0,
        predict_seconds=result.predict_seconds,
        selection=training.selection.costs if training.selection else (),
        tuning=training.tuning.costs if training.tuning else (),
    )
