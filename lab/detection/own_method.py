"""A method by its name, or from a user's Python file that sets `detector`."""

import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.methods import Method, recipe

OWN_FILE = "<your detector>"


def method_from(name: str, **changes: Any) -> Method:
    """As `recipe`, but a name that ends in .py is a file to run."""
    if not name.endswith(".py"):
        return recipe(name, **changes)
    path = Path(name)
    if not path.is_file():
        raise DataError(f"{path} does not exist. Give --method a Python file, or a method's name.")
    # A saved model names its classes by this module, so it has the name that `import` would give.
    if path.stem in sys.modules:
        raise DataError(f"{path} has the name of another Python module. Rename it.")
    return recipe(detector_in(path.read_bytes(), path.stem, name), **changes)


def detector_in(source: str | bytes, module_name: str, file: str) -> Any:
    """Run the text of a user's file as a module, and give its `detector`."""
    # Dataclasses and pickle look their module up.
    sys.modules[module_name] = module = ModuleType(module_name)
    try:
        exec(compile(source, OWN_FILE, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise DataError(f"{file} failed with {described(error)}. Mend it.") from None
    if not hasattr(module, "detector"):
        raise DataError(f"{file} must set `detector`, such as detector = MyClassifier().")
    return module.detector


def described(error: BaseException) -> str:
    """An error in one line, with its place in the user's detector if it arose there."""
    text = " ".join(str(error).split())[:500]
    if not type(error).__module__.startswith("wsnlab."):
        text = f"{type(error).__name__}: {text}"
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == OWN_FILE]
    return f"{text} ({OWN_FILE}, line {lines[-1]})" if lines else text
