"""Which optimisers take part in a comparison."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.notes import note
from wsnlab.detect.optimisers import OPTIMISERS, Optimiser
from wsnlab.detect.optimisers.choice import (
    OptimiserLike,
    is_file,
    name_of,
    optimiser_class,
    try_out,
)


def entrants(given: list[OptimiserLike]) -> dict[str, type[Optimiser]]:
    """By name, the user's own first. If none of ours is given, all that are installed."""
    own, ours = {}, {}
    for each in given:
        name, kind = name_of(each), optimiser_class(each)
        if OPTIMISERS.get(name) is kind:
            ours[name] = kind
        elif name in own or name in OPTIMISERS:
            raise DataError(f"Two optimisers are called {name}. Rename one file, or one class.")
        else:
            try_out(kind)
            own[name] = kind
    if ours:
        return own | ours
    for name in OPTIMISERS:
        try:
            ours[name] = optimiser_class(name)
        except DataError as error:
            note(f"Left out {name}: {error}")
    return own | ours


def checksums(given: list[OptimiserLike]) -> dict[str, str]:
    files = [str(each) for each in given if is_file(each)]
    return {file: hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in files}


def baseline_of(given: OptimiserLike | None, field: Mapping[str, type[Optimiser]]) -> str:
    if given is None:
        first = next(iter(field))
        return "random" if first in OPTIMISERS and "random" in field else first
    names = {name.lower(): name for name in field}
    return choose("optimiser in this comparison", name_of(given), names)
