"""What one run of an experiment came to, and the verdict on its runs together."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import Any

from wsnlab.detect.data.formats import ATTACK
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.methods import Method
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.papers import CLAIMS, Claim
from wsnlab.detect.splitting.plans import Plan

MOST_ERRORS = 1.5  # times the published error, in accuracy and in F1
LIKE_SHARES = 0.05  # by so much may the share of attacks differ from that of the paper's test rows
BETTER, REPRODUCED, FALLS_SHORT = "better", "reproduced", "falls short"
NOT_COMPARABLE = "not comparable"


@dataclass(frozen=True)
class Experiment:
    name: str
    published_accuracy: float | None = None
    published_f1: float | None = None
    rival_selector: str | None = None  # the optimiser, in a table that compares them
    rival_tuner: str | None = None


@dataclass(frozen=True)
class Trial:
    """One row of results.csv, and the costs that its searches met."""

    method: str
    dataset: str
    experiment: str
    protocol: str  # the split scheme, under its name in the files
    effort: str
    seed: int
    split: str
    classes: int
    attack_share: float | None  # of the test rows
    accuracy: float
    mean_class_accuracy: float
    macro_f1: float
    attack_f1: float | None  # with two classes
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
    published_accuracy: float | None
    published_f1: float | None
    rival_selector: str | None
    rival_tuner: str | None


@dataclass(frozen=True)
class Line:
    """One experiment: means over its seeds, with their standard deviations."""

    method: str
    dataset: str
    experiment: str
    protocol: str  # the split scheme, under its name in the files
    accuracy: float  # under paper, as that paper defines it
    accuracy_deviation: float | None
    f1: float  # likewise
    f1_deviation: float | None
    macro_f1: float
    macro_f1_deviation: float | None
    features: float
    cpu_seconds: float
    seeds: int
    published_accuracy: float | None
    published_f1: float | None
    error_ratio: float | None  # our error over the published one
    f1_error_ratio: float | None
    verdict: str | None


def run(claim: Claim, what: Experiment, plan: Plan, method: Method, settings: Settings) -> Trial:
    start = time.process_time()
    result = evaluate(plan, method, settings)
    training, scores = result.trainings[0], result.scores
    normal, attack = (scores.classes.get(str(name)) for name in (plan.data.normal, ATTACK))
    searches = [trace for trace in (training.selection, training.tuning) if trace]
    earlier = sum(trace.earlier_cpu_seconds for trace in searches)
    return Trial(
        method=claim.method,
        dataset=claim.format,
        experiment=what.name,
        protocol=plan.scheme,
        effort=settings.effort,
        seed=settings.seed,
        split=plan.description,
        classes=len(scores.classes),
        attack_share=1 - normal.support / scores.rows if normal else None,
        accuracy=scores.accuracy,
        mean_class_accuracy=scores.mean_class_accuracy,
        macro_f1=scores.macro_f1,
        attack_f1=attack.f1 if attack else None,
        macro_precision=scores.macro_precision,
        macro_recall=scores.macro_recall,
        macro_specificity=scores.macro_specificity,
        macro_auc=scores.macro_auc,
        false_alarm_rate=scores.false_alarm_rate,
        features=training.detector.features,
        params=training.params,
        cpu_seconds=time.process_time() - start + earlier,
        selection_cpu_seconds=training.selection.cpu_seconds if training.selection else 0.0,
        predict_seconds=result.predict_seconds,
        selection=training.selection.costs if training.selection else (),
        tuning=training.tuning.costs if training.tuning else (),
        published_accuracy=what.published_accuracy,
        published_f1=what.published_f1,
        rival_selector=what.rival_selector,
        rival_tuner=what.rival_tuner,
    )


def summarise(trials: Sequence[Trial], partial: Collection[str] = ()) -> list[Line]:
    """`partial` names the datasets that were used only in part, on which there is no verdict."""
    claims = {(claim.method, claim.format): claim for claim in CLAIMS}
    repeats: dict[tuple[str, str, str, str], list[Trial]] = defaultdict(list)
    for one in trials:
        repeats[one.method, one.dataset, one.experiment, one.protocol].append(one)
    lines = []
    for key, runs in repeats.items():
        claim, as_published, first = claims[key[:2]], key[3] == "paper", runs[0]
        names = (claim.metric, claim.f1_metric) if as_published else ("accuracy", "macro_f1")
        accuracy, f1 = (_spread([getattr(one, name) or 0 for one in runs]) for name in names)
        ratios: tuple[float | None, float | None] = (None, None)
        verdict = None
        if as_published and first.published_accuracy is not None:
            ratios = (
                _ratio(accuracy[0], first.published_accuracy),
                _ratio(f1[0], first.published_f1),
            )
            verdict = _verdict(max(ratio or 0 for ratio in ratios))
            if claim.format in partial or other_classes(claim, first):
                verdict = NOT_COMPARABLE
        lines.append(
            Line(
                *key,
                *accuracy,
                *f1,
                *_spread([one.macro_f1 for one in runs]),
                mean(len(one.features) for one in runs),
                mean(one.cpu_seconds for one in runs),
                len(runs),
                first.published_accuracy,
                first.published_f1,
                *ratios,
                verdict,
            )
        )
    return lines


def other_classes(claim: Claim, trial: Trial) -> str | None:
    """Why the test rows are unlike the paper's, if its confusion matrix shows that they are."""
    ours, theirs = trial.attack_share, claim.attack_share
    if ours is None or theirs is None or abs(ours - theirs) <= LIKE_SHARES:
        return None
    return (
        f"Attacks are {ours:.2%} of these test rows and {theirs:.0%} of the paper's, "
        "so the figures cannot be compared."
    )


def _verdict(worse_ratio: float) -> str:
    if worse_ratio > MOST_ERRORS:
        return FALLS_SHORT
    return BETTER if worse_ratio < 1 / MOST_ERRORS else REPRODUCED


def _ratio(ours: float, published: float | None) -> float | None:
    return None if published is None else (1 - ours) / (1 - published)


def _spread(values: list[float]) -> tuple[float, float | None]:
    return mean(values), stdev(values) if len(values) > 1 else None
