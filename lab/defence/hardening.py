"""Train a defence, tune it, search for its worst case, and train again on what was found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from wsnlab.defence.ranges import Neighbourhood, Range, position_of, ranges_of, settings_at
from wsnlab.defence.tactics import Tactics
from wsnlab.defence.teaching import Lessons
from wsnlab.defence.trials import Attacks, Outcome, has_room, reseeded, try_out
from wsnlab.defence.worst_case import Candidate, WorstCase
from wsnlab.output.progress import Progress
from wsnlab.sim import Defence, Scenario

RESPONSES: dict[str, Range] = {
    "rounds": (10, 200),
    "exclude": (False, True),
    "twin_db": (0.3, 0.9),
    "check_links": (False, True),
    "receipt_frames": (2, 30),
    "leave_loss": (0.3, 0.95),
}
NETWORKS = 4  # over which the attacks are spread in tuning
BAN_LIMIT = 0.005  # of honest nodes' rounds. Beyond it, each counts as this much harm:
BAN_PRICE = 3
LEARNED_FROM = 4  # the most harmful kinds of each search join the attacks that are known
LEAST_GAIN = 0.05  # the share by which the worst case must fall for another step
NOT_SEARCHED = "jamming"  # no verdict stops noise, so it would always be the worst case


@dataclass(frozen=True, eq=False)
class Step:
    defence: Defence
    known_harm: float  # the mean over the attacks that it was tuned on
    honest_banned: float
    finalists: list[Candidate]  # of its search, the worst first
    tried: list[Candidate]


@dataclass(frozen=True)
class Hardening:
    scenario: Scenario
    kinds: list[Tactics]
    optimiser: str
    budget: int  # attacks to try in each step. Tuning gets a fifth as many settings.
    jobs: int
    progress: Progress

    def steps(self, defence: Defence | None, most: int) -> Iterator[Step]:
        """Until the worst case stops falling. Without a `defence`, a model is trained."""
        known, lessons, least = self._usual_attacks(), Lessons(self.jobs), np.inf
        searched = [each for each in self.kinds if each.kind.kind != NOT_SEARCHED] or self.kinds
        learns = defence is None
        for number in range(1, most + 1):
            scenario = reseeded(self.scenario, f"hardening {number}", NETWORKS)

            def report(stage: str, done: int, total: int, number: int = number) -> None:
                self.progress(f"Step {number}: {stage.lower()}", done, total)

            if learns or defence is None:
                defence = lessons.teach(scenario, known, defence, report)
            defence, outcomes = self._tuned(scenario, defence, known, report)
            search = WorstCase(scenario, defence, jobs=self.jobs, progress=report)
            search.search(searched, self.optimiser, self.budget)
            finalists = search.finalists()
            worst = finalists[0]
            harm, banned = np.mean([(each.harm, each.honest_banned) for each in outcomes], axis=0)
            yield Step(defence, float(harm), float(banned), finalists, search.tried)
            if worst.outcome.harm > (1 - LEAST_GAIN) * least:
                return
            least = worst.outcome.harm
            found = [worst, *search.best_of_each_kind()[:LEARNED_FROM]]
            known = list(dict.fromkeys([*known, *(each.attacks for each in found)]))

    def _usual_attacks(self) -> list[Attacks]:
        """Each kind as it comes, and again patient, with every attacker lying about others."""
        variants: list[dict[str, Any]] = [{}, {"eagerness": 0.0, "liars": 1.0}]
        return [(each.usual(**keys),) for each in self.kinds for keys in variants]

    def _tuned(
        self, scenario: Scenario, defence: Defence, known: list[Attacks], report: Progress
    ) -> tuple[Defence, list[Outcome]]:
        """The settings near its own with the least mean harm, and few honest nodes banned."""
        known = [attacks for attacks in known if has_room(scenario, attacks)]
        trials = [(attacks, [place % NETWORKS]) for place, attacks in enumerate(known)]
        own = ranges_of(type(defence), Defence)
        ranges = own | {f"response.{name}": span for name, span in RESPONSES.items()}
        if "twin_db" not in scenario.observer.known or "twin_db" in scenario.observer.uncollected:
            del ranges["response.twin_db"]
        tried: list[tuple[float, Defence, list[Outcome]]] = []

        def weigh(defences: list[Defence | None]) -> np.ndarray:
            possible = [each for each in defences if each]
            outcomes = try_out(scenario, possible, trials, self.jobs) if possible else []
            costs = [_cost(each) for each in outcomes]
            tried.extend(zip(costs, possible, outcomes, strict=True))
            report("Tuning", min(len(tried), 2 * half), 2 * half)
            return np.array([costs.pop(0) if each else np.inf for each in defences])

        half = max(self.budget // 10, 1)
        weigh([defence])
        for stage, width in enumerate((0.7, 0.35)):
            best = min(tried, key=lambda each: each[0])[1]
            now = dict(best) | {f"response.{name}": value for name, value in best.response}
            centre, seed = position_of(ranges, now), (scenario.seed, stage)
            box = Neighbourhood(self.optimiser, centre, width, half, seed)
            while not box.optimiser.done:
                asked = [_with(defence, settings_at(ranges, row)) for row in box.ask()]
                box.optimiser.tell(weigh(asked))
        return min(tried, key=lambda each: each[0])[1:]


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
