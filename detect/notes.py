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
