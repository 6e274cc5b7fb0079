"""Output folders: they appear whole or not at all, and never replace earlier results."""

import errno
import json
import platform
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

LIBRARIES = ("wsnlab", "numpy", "pandas", "scipy", "simpy", "scikit-learn", "catboost")


class OutputError(ValueError):
    """The folder asked for cannot take the results."""


@dataclass(frozen=True)
class Output:
    """Write files under `draft`; they are at `folder` once the work has ended well."""

    folder: Path
    draft: Path


@dataclass(frozen=True)
class Result:
    """What a command did: the folder that it wrote, and the summary that --json prints."""

    folder: Path
    summary: dict[str, Any]

    def _repr_html_(self) -> str:
        from wsnlab.classroom.notebook import result_html

        return result_html(self.folder, self.summary)


@contextmanager
def output_folder(out: str | Path | None, name: str) -> Iterator[Output]:
    """Open `out`, or a new folder under outputs/ whose name starts with `name`.

    Enter this before the work starts, so that a folder that cannot be used is refused at once.
    """
    token = secrets.token_hex(2)
    folder = Path(out or f"outputs/{name}-{datetime.now():%Y%m%d-%H%M%S}-{token}")
    existed = folder.exists() or folder.is_symlink()
    if existed and (held := next(folder.iterdir(), None) if folder.is_dir() else folder):
        cause = "it is no folder" if held is folder else f"it holds {held.name}"
        raise OutputError(f"{folder} is already in use: {cause}. Give --out a new or empty folder.")
    # An existing folder may be a mount point or the working directory: fill it, do not replace it.
    draft = (folder if existed else folder.parent) / f".{folder.name}.unfinished-{token}"
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {error.strerror}. Change --out.") from error
    try:
        yield Output(folder, draft)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    try:
        _publish(draft, folder)
    except OSError as error:
        raise OutputError(
            f"Cannot move the results to {folder}: {error.strerror}. They are in {draft}."
        ) from error


def _publish(draft: Path, folder: Path) -> None:
    if not folder.exists():
        draft.rename(folder)
        return
    paths = list(draft.iterdir())
    if any((folder / path.name).exists() for path in paths):
        raise FileExistsError(errno.EEXIST, "other results got there first")
    for path in paths:
        path.rename(folder / path.name)
    draft.rmdir()


def versions() -> dict[str, str]:
    """The versions that a result depends on."""
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write strict JSON: a figure that does not exist must be None, not NaN."""
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")
