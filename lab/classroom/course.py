"""The shipped lessons: scripts in cells, which copy as notebooks too."""

import json
import re
from pathlib import Path

FOLDER = Path(__file__).parent / "lessons"
_CELL = re.compile(r"^# %%(.*)\n", re.MULTILINE)


def shipped_lessons() -> dict[str, Path]:
    """The lessons and the teacher's notes, by name."""
    return {path.stem: path for path in sorted([*FOLDER.glob("*.py"), *FOLDER.glob("*.md")])}


def title(path: Path) -> str:
    """The first heading."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return next(line for line in lines if not line.startswith("# %%")).lstrip("# ")


def as_notebook(script: str) -> str:
    """A Jupyter notebook with the cells of a script, which `# %%` lines divide."""
    _, *parts = _CELL.split(script)
    cells = []
    for number, (kind, source) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
        cell: dict[str, object] = {"cell_type": "code", "execution_count": None, "outputs": []}
        if "[markdown]" in kind:
            cell, source = {"cell_type": "markdown"}, re.sub(r"(?m)^# ?", "", source)
        cells.append(cell | {"id": f"cell-{number}", "metadata": {}, "source": source.strip()})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"
