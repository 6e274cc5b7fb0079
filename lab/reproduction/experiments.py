"""The experiments that `reproduce` runs for one published result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wsnlab.detect.data.discovery import Copy
from wsnlab.detect.errors import DataError
from wsnlab.detect.model.methods import METHODS, TABLE_6, Method, recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.notes import note
from wsnlab.detect.search.effort import EFFORTS
from wsnlab.detect.splitting.papers import Claim
from wsnlab.detect.splitting.plans import Plan
from wsnlab.detection.planning import read_plans
from wsnlab.reproduction.tables import Row, rows_of
from wsnlab.reproduction.trials import Experiment, Trial, run

OWN, LITERAL = "its own search", "literal search"


@dataclass(frozen=True)
class Bench:
    """One published result, a copy of its dataset, and one seed."""

    claim: Claim
    copy: Copy
    settings: Settings
    rows: int | None = None  # the most to train on

    @property
    def method(self) -> Method:
        return METHODS[self.claim.method]

    def experiments(self, extras: bool, comparisons: bool) -> Iterator[Trial]:
        """The method under both schemes, and then what explains or rivals its figure."""
        strict, paper = self._plans()
        if self.settings.literal:
            yield from self._to_the_letter(paper, extras)
            return
        own = self._run(self._named(OWN), paper, self.method)
        yield own
        yield self._run(self._named(OWN), strict, self.method)
        if extras:
            yield from self._variants(paper)
        if extras and comparisons:
            yield from self._comparisons(paper, own)

    def _to_the_letter(self, paper: Plan, extras: bool) -> Iterator[Trial]:
        """Beside it, our fast search on the same rows: with the paper's fitness, and with ours."""
        yield self._run(self._named(LITERAL), paper, self.method)
        fast = replace(self, settings=replace(self.settings.quiet(), effort="normal"))
        yield fast._run(self._named(OWN), paper, self.method)
        if extras:
            yield from fast._printed_fitness(paper)

    def _variants(self, paper: Plan) -> Iterator[Trial]:
        claim, method = self.claim, self.method
        if claim.method == "fa-ml":  # it says two classes, but its figures need more
            for plan in self._plans(binary=False)[::-1]:
                yield self._run(self._named("five classes"), plan, method)
        if (claim.features or claim.params) and set(claim.features) <= set(paper.data.features):
            parts = ["subset"] * bool(claim.features) + ["parameters"] * bool(claim.params)
            what = self._named(f"published {' and '.join(parts)}")
            yield self._run(what, _with(paper, claim.features), method.fixed(claim.params))
        yield from self._printed_fitness(paper)
        if claim.method == "ws-awre" and "difficulty" in paper.data.table:
            plan = self._plans(keep=["difficulty"])[1]
            yield self._run(self._named("with difficulty"), plan, method)
        for share, accuracy, f1 in claim.other_splits:
            what = Experiment(f"split {100 - 100 * share:.0f}:{100 * share:.0f}", accuracy, f1)
            yield self._run(what, self._plans(test_share=share)[1], method)

    def _printed_fitness(self, paper: Plan) -> Iterator[Trial]:
        if self.method.selector and self.method.selector.printed.size_weight:
            printed = recipe(self.method, printed_fitness=True)
            yield self._run(self._named("fitness as printed"), paper, printed)

    def _comparisons(self, paper: Plan, own: Trial) -> Iterator[Trial]:
        for row in rows_of(self.claim):
            if not row.not_run:
                try:
                    yield self._comparison(row, paper, own)
                except DataError as error:  # such as a library that is not installed
                    note(f"Skipped {row.title}, of {self.claim.method}: {error}")

    def _comparison(self, row: Row, paper: Plan, own: Trial) -> Trial:
        """Rival tuners and folds take the features that the method's own search chose."""
        accuracy, f1 = (figure and figure / 100 for figure in (row.accuracy, row.f1))
        what = Experiment(row.title, accuracy, f1)
        if row.folds > 1:
            plan = _with(self._plans(folds=row.folds)[1], own.features)
            return self._run(what, plan, self.method.fixed(own.params))
        if row.tuner != "none":
            # A budget that is given is spent in full, so no tuner stops early.
            budget = EFFORTS[self.settings.effort].tuning.budget
            method = recipe(self.method, selector="none", tuner=row.tuner, budget=budget)
            what = replace(what, rival_tuner=row.tuner)
            trial = self._run(what, _with(paper, own.features), method)
            return replace(trial, cpu_seconds=trial.cpu_seconds + own.selection_cpu_seconds)
        if row.classifier:
            method = recipe(row.classifier, selector=row.selector)
        else:
            method = recipe(self.method, selector=row.selector, tuner="none")
        if self.claim.method == "gswo-catboost":
            method = replace(method, classifier=method.classifier.having(TABLE_6))
            what = replace(what, rival_selector=row.selector if method.selector else None)
        return self._run(what, paper, method)

    def _named(self, name: str) -> Experiment:
        return Experiment(name, self.claim.accuracy, self.claim.f1)

    def _plans(
        self, folds: int = 1, test_share: float | None = None, **reading: Any
    ) -> tuple[Plan, Plan]:
        paths, test, seed = self.copy.paths, self.copy.test, self.settings.seed
        if folds > 1 and test:  # the paper merges the files, and a strict plan cannot have both
            paths, test = (*paths, *test), ()
        strict, paper = read_plans(
            paths, test, self.method, "paper", folds, seed, reading, test_share, self.rows
        )
        assert paper is not None
        return strict, paper

    def _run(self, what: Experiment, plan: Plan, method: Method) -> Trial:
        return run(self.claim, what, plan, method, self.settings)


def _with(plan: Plan, features: Sequence[str]) -> Plan:
    """With only these features, or with all if none are named."""
    data = replace(plan.data, features=tuple(features or plan.data.features))
    return replace(plan, data=data)
