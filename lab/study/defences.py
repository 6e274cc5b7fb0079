"""A study's defences. Each travels with its jobs as the contents of its files."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wsnlab.detection.imports import imports_of
from wsnlab.sim import Scenario, ScenarioError
from wsnlab.sim.defence.rules import RULES
from wsnlab.study.cells import Cell, scenario_of
from wsnlab.study.file import StudyError


@dataclass(frozen=True)
class Packed:
    name: str  # as the study gives it
    opened_as: str  # a rule's name, one of `files`, or "" for them all as a folder
    files: dict[str, bytes] = field(default_factory=dict)
    imports: dict[str, str] = field(default_factory=dict)

    @property
    def identity(self) -> dict[str, Any]:
        sums = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        return {"name": self.name, "files": sums, "imports": self.imports}

    def figures(self, scenario: Scenario) -> dict[str, Any]:
        """The summary of `compare`, on whole runs."""
        from wsnlab.defence import compare

        whole = scenario.model_copy(update={"runs": scenario.fewest_runs, "records": None})
        with self.unpacked() as source:
            return compare(whole, source).summary()

    @contextmanager
    def unpacked(self) -> Iterator[str | Path]:
        """What opens it, until the block ends."""
        with TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).write_bytes(content)
            yield Path(folder, self.opened_as) if self.files else self.opened_as


def packed(name: str, folder: Path, cells: list[Cell]) -> Packed:
    """Open a defence, and check that it can serve in each simulated cell."""
    from wsnlab.defence.files import check_defence, open_defence
    from wsnlab.detect.model.storage import model_folder

    source = name if name.lower() in RULES else folder / name
    try:
        defence = open_defence(source)
        for cell in (cell for cell in cells if cell.test):
            with scenario_of(cell.test, cell.plugins) as scenario:
                check_defence(defence, scenario)
    except ScenarioError as error:
        raise StudyError(f"defences: {error}") from None
    if isinstance(source, str):
        return Packed(name, source)
    if source.suffix.lower() == ".py":
        text = source.read_text(encoding="utf-8-sig")
        return Packed(name, source.name, {source.name: text.encode()}, imports_of([text]))
    files, home = [source], source.parent if source.is_file() else model_folder(source)
    if hasattr(defence, "detector") or source.is_dir():
        files = [path for path in sorted(home.iterdir()) if path.is_file()]
    return Packed(name, source.name * source.is_file(), {f.name: f.read_bytes() for f in files})
