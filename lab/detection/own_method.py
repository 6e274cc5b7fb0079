"""A method by its name, or from a user's Python file that sets `detector`."""

import inspect
import sys
from pathlib import Path
from typing import Any

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.methods import Method, recipe
from wsnlab.detect.own_code import defined_in

PARTS = tuple(inspect.signature(recipe).parameters)[1:]  # the keywords that change a method
_loaded: set[str] = set()


def method_from(name: Any, **changes: Any) -> Method:
    """As `recipe`, but a name that ends in .py is a file to run."""
    if not isinstance(name, str | Path) or not str(name).endswith(".py"):
        return recipe(name, **changes)
    path = Path(name)
    if not path.is_file():
        raise DataError(f"{path} does not exist. Give --method a Python file, or a method's name.")
    # A saved model names its classes by this module, so it has the name that `import` would give.
    if path.stem in sys.modules.keys() - _loaded:  # a notebook may run one file many times
        raise DataError(f"{path} has the name of another Python module. Rename it.")
    _loaded.add(path.stem)
    return recipe(detector_in(path.read_bytes(), path.stem, str(name)), **changes)


def detector_in(source: str | bytes, module_name: str, file: str) -> Any:
    """Run the text of a user's file as a module, and give its `detector`."""
    return defined_in(source, "detector", "MyClassifier()", module_name, file)
