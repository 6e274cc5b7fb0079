"""Notes to the user on what was changed, assumed or left out."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_taken: ContextVar[list[str]] = ContextVar("notes")


@contextmanager
def taking_notes() -> Iterator[list[str]]:
    """Gather the notes made in this block, each once. An inner block keeps its own."""
    token = _taken.set([])
    try:
        yield _taken.get()
    finally:
        _taken.reset(token)


def note(*texts: str) -> None:
    """Outside `taking_notes`, this does nothing."""
    taken = _taken.get([])
    taken += [text for text in dict.fromkeys(texts) if text not in taken]


def roughly(seconds: float) -> str:
    """An estimate of a time, in words."""
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
