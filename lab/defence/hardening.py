"""Train a defence, tune it, search for its worst case, and train again on what was found."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import ValidationError

from wsnlab.defence.ranges import Neighbourhood, Range, position_of, ranges_of, settings_at
from wsnlab.defence.tactics import Tactics
from wsnlab.defence.teaching import Lessons
from wsnlab.defence.trials import Attacks, Outcome, has_room, reseeded, try_out
from wsnlab.defence.worst_case import Candidate, WorstCase, candidates
from wsnlab.detect.optimisers import Optimiser
from wsnlab.output.progress import Progress
from wsnlab.sim import Defence, Scenario

RESPONSES: dict[str, Range] = {
    "rounds": (10, 200),
    "twin_db": (0.3, 0.9),
    "receipt_frames": (2, 30),
    "leave_loss": (0.1, 0.95),
}
NETWORKS = 4  # over which the attacks are spread in tuning
BAN_LIMIT = 0.005  # of honest nodes' rounds. Beyond it, each counts as this much harm:
BAN_PRICE = 3
AT_RANDOM = 3  # attacks of each kind that training adds in each step
PATIENT = 5  # and runs in which attackers wait for their turn as head
LEARNED_FROM = 3  # the most harmful kinds of each search join the attacks that are known
LEAST_GAIN = 0.03  # the share by which harm must fall for another step
NOT_SEARCHED = "jamming"  # no verdict stops noise, so it would always be the worst case


@dataclass(frozen=True, eq=False)
class Step:
    defence: Defence
    tried: list[Candidate]  # by its search
    # The most harmful attacks of every step's search against this defence, the worst first.
    # So a step gains nothing by a search that happened to miss its weakness.
    faced: list[Candidate]

    @property
    def worst_harm(self) -> float:
        return self.faced[0].outcome.harm

    @property
    def mean_harm(self) -> float:
        return fmean(each.outcome.harm for each in self.faced)

    @property
    def harm(self) -> float:
        """By which steps are ranked. The mean tells apart those that share their worst case."""
        return self.worst_harm + self.mean_harm


@dataclass(frozen=True)
class Hardening:
    scenario: Scenario
    kinds: list[Tactics]
    optimiser: type[Optimiser]
    budget: int  # attacks to try in each step. Tuning gets an eighth as many settings.
    jobs: int
    progress: Progress

    def steps(self, defence: Defence | None, most: int) -> list[Step]:
        """Until the worst case stops falling. Without a `defence`, a model is trained."""
        usual, found, done = self._usual_attacks(), list[Attacks](), list[Step]()
        lessons, learns = Lessons(self.jobs), defence is None
        for number in range(1, most + 1):
            scenario = reseeded(self.scenario, f"hardening {number}", NETWORKS)

            def report(stage: str, done: int, total: int, number: int = number) -> None:
                self.progress(f"Step {number}: {stage.lower()}", done, total)

            if learns or defence is None:
                taught = [*usual, *2 * found, *self._varied_attacks(scenario, not done)]
                defence = lessons.teach(scenario, taught, defence, report)
            defence = self._tuned(scenario, defence, usual + found, report)
            search = WorstCase(scenario, defence, jobs=self.jobs, progress=report)
            search.search(searched_among(self.kinds), self.optimiser, self.budget)
            worst = search.best_of_each_kind()
            worst = worst[:1] + [each for each in worst[1:] if len(each.attacks) == 1]
            new = [each.attacks for each in worst[:LEARNED_FROM] if each.attacks not in found]
            done = [self._facing(step, new) for step in done]
            found += new
            done.append(self._facing(Step(defence, search.tried, []), found))
            if done[-1].harm > (1 - LEAST_GAIN) * min((s.harm for s in done[:-1]), default=np.inf):
                break
        return done

    def _facing(self, step: Step, attacks: list[Attacks]) -> Step:
        """All steps are compared in the same runs."""
        scenario = reseeded(self.scenario, "comparing steps", NETWORKS)
        faced = step.faced + candidates(scenario, step.defence, attacks, self.jobs)
        return replace(step, faced=sorted(faced, key=lambda each: -each.outcome.harm))

    def _varied_attacks(self, scenario: Scenario, first: bool) -> list[Attacks]:
        """Some of each kind at random, or in the first step its extremes.

        Patient attackers leave few records, so there are more of them.
        """
        rng, attacks = np.random.default_rng(scenario.seed), []
        for each in self.kinds:
            positions = rng.random((AT_RANDOM, len(each.ranges)))
            attacks += [each.at(position) for position in (each.extremes() if first else positions)]
            attacks += [each.usual(eagerness=0.0)] * PATIENT * each.kind.as_head
        return [(attack,) for attack in attacks if attack]

    def _usual_attacks(self) -> list[Attacks]:
        """Each kind as it comes, and again patient, with every attacker lying about others."""
        variants: list[dict[str, Any]] = [{}, {"eagerness": 0.0, "liars": 1.0}]
        attacks = [each.usual(**keys) for each in self.kinds for keys in variants]
        # Noise makes honest nodes look guilty, so a defence must learn of some that gets through.
        jammers = (each for each in self.kinds if each.kind.kind == NOT_SEARCHED)
        attacks += [
            each.usual(follows=1.0, mode=mode) for each in jammers for mode in each.own["mode"]
        ]
        return [(attack,) for attack in attacks]

    def _tuned(
        self, scenario: Scenario, defence: Defence, known: list[Attacks], report: Progress
    ) -> Defence:
        """The settings near its own with the least mean harm, and few honest nodes banned."""
        known = [attacks for attacks in known if has_room(scenario, attacks)]
        trials = [(attacks, [place % NETWORKS]) for place, attacks in enumerate(known)]
        own = ranges_of(type(defence), Defence)
        ranges = own | {f"response.{name}": span for name, span in RESPONSES.items()}
        if "twin_db" not in scenario.collection.collected:
            del ranges["response.twin_db"]
        tried: list[tuple[float, Defence]] = []

        def weigh(defences: list[Defence | None]) -> np.ndarray:
            possible = [each for each in defences if each]
            outcomes = try_out(scenario, possible, trials, self.jobs) if possible else []
            costs = [_cost(each) for each in outcomes]
            tried.extend(zip(costs, possible, strict=True))
            report("Tuning", min(len(tried), 2 * half), 2 * half)
            return np.array([costs.pop(0) if each else np.inf for each in defences])

        half = max(self.budget // 16, 1)
        weigh([defence])
        for stage, width in enumerate((0.7, 0.35)):
            best = min(tried, key=lambda each: each[0])[1]
            now = dict(best) | {f"response.{name}": value for name, value in best.response}
            centre, seed = position_of(ranges, now), (scenario.seed, stage)
            box = Neighbourhood(self.optimiser, centre, width, half, seed)
            while not box.optimiser.done:
                asked = [_with(defence, settings_at(ranges, row)) for row in box.ask()]
                box.optimiser.tell(weigh(asked))
        return min(tried, key=lambda each: each[0])[1]


def searched_among(kinds: list[Tactics]) -> list[Tactics]:
    return [each for each in kinds if each.kind.kind != NOT_SEARCHED] or kinds


def _cost(outcomes: list[Outcome]) -> float:
    harms, banned = np.array([(each.harm, each.honest_banned) for each in outcomes]).T
    return float(np.mean(harms + BAN_PRICE * np.maximum(banned - BAN_LIMIT, 0)))


def _with(defence: Defence, settings: dict[str, Any]) -> Defence | None:
    """None if its own checks refuse these settings."""
    keys, response = dict(defence), dict(defence.response)
    for name, value in settings.items():
        (response if name.startswith("response.") else keys)[name.removeprefix("response.")] = value
    try:
        return type(defence).model_validate(keys | {"response": response})
    except ValidationError:
        return None
