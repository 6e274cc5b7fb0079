"""A study's folder. Each finished job is one file in it, which appears whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wsnlab.output import OutputError
from wsnlab.study.design import Design, Job, digest

FORMAT = 1
MANIFEST, SUMMARY, UNFINISHED = "study.json", "summary.json", ".unfinished-"


class Store:
    def __init__(self, design: Design, out: str | Path | None) -> None:
        """Open a new folder, or the one that this very study began."""
        fingerprint = digest(design.identity)
        self.folder = Path(out or f"outputs/{design.name}-{fingerprint[:10]}")
        manifest = self.folder / MANIFEST
        if self.folder.is_file() or any(self.folder.glob("[!.]*")):
            self._refuse_another(_load(manifest), design, fingerprint)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._write(manifest, {"format": FORMAT, "fingerprint": fingerprint} | design.identity)
            (self.folder / "jobs").mkdir(exist_ok=True)
        except OSError as error:
            raise OutputError(f"Cannot write to {self.folder}: {error}. Change --out.") from error

    def outcome(self, job: Job) -> dict[str, Any] | None:
        return _load(self.folder / "jobs" / f"{job.key}.json")

    def keep(self, job: Job, outcome: dict[str, Any]) -> None:
        self._write(self.folder / "jobs" / f"{job.key}.json", {"job": str(job)} | outcome)

    def summary(self) -> dict[str, Any] | None:
        return _load(self.folder / SUMMARY)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A folder whose files replace the study's tables and report, the summary last."""
        draft = self._scratch()
        draft.mkdir()
        try:
            yield draft
            (self.folder / SUMMARY).unlink(missing_ok=True)
            for path in sorted(draft.iterdir(), key=lambda path: path.name == SUMMARY):
                shutil.rmtree(self.folder / path.name, ignore_errors=True)
                path.replace(self.folder / path.name)
        finally:
            for path in self.folder.glob(f"{UNFINISHED}*"):  # with what a killed run left
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def _scratch(self) -> Path:
        return self.folder / (UNFINISHED + secrets.token_hex(4))

    def _write(self, path: Path, content: dict[str, Any]) -> None:
        scratch = self._scratch()
        with scratch.open("w", encoding="utf-8") as file:
            json.dump(content, file, default=str)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)

    def _refuse_another(self, old: dict[str, Any] | None, design: Design, fingerprint: str) -> None:
        if old is None or "fingerprint" not in old:
            raise OutputError(f"{self.folder} is already in use. Give --out a new or empty folder.")
        if old["fingerprint"] != fingerprint:
            parts = [
                key for key, new in design.identity.items() if digest(old.get(key)) != digest(new)
            ]
            raise OutputError(
                f"{self.folder} holds a study with other {' and '.join(parts) or 'contents'}. "
                "Give --out a new folder, or undo the change to resume that one."
            )


def _load(path: Path) -> dict[str, Any] | None:
    """None if the file is missing or damaged, so that its work is done again."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    return content if isinstance(content, dict) else None
