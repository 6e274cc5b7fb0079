"""Which libraries a method or a model uses, and their versions."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

ALWAYS = ("wsnlab", "numpy", "pandas", "scipy", "simpy", "sklearn", "catboost")
SHOWN_AS = {"sklearn": "scikit-learn"}


def versions_of(modules: Iterable[str]) -> dict[str, str]:
    """The version of each module's library. Python's own modules and loose files have none."""
    tops = dict.fromkeys(name.partition(".")[0] for name in modules)
    found = {SHOWN_AS.get(top, top): top for top in tops if top not in sys.stdlib_module_names}
    return {name: version for name, top in found.items() if (version := _version(name, top))}


def modules_in(model: Any) -> list[str]:
    """The top-level modules that the objects in an estimator come from, fitted or not."""
    from wsnlab.detect.model.parts import contents

    kinds = {type(part) for part in contents(model)}
    return sorted({base.__module__.partition(".")[0] for kind in kinds for base in kind.__mro__})


def _version(name: str, module: str) -> str | None:
    from importlib import metadata  # slow to load, and --help needs none of it

    with suppress(metadata.PackageNotFoundError):
        return metadata.version(name)
    # A library may be installed under another name, as xgboost is under xgboost-cpu.
    return ", ".join(sorted(set(map(metadata.version, _installed().get(module, ()))))) or None


@cache
def _installed() -> Mapping[str, list[str]]:
    from importlib.metadata import packages_distributions

    return packages_distributions()
