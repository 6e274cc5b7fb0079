"""An optimiser by its name, from a user's Python file that sets `optimiser`, or as a class."""

import inspect
import sys
from pathlib import Path

import numpy as np

from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.optimisers import OPTIMISERS, Optimiser
from wsnlab.detect.own_code import defined_in, described

OptimiserLike = str | Path | type[Optimiser]
MODULE = "wsnlab_own_optimiser"


def is_file(given: object) -> bool:
    return isinstance(given, Path) or (isinstance(given, str) and given.lower().endswith(".py"))


def name_of(given: OptimiserLike) -> str:
    """What tables and messages call it. A file's optimiser has the name of the file."""
    if isinstance(given, type):
        return next((name for name, kind in OPTIMISERS.items() if kind is given), given.__name__)
    return Path(given).stem if is_file(given) else str(given).lower()


def source_of(given: object) -> str | bytes | None:
    """The text of the user's file that `given` is, or that it came from."""
    return Path(str(given)).read_bytes() if is_file(given) else getattr(given, "source_text", None)


def optimiser_class(given: OptimiserLike) -> type[Optimiser]:
    """The class that `given` stands for. That of a file is tried out first."""
    if isinstance(given, str | Path) and is_file(given):
        try:
            return optimiser_in(Path(given).read_bytes(), str(given))
        except OSError as error:
            raise DataError(
                f"Cannot read the optimiser {given}: {error.strerror}. "
                "Give a Python file, or a name from wsnlab list."
            ) from None
    kind = choose("optimiser", given, OPTIMISERS) if isinstance(given, str) else _checked(given)
    kind.check_installed()
    return kind


def optimiser_in(source: str | bytes, file: str) -> type[Optimiser]:
    """Run the text of a user's file, and give its `optimiser`, renamed after the file."""
    try:
        kind = _checked(defined_in(source, "optimiser", "MyOptimiser", MODULE, file), file)
    finally:
        sys.modules.pop(MODULE, None)  # so that its classes reach worker processes by value
    kind = type(name_of(file), (kind,), {"__module__": MODULE, "source_text": source})
    kind.check_installed()
    try_out(kind)
    return kind


def try_out(kind: type[Optimiser]) -> None:
    """Run it on a small problem, so that a fault shows before the real work starts."""
    for binary in (True, False):
        if not np.array_equal(short_search(kind, binary), short_search(kind, binary)):
            raise DataError(
                f"The optimiser {kind.__name__} gave two different searches for one seed. "
                "Draw every random number from self.rng."
            )


def short_search(kind: type[Optimiser], binary: bool) -> np.ndarray:
    """The positions that it tries on a small problem, with seed 0."""
    try:
        optimiser = kind(4, 30, population=10, binary=binary, seed=0)
    except Exception as error:
        raise DataError(
            f"The optimiser {kind.__name__} cannot be made: {described(error)}. Its __init__ must "
            "take the arguments of Optimiser, and pass them on."
        ) from None
    batches = []
    while not optimiser.done:
        batches.append(optimiser.ask())
        optimiser.tell(np.abs(batches[-1] - 0.3).sum(axis=1))
    return np.vstack(batches)


def _checked(kind: object, file: str = "") -> type[Optimiser]:
    where = f"{file}: " if file else ""
    if not (isinstance(kind, type) and issubclass(kind, Optimiser)):
        shown = kind.__name__ if isinstance(kind, type) else f"an object of {type(kind).__name__}"
        raise DataError(
            f"{where}an optimiser is a subclass of wsnlab.api.Optimiser, without brackets after "
            f"it, and not {shown}. For another library's, use from_mealpy or from_optuna."
        )
    if inspect.isabstract(kind):
        raise DataError(f"{where}{kind.__name__} needs a method `search`, which yields positions.")
    return kind
