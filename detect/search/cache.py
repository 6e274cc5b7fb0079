"""The cost of each candidate that was fitted, in memory and, for long searches, on disk."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib
from platformdirs import user_cache_dir

from wsnlab.detect.model.libraries import ALWAYS, versions_of
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.objective import Cost

FITTING_CODE = ("classifiers", "evaluation", "model", "search", ".")


class Entry(NamedTuple):
    cost: float
    seconds: float  # of CPU time, when it was fitted


class Cache:
    """Fits no candidate twice. With a `file`, that holds for later processes too.

    The file gets a line for each candidate at once, so a search that is stopped loses nothing.
    """

    def __init__(
        self,
        objective: Callable[[Candidate], Cost],
        mapper: Callable[..., Iterator[Entry]] = map,
        file: Path | None = None,
    ) -> None:
        self._fit, self._map, self._file = partial(timed, objective), mapper, file
        self.recalled = _read(file) if file else {}
        self.known = dict(self.recalled)
        self.fitting_seconds = 0.0

    def costs(self, candidates: list[Candidate]) -> list[float]:
        new = self.unknown(candidates)
        for candidate, entry in zip(new, self._map(self._fit, new), strict=True):
            self.add({candidate: entry})
            self.fitting_seconds += entry.seconds
        return [self.known[candidate].cost for candidate in candidates]

    def unknown(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        return [each for each in dict.fromkeys(candidates) if each not in self.known]

    def add(self, entries: dict[Candidate, Entry]) -> None:
        new = self.unknown(entries)
        self.known |= {candidate: entries[candidate] for candidate in new}
        if self._file and new:
            # The line break comes first, so that a line which was cut short spoils no other.
            lines = "".join("\n" + json.dumps([each, *entries[each]]) for each in new)
            with suppress(OSError), self._file.open("a", encoding="utf-8") as file:
                file.write(lines)  # a full disk costs only the chance to resume


def timed(objective: Callable[[Candidate], Cost], candidate: Candidate) -> Entry:
    start, before = time.perf_counter(), time.process_time()
    cost = objective(candidate).value
    # A fit has one thread. The process's CPU time also counts other threads, and the clock waits.
    return Entry(cost, min(time.perf_counter() - start, time.process_time() - before))


def cache_folder() -> Path | None:
    """Where costs are kept, or None if that folder cannot be written to."""
    folder = Path(os.environ.get("WSNLAB_CACHE") or user_cache_dir("wsnlab"), "searches")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


def file_for(*inputs: Any) -> Path | None:
    """The file for costs that depend on these inputs. Other libraries or code give another."""
    folder, libraries = cache_folder(), versions_of([*ALWAYS, "lightgbm", "xgboost"])
    return folder and folder / f"{joblib.hash([inputs, libraries, _code()])}.jsonl"


@cache
def _code() -> str:
    root = Path(__file__).parents[1]
    files = [file for name in FITTING_CODE for file in sorted((root / name).glob("*.py"))]
    return str(joblib.hash([file.read_bytes() for file in files]))


def _read(file: Path) -> dict[Candidate, Entry]:
    found = {}
    with suppress(OSError):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                parts, cost, seconds = json.loads(line)
                candidate = tuple(tuple(p) if isinstance(p, list) else p for p in parts)
                found[candidate] = Entry(float(cost), float(seconds))
    return found
