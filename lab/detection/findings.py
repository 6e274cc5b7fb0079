"""All that `detect` found, and its form in metrics.json."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from wsnlab.detect.data.files import without_folders
from wsnlab.detect.data.leaks import Strong
from wsnlab.detect.evaluation.diagnostics import CurvePoint, Estimate
from wsnlab.detect.evaluation.folds import Evaluation
from wsnlab.detect.evaluation.front import Front
from wsnlab.detect.evaluation.scores import Scores
from wsnlab.detect.model.training import Training
from wsnlab.output import versions

if TYPE_CHECKING:  # it loads the simulator
    from wsnlab.detection.saving import Saving


@dataclass(frozen=True)
class Findings:
    evaluation: Evaluation
    final: Training  # of the model that is saved
    training: Estimate
    importance: dict[str, float]
    strong: list[Strong]  # features that nearly give the label alone
    without_strong: Scores | None  # None if there are none, or no others
    strict: Evaluation | None = None  # beside an evaluation under the paper scheme
    curve: list[CurvePoint] | None = None
    front: Front | None = None
    saving: "Saving | None" = None
    front_notes: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        plan = self.evaluation.plan
        notes = dict.fromkeys([*plan.data.notes, *plan.test.notes, *self.evaluation.notes])
        notes |= dict.fromkeys(self.front_notes)
        beside = [*self.strict.plan.test.notes, *self.strict.notes] if self.strict else []
        if self.strong:
            found, without = " ".join(map(str, self.strong)), self.without_strong
            rest = f"Without those, macro-F1 is {without.macro_f1:.4f}." if without else ""
            notes[f"{found} {rest}".strip()] = None
        return [*notes, *(f"Under strict: {note}" for note in beside if note not in notes)]

    @property
    def inputs(self) -> dict[str, str]:
        """The checksum of each file that a figure came from."""
        plan = self.evaluation.plan
        beside = self.strict.plan.test.checksums if self.strict else {}
        return without_folders(plan.data.checksums | plan.test.checksums | beside)

    def summary(self) -> dict[str, Any]:
        result = self.evaluation
        return {
            "method": result.method.name,
            **_scored(result),
            "strict": self.strict and _scored(self.strict),
            "strong": {
                name: score for each in self.strong for name, score in each.accuracy.items()
            },
            "without_strong": self.without_strong and asdict(self.without_strong),
            "training": asdict(self.training),
            "features": self.final.detector.chosen,
            "params": self.final.params,
            "importance": self.importance,
            "excluded": self.final.excluded,
            "learning_curve": self.curve and [asdict(point) for point in self.curve],
            "front": self.front and self._front(self.front),
            "folds": [_fold(training) for training in result.trainings],
            "timings": {
                "search_seconds": sum(t.seconds - t.fit_seconds for t in result.trainings),
                "fit_seconds": sum(t.fit_seconds for t in result.trainings),
                "predict_seconds": result.predict_seconds,
            },
            "notes": self.notes,
            "effort": result.settings.effort,
            "seed": result.settings.seed,
            "inputs": self.inputs,
            "versions": versions([*result.method.modules, *self.final.detector.modules]),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """The main parts of the summary."""
        scores = self.evaluation.scores
        names = pd.Index(scores.classes, name="class")
        return {
            "classes": pd.DataFrame(map(asdict, scores.classes.values()), names),
            "confusion": pd.DataFrame(scores.confusion, names, names.rename("predicted")),
            "importance": pd.DataFrame(self.importance.items(), columns=["feature", "fall"]),
        }

    def _front(self, front: Front) -> dict[str, Any]:
        again = self.saving and asdict(self.saving)
        return asdict(front) | {"chosen": asdict(front.chosen), "simulated_again": again}


def _scored(result: Evaluation) -> dict[str, Any]:
    plan = result.plan
    return {
        "protocol": plan.scheme,
        "split": {
            "description": plan.description,
            "folds": len(plan.folds),
            "train_rows": [len(rows) for rows, _ in plan.folds],
            "test_rows": [len(held) for _, held in plan.folds],
        },
        **asdict(result.scores),
        "among_heads": result.head_scores and asdict(result.head_scores),
        "by_node": result.node_scores and asdict(result.node_scores),
    }


def _fold(training: Training) -> dict[str, Any]:
    return {
        "features": training.detector.chosen,
        "params": training.params,
        "fitted_rows": training.fitted_rows,
        "selection": training.selection and asdict(training.selection),
        "tuning": training.tuning and asdict(training.tuning),
    }
