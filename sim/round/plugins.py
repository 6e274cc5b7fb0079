"""Checks on what a protocol or an attack returns and assigns, with errors that name it."""

from __future__ import annotations

import inspect
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from wsnlab.sim.scenario.section import Plugin, ScenarioError

PACKAGE = Path(__file__).parents[1]


def as_mask(answer: Any, size: int) -> np.ndarray:
    """True or false for each node, which may also be given as 1 or 0."""
    mask = np.asarray(answer)
    if mask.shape != (size,) or (mask.dtype != bool and not np.isin(mask, (0, 1)).all()):
        raise ValueError(
            f"it must return true or false for each of the {size} nodes, not {answer!r:.40}. "
            "round.among(numbers) makes that from node numbers"
        )
    return mask


def blaming(plugin: object, hook: str, error: Exception) -> ScenarioError:
    """One message for whatever went wrong in a hook, with the line if it was the user's."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not Path(frame.filename).is_relative_to(PACKAGE)]
    where = f" ({Path(own[0].filename).name}, line {own[0].lineno})" if own else ""
    ours = isinstance(error, ValueError) and frames[-1] not in own
    cause = str(error) if ours else f"{type(error).__name__}: {error}"
    cause += f", in `{own[0].line}`" if own and "read-only" in cause else ""
    if isinstance(error, AttributeError) and ("Round" in cause or "Attackers" in cause):
        cause += ". Check the name, and that this hook has it. Keep your own state in `memory`"
    if "read-only" in cause:
        cause += ". The manual lists what each hook may edit. Take links' columns after any forge"
    cause, name = " ".join(cause.split()), getattr(plugin, "kind", type(plugin).__name__)
    return ScenarioError(
        f"The plug-in {name} failed in {hook}{where}: {cause.rstrip('.')}. Mend it."
    )


def stray_hook(plugin: Plugin, hooks: tuple[str, ...]) -> str | None:
    """A method that takes a round, but that is no hook and that no other method calls."""
    classes = [kind for kind in type(plugin).__mro__ if issubclass(kind, Plugin)]
    methods = {
        name: f for kind in classes for name, f in vars(kind).items() if inspect.isfunction(f)
    }
    called = {name for method in methods.values() for name in _names(method.__code__)}
    for name, method in methods.items():
        takes_round = method.__code__.co_varnames[1 : method.__code__.co_argcount][:1] == ("round",)
        if takes_round and name not in hooks and name not in called and not name.startswith("_"):
            return name
    return None


def _names(code: Any) -> set[str]:
    return set(code.co_names).union(
        *(_names(part) for part in code.co_consts if inspect.iscode(part))
    )
