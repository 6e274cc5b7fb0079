"""A study's folder. Each finished job is one file in it, which appears whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from wsnlab.output import OutputError, full_disk_in
from wsnlab.study.cells import digest
from wsnlab.study.design import Design, Job
from wsnlab.study.lock import locked
from wsnlab.study.outcomes import Outcome

FORMAT = 1
MANIFEST, SUMMARY, UNFINISHED = "study.json", "summary.json", ".unfinished-"
RESULTS = ("results.csv", "classes.csv", "harm.csv", "timings.csv", "report.html", "tables")

T = TypeVar("T")
_OUTCOME: TypeAdapter[Outcome] = TypeAdapter(Outcome)
_TABLE = TypeAdapter(dict[str, Any])


@contextmanager
def open_store(design: Design, out: str | Path | None) -> Iterator["Store"]:
    """Open a new folder, or the one that this very study began."""
    identity = design.identity
    fingerprint = digest(identity)
    folder = Path(out or f"outputs/{design.name}-{fingerprint[:10]}")
    store, existed = Store(folder), folder.exists()
    with ExitStack() as stack:
        if not existed:
            stack.callback(_remove_if_empty, folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
            if begun := any(folder.glob("[!.]*")):
                _refuse_another(folder, identity)
            stack.callback(_tidy, folder, begun)
            (folder / "jobs").mkdir(exist_ok=True)
            store.write(MANIFEST, {"format": FORMAT, "fingerprint": fingerprint} | identity)
        except OSError as error:
            raise OutputError(
                f"Cannot write to {folder}: {error.strerror}. Change --out."
            ) from error
        with full_disk_in(folder):
            yield store


def _tidy(folder: Path, begun: bool) -> None:
    with suppress(OSError):
        for path in folder.glob(f"{UNFINISHED}*"):  # with what a killed run left
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if not begun and not (folder / SUMMARY).exists():
            (folder / "jobs").rmdir()  # fails, and so keeps the rest, if a job has finished
            (folder / MANIFEST).unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def outcome(self, job: Job) -> Outcome | None:
        return _load(self.folder / f"jobs/{job.key}.json", _OUTCOME)

    def keep(self, job: Job, outcome: Outcome) -> None:
        self.write(f"jobs/{job.key}.json", {"job": str(job)} | asdict(outcome))

    def summary(self) -> dict[str, Any] | None:
        """That of a study which ended with no failure, and still has all its results."""
        summary = _load(self.folder / SUMMARY, _TABLE) or {}
        whole = all((self.folder / name).exists() for name in RESULTS)
        return summary if whole and summary.get("failures") == [] else None

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A folder whose files replace the study's tables and report, the summary last."""
        draft = self._scratch()
        draft.mkdir()
        yield draft
        (self.folder / SUMMARY).unlink(missing_ok=True)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == SUMMARY):
            shutil.rmtree(self.folder / path.name, ignore_errors=True)
            path.replace(self.folder / path.name)

    def write(self, name: str, content: dict[str, Any]) -> None:
        scratch = self._scratch()
        with scratch.open("w", encoding="utf-8") as file:
            json.dump(content, file, default=str)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(self.folder / name)

    def _scratch(self) -> Path:
        return self.folder / (UNFINISHED + secrets.token_hex(4))


def _refuse_another(folder: Path, identity: dict[str, Any]) -> None:
    old = _load(folder / MANIFEST, _TABLE) or {}
    if "fingerprint" not in old:
        damaged = f": its {MANIFEST} is damaged" * (folder / MANIFEST).exists()
        raise OutputError(f"{folder} is already in use{damaged}. Give --out a new or empty folder.")
    if old["fingerprint"] != digest(identity):
        parts = [key for key, new in identity.items() if digest(old.get(key)) != digest(new)]
        raise OutputError(
            f"{folder} holds a study with other {' and '.join(parts) or 'contents'}. "
            "Give --out a new folder, or undo the change to resume that one."
        )


def _load(path: Path, kind: TypeAdapter[T]) -> T | None:
    """None if the file is missing or damaged, so that its work is done again."""
    try:
        return kind.validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
