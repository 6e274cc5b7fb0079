"""The functions behind the commands, and the parts that they take and give.

Each is imported when it is first used, so that `simulate` does not wait for CatBoost.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wsnlab.catalogue import catalogue as catalogue
    from wsnlab.catalogue import copy as copy
    from wsnlab.defending import defend as defend
    from wsnlab.detect.classifiers import Classifier as Classifier
    from wsnlab.detect.data.inspection import inspect as inspect
    from wsnlab.detect.data.reader import read as read
    from wsnlab.detect.detector import Detector as Detector
    from wsnlab.detect.methods import recipe as recipe
    from wsnlab.detect.selector import Selector as Selector
    from wsnlab.detect.space import Range as Range
    from wsnlab.detect.tuner import Tuner as Tuner
    from wsnlab.detection import detect as detect
    from wsnlab.exporting import export as export
    from wsnlab.prediction import predict as predict
    from wsnlab.replay.page import replay as replay
    from wsnlab.reproduction import reproduce as reproduce
    from wsnlab.running import run as run
    from wsnlab.scoring import score as score
    from wsnlab.simulation import simulate as simulate
    from wsnlab.study.running import study as study
    from wsnlab.unknown import unknown as unknown

_HOMES = {
    "Classifier": "wsnlab.detect.classifiers",
    "Detector": "wsnlab.detect.detector",
    "Range": "wsnlab.detect.space",
    "Selector": "wsnlab.detect.selector",
    "Tuner": "wsnlab.detect.tuner",
    "catalogue": "wsnlab.catalogue",
    "copy": "wsnlab.catalogue",
    "defend": "wsnlab.defending",
    "detect": "wsnlab.detection",
    "export": "wsnlab.exporting",
    "inspect": "wsnlab.detect.data.inspection",
    "predict": "wsnlab.prediction",
    "read": "wsnlab.detect.data.reader",
    "recipe": "wsnlab.detect.methods",
    "replay": "wsnlab.replay.page",
    "reproduce": "wsnlab.reproduction",
    "run": "wsnlab.running",
    "score": "wsnlab.scoring",
    "simulate": "wsnlab.simulation",
    "study": "wsnlab.study.running",
    "unknown": "wsnlab.unknown",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
