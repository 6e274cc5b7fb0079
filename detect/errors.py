"""The one error that bad input raises."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class DataError(ValueError):
    """Data, a model or a setting cannot be used. The message names the cause and the fix.

    Here and in notes, name an option as its keyword, in backticks: `max_bytes=` or `binary=True`.
    The commands show those as flags.
    """


@contextmanager
def about(file: object) -> Iterator[None]:
    """Name `file` in an error from code that knows only its rows."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{file}: {error}") from None


def choose(kind: str, name: str, known: Mapping[str, T]) -> T:
    """The entry called `name`, in any letter case."""
    if name.lower() not in known:
        raise DataError(f"There is no {kind} called {name!r}. Choose from: {', '.join(known)}.")
    return known[name.lower()]
