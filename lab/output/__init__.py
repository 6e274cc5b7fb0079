"""Output folders: they appear whole or not at all, and never replace earlier results."""

import errno
import json
import os
import platform
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from wsnlab.detect.model.libraries import ALWAYS, versions_of

DEFAULT_PARENT = Path("outputs")
# How a disk says that it takes no more. No file can be read with one of these as the result.
FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class OutputError(ValueError):
    """The folder asked for cannot take the results."""


@dataclass(frozen=True)
class Output:
    """Write files under `draft`; they are at `folder` once the work has ended well."""

    folder: Path
    draft: Path


def check_folder(out: str | Path | None) -> None:
    """Refuse a folder that is in use, or that cannot be written to. This makes nothing."""
    folder = Path(out or DEFAULT_PARENT)
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):  # noqa: PTH112 (Path.is_dir can raise)
        raise OutputError(f"Cannot write to {folder}: {nearest} is no folder. Change --out.")
    if not os.access(nearest, os.R_OK * (nearest == folder) | os.W_OK | os.X_OK):
        raise OutputError(f"Cannot write to {folder}: {nearest} is read-only. Change --out.")
    if out and nearest == folder and (held := next(folder.iterdir(), None)):
        raise OutputError(
            f"{folder} is already in use: it holds {held.name}. Give --out a new or empty folder."
        )


@contextmanager
def output_folder(out: str | Path | None, name: str) -> Iterator[Output]:
    """Open `out`, or a new folder under outputs/ whose name starts with `name`.

    Enter this before the work starts, so that a folder that cannot be used is refused at once.
    """
    check_folder(out)
    token = secrets.token_hex(2)
    folder = Path(out or DEFAULT_PARENT / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{token}")
    try:
        # One that exists may be a mount point or the working directory: fill it, do not replace it.
        draft = (
            folder if folder.exists() else folder.parent
        ) / f".{folder.name}.unfinished-{token}"
        draft.mkdir(parents=True)
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {error.strerror}. Change --out.") from error
    try:
        with full_disk_in(folder):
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


@contextmanager
def full_disk_in(folder: Path) -> Iterator[None]:
    """Name `folder` if its disk fills up, which most writers report with no name."""
    try:
        yield
    except OSError as error:
        if error.errno not in FULL:
            raise
        cause = os.strerror(error.errno)
        raise OutputError(
            f"Cannot write to {folder}: {cause}. Make room there, or use another folder."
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


def versions(modules: Iterable[str] = ()) -> dict[str, str]:
    """The versions that every result depends on, and those of the libraries of `modules`."""
    return {"python": platform.python_version()} | versions_of([*ALWAYS, *modules])


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write strict JSON: a figure that does not exist must be None, not NaN."""
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")
