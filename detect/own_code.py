"""Run a user's Python file, and describe what goes wrong in it."""

import re
import sys
import traceback
from types import ModuleType
from typing import Any

from wsnlab.detect.errors import DataError

OWN_FILE = re.compile(r"<your \w+>")


def defined_in(source: str | bytes, name: str, example: str, module_name: str, file: str) -> Any:
    """Run the text of `file` as a module, and give its variable `name`."""
    # Dataclasses and pickle look their module up.
    sys.modules[module_name] = module = ModuleType(module_name)
    try:
        exec(compile(source, f"<your {name}>", "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise DataError(f"{file} failed with {described(error)}. Mend it.") from None
    if not hasattr(module, name):
        raise DataError(f"{file} must set `{name}`, such as {name} = {example}.")
    return getattr(module, name)


def described(error: BaseException) -> str:
    """An error in one line, with its place in the user's file if it arose there."""
    text = " ".join(str(error).split())[:500]
    if not type(error).__module__.startswith("wsnlab."):
        text = f"{type(error).__name__}: {text}"
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    own = [frame for frame in frames if OWN_FILE.fullmatch(frame.filename)]
    return f"{text} ({own[-1].filename}, line {own[-1].lineno})" if own else text
