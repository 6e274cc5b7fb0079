"""Attacks never seen before: what is caught by detectors that were not shown them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wsnlab.detect.data.formats import ATTACK, NORMAL
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import evaluate, fitted_to
from wsnlab.detect.evaluation.scores import Scores, score
from wsnlab.detect.evaluation.verdicts import class_order
from wsnlab.detect.model.methods import Method, recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.notes import note
from wsnlab.detect.splitting.plans import Plan

EVERY_HEAD = "flag every head"


@dataclass(frozen=True)
class Catch:
    """One detector on the test rows. It was trained on no row of the attacks in `caught`."""

    detector: str
    left_out: str | None  # None: it saw no attack at all
    caught: dict[str, float]  # the share of each such attack's rows that it flagged
    rows: dict[str, int]  # how many test rows each has
    scores: Scores  # on those rows and the normal ones, as two classes
    head_scores: Scores | None


def catches(
    plan: Plan, method: Method | None, false_alarms: float, settings: Settings
) -> Iterator[Catch]:
    """The normal-only detectors, the rule for heads, and `method` without each attack in turn."""
    plain = recipe("normal-only", false_alarms=false_alarms)
    held = np.sort(np.concatenate([held for _, held in plan.folds]))
    is_attack = fitted_to(plan, plain).test.known_labels[held] == ATTACK
    labels, groups = plan.test.known_labels[held], plan.test_groups[held]
    heads = None if plan.test.head is None else plan.test.head[held]
    attacks = class_order(labels[is_attack], None)
    if not attacks:
        raise DataError("The test rows hold no attack, so there is nothing to catch.")
    for name in class_order(plan.data.known_labels, None):
        if name not in (*attacks, plan.data.normal):
            note(f"{name} has no test row, so it is left out.")

    def catch(name: str, flagged: np.ndarray, left_out: str | int | None = None) -> Catch:
        unseen = attacks if left_out is None else [left_out]
        rows = np.ones(len(held), bool) if left_out is None else ~is_attack | (labels == left_out)

        def scored(among: np.ndarray) -> Scores:
            truth, called = is_attack[among] * 1, flagged[among] * 1
            return score(truth, called, [NORMAL, ATTACK], normal=NORMAL, groups=groups[among])

        return Catch(
            name,
            None if left_out is None else str(left_out),
            {str(attack): float(flagged[labels == attack].mean()) for attack in unseen},
            {str(attack): int(np.count_nonzero(labels == attack)) for attack in unseen},
            scored(rows),
            scored(rows & heads) if heads is not None and (rows & heads).any() else None,
        )

    def flags(plan: Plan, method: Method, stage: str) -> np.ndarray:
        result = evaluate(plan, method, settings.within(f"{stage}: "))
        if method.normal_only:  # the others' notes are of the attack that they were denied
            note(*result.notes)
        verdicts = result.verdicts
        return verdicts.predicted != verdicts.classes.index(verdicts.normal)

    remembering = recipe(plain, history=True)
    try:
        with_history = fitted_to(plan, remembering)
    except DataError as error:
        note(f"The normal-only detector ran without history. {error}")
    else:
        yield catch("normal-only with history", flags(with_history, remembering, "History"))
    yield catch("normal-only", flags(plan, plain, "Normal only"))
    if heads is not None:
        yield catch(EVERY_HEAD, heads)
    if method is None:
        return
    plan, known = fitted_to(plan, method), plan.data.known_labels
    for attack in attacks:
        folds = tuple((rows[known[rows] != attack], test) for rows, test in plan.folds)
        if any(len(set(known[rows])) < 2 for rows, _ in folds):
            note(f"Without {attack}, {method.name} has no attack to learn from.")
            continue
        flagged = flags(replace(plan, folds=folds), method, f"Without {attack}")
        yield catch(method.name, flagged, attack)
