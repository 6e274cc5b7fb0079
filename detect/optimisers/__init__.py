"""Optimisers over the unit cube. They know nothing of data: any can select, and any can tune."""

from wsnlab.detect.optimisers.base import Optimiser
from wsnlab.detect.optimisers.genetic import Genetic
from wsnlab.detect.optimisers.gswo import GSWO
from wsnlab.detect.optimisers.random_search import RandomSearch
from wsnlab.detect.optimisers.whale import Whale

__all__ = ["OPTIMISERS", "Optimiser"]

OPTIMISERS: dict[str, type[Optimiser]] = {
    "gswo": GSWO,
    "whale": Whale,
    "genetic": Genetic,
    "random": RandomSearch,
}
