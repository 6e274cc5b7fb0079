"""`list` and `copy`: what comes with wsnlab."""

import inspect
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path

from wsnlab.classroom.course import as_notebook, shipped_lessons, title
from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.model.methods import METHODS
from wsnlab.detect.optimisers import OPTIMISERS
from wsnlab.output import OutputError, full_disk_in
from wsnlab.sim import ATTACKS, PROTOCOLS, ScenarioError, shipped_scenarios
from wsnlab.sim.defence.rules import RULES
from wsnlab.study.file import shipped_studies


def catalogue() -> dict[str, dict[str, str]]:
    """For each kind of thing that can be named, the names and what each is."""
    return {
        "scenarios": _descriptions(shipped_scenarios()),
        "studies": _descriptions(shipped_studies()),
        "lessons": {name: title(path) for name, path in shipped_lessons().items()},
        "attacks": _summaries(ATTACKS),
        "protocols": _summaries(PROTOCOLS),
        "defences": _summaries(RULES),
        "methods": {name: method.summary for name, method in METHODS.items()},
        "optimisers": _summaries(OPTIMISERS),
        "datasets": {
            name: f"{known.title}, from {known.source}\n{known.terms}\n{known.citation}".strip()
            for name, known in FORMATS.items()
        },
    }


def copy(name: str, folder: str | Path = ".") -> Path:
    """Copy a shipped file into `folder`, and return it. A lesson comes as a notebook too."""
    shipped = shipped_scenarios() | shipped_studies() | shipped_lessons()
    if name not in shipped:
        raise ScenarioError(
            f"Nothing shipped is called {name!r}. Choose from: {', '.join(shipped)}."
        )
    target = Path(folder) / shipped[name].name
    copies = {target: shipped[name].read_text(encoding="utf-8")}
    if target.suffix == ".py":
        copies[target.with_suffix(".ipynb")] = as_notebook(copies[target])
    if taken := [path for path in copies if os.path.lexists(path)]:
        raise OutputError(f"{taken[0]} exists. Move it, or copy to another folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with full_disk_in(target.parent):
            for path, text in copies.items():
                path.write_text(text, encoding="utf-8")
    except BaseException:
        for path in copies:
            path.unlink(missing_ok=True)
        raise
    return target


def _descriptions(files: Mapping[str, Path]) -> dict[str, str]:
    return {
        name: tomllib.loads(path.read_text(encoding="utf-8"))["description"]
        for name, path in files.items()
    }


def _summaries(kinds: Mapping[str, type]) -> dict[str, str]:
    return {
        name: (inspect.getdoc(kind) or "").split("\n")[0].rstrip(".")
        for name, kind in kinds.items()
    }
