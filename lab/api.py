"""The functions behind the commands, and the parts that they take and give.

Each is imported when it is first used, so that `simulate` does not wait for CatBoost.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wsnlab.commands.shipped import catalogue as catalogue
    from wsnlab.commands.shipped import copy as copy
    from wsnlab.comparison.optimisers import optimisers as optimisers
    from wsnlab.defence.defend import defend as defend
    from wsnlab.defence.evade import evade as evade
    from wsnlab.defence.harden import harden as harden
    from wsnlab.detect.classifiers import Classifier as Classifier
    from wsnlab.detect.context import Context as Context
    from wsnlab.detect.data.dataset import Dataset as Dataset
    from wsnlab.detect.data.inspection import inspect as inspect
    from wsnlab.detect.data.reader import read as read
    from wsnlab.detect.model.detector import Detector as Detector
    from wsnlab.detect.optimisers import Optimiser as Optimiser
    from wsnlab.detect.optimisers.adapters import from_mealpy as from_mealpy
    from wsnlab.detect.optimisers.adapters import from_optuna as from_optuna
    from wsnlab.detect.recipe import Recipe as Recipe
    from wsnlab.detect.recipe import recipe as recipe
    from wsnlab.detect.selector import Selector as Selector
    from wsnlab.detect.space import Range as Range
    from wsnlab.detect.tuner import Tuner as Tuner
    from wsnlab.detection.detect import detect as detect
    from wsnlab.detection.exporting import export as export
    from wsnlab.detection.prediction import predict as predict
    from wsnlab.detection.running import run as run
    from wsnlab.detection.scoring import score as score
    from wsnlab.detection.unknown import unknown as unknown
    from wsnlab.replay.page import replay as replay
    from wsnlab.report.result import Result as Result
    from wsnlab.reproduction.reproduce import reproduce as reproduce
    from wsnlab.simulation import simulate as simulate
    from wsnlab.study.running import study as study

_HOMES = {
    "Classifier": "wsnlab.detect.classifiers",
    "Context": "wsnlab.detect.context",
    "Dataset": "wsnlab.detect.data.dataset",
    "Detector": "wsnlab.detect.model.detector",
    "Optimiser": "wsnlab.detect.optimisers",
    "Range": "wsnlab.detect.space",
    "Recipe": "wsnlab.detect.recipe",
    "Result": "wsnlab.report.result",
    "Selector": "wsnlab.detect.selector",
    "Tuner": "wsnlab.detect.tuner",
    "catalogue": "wsnlab.commands.shipped",
    "copy": "wsnlab.commands.shipped",
    "defend": "wsnlab.defence.defend",
    "detect": "wsnlab.detection.detect",
    "evade": "wsnlab.defence.evade",
    "export": "wsnlab.detection.exporting",
    "from_mealpy": "wsnlab.detect.optimisers.adapters",
    "from_optuna": "wsnlab.detect.optimisers.adapters",
    "harden": "wsnlab.defence.harden",
    "inspect": "wsnlab.detect.data.inspection",
    "optimisers": "wsnlab.comparison.optimisers",
    "predict": "wsnlab.detection.prediction",
    "read": "wsnlab.detect.data.reader",
    "recipe": "wsnlab.detect.recipe",
    "replay": "wsnlab.replay.page",
    "reproduce": "wsnlab.reproduction.reproduce",
    "run": "wsnlab.detection.running",
    "score": "wsnlab.detection.scoring",
    "simulate": "wsnlab.simulation",
    "study": "wsnlab.study.running",
    "unknown": "wsnlab.detection.unknown",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
