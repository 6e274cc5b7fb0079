"""What the parts of a benchmark share: its folders, and the tables that it prints."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import CalledProcessError

from timing.measuring import python

USUAL, LARGE = 1, 10


@dataclass(frozen=True)
class Bench:
    scratch: Path
    baseline: Path | None
    data: Path | None
    release: str | None = None  # a Python that has wsnlab 0.1.0
    failed: list[str] = field(default_factory=list)

    def folder(self, needs: Iterable[str] = (), scale: int = USUAL) -> Path:
        """A folder that holds these files of inputs.py, at `scale` times the usual size."""
        folder = self.scratch / str(scale)
        folder.mkdir(exist_ok=True)
        if missing := [name for name in needs if not (folder / name).exists()]:
            maker = Path(__file__).with_name("inputs.py")
            python([str(maker), str(scale), str(self.data), *missing], folder)
        return folder

    @contextmanager
    def carrying_on(self, name: str) -> Iterator[None]:
        """Note a process that fails, so that it does not cost the figures of the rest."""
        try:
            yield
        except CalledProcessError as error:
            self.failed.append(name)
            print(f"{name} failed:\n{error.stderr or error}", file=sys.stderr)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def seconds(value: float) -> str:
    return f"{value:.{3 if value < 0.1 else 2 if value < 1 else 1 if value < 100 else 0}f}"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"
