"""The functions behind the commands, and the parts that they take and give."""

from wsnlab.catalogue import catalogue, copy
from wsnlab.defending import defend
from wsnlab.detect.classifiers import Classifier
from wsnlab.detect.data.inspection import inspect
from wsnlab.detect.data.reader import read
from wsnlab.detect.detector import Detector
from wsnlab.detect.methods import recipe
from wsnlab.detect.selector import Selector
from wsnlab.detect.space import Range
from wsnlab.detect.tuner import Tuner
from wsnlab.detection import detect
from wsnlab.exporting import export
from wsnlab.prediction import predict
from wsnlab.replay.page import replay
from wsnlab.reproduction import reproduce
from wsnlab.running import run
from wsnlab.scoring import score
from wsnlab.simulation import simulate
from wsnlab.study.running import study
from wsnlab.unknown import unknown

__all__ = [
    "Classifier",
    "Detector",
    "Range",
    "Selector",
    "Tuner",
    "catalogue",
    "copy",
    "defend",
    "detect",
    "export",
    "inspect",
    "predict",
    "read",
    "recipe",
    "replay",
    "reproduce",
    "run",
    "score",
    "simulate",
    "study",
    "unknown",
]
