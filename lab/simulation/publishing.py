"""What makes a simulation's folder ready to deposit: a card and checksums."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from wsnlab.leaks import leaks
from wsnlab.sim import Scenario
from wsnlab.simulation.split import Part

CARD, CHECKSUMS = "README.md", "SHA256SUMS"
FITTED_ROWS = 12_000  # normal rows that the baselines learn from


def publish(
    scenario: Scenario, summary: Mapping[str, Any], folder: Path, parts: list[Part], threads: int
) -> None:
    """Add to what `write_simulation` wrote."""
    template = (files("wsnlab.report") / "card.md").read_text(encoding="utf-8")
    engine = jinja2.Environment(trim_blocks=True, finalize=_as_text, keep_trailing_newline=True)
    card = engine.from_string(template).render(
        scenario=scenario,
        summary=summary,
        baselines=_baselines(scenario, summary, folder),
        parts=parts,
        leaks=leaks(scenario),
        files=[path.relative_to(folder).as_posix() for path in _files(folder)],
    )
    (folder / CARD).write_text(card, encoding="utf-8")
    paths = _files(folder)
    with ThreadPoolExecutor(threads) as pool:
        sums = zip(pool.map(_checksum, paths), paths, strict=True)
    lines = [f"{digest}  {path.relative_to(folder).as_posix()}\n" for digest, path in sums]
    (folder / CHECKSUMS).write_text("".join(lines), encoding="utf-8", newline="\n")


def _baselines(scenario: Scenario, summary: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """How well the simplest rules do. Without attacks, their libraries are not even loaded."""
    if sum(count > 0 for count in summary["classes"].values()) < 2:
        return {}
    from wsnlab.detect.evaluation.triviality import triviality
    from wsnlab.simulation.sample import sample

    data = sample(scenario, summary["records"], folder)
    return {
        "records": len(data),
        "by": "runs" if data.table["run"].nunique() > 1 else "nodes",
        "attacks": triviality(data, rows=FITTED_ROWS),
    }


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _as_text(value: object) -> str:
    """A user's text, kept from being read as Markdown or HTML."""
    return "".join("\\" * (mark in "\\|<>[]*`#") + mark for mark in " ".join(str(value).split()))
