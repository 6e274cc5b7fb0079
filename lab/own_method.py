"""A method by its name, or from a user's Python file that sets `detector`."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from wsnlab.detect.errors import DataError
from wsnlab.detect.methods import Method, recipe


def method_from(name: str, **changes: Any) -> Method:
    """As `recipe`, but a name that ends in .py is a file to run."""
    if not name.endswith(".py"):
        return recipe(name, **changes)
    path = Path(name)
    if not path.is_file():
        raise DataError(f"{path} does not exist. Give --method a Python file, or a method's name.")
    # A saved model names its classes by this module, so it has the name that `import` would give.
    module = ModuleType(path.stem)
    if sys.modules.setdefault(path.stem, module) is not module:
        raise DataError(f"{path} has the name of another Python module. Rename it.")
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise DataError(f"{path} failed with {error!r}. Mend it.") from error
    if not hasattr(module, "detector"):
        raise DataError(f"{path} must set `detector`, such as detector = MyClassifier().")
    return recipe(module.detector, **changes)
