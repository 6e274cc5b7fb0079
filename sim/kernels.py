"""Compiles the simulator's loops with numba, which is loaded only when the first of them runs."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any

# Kernels allocate nothing, so they need no reference counts. Writers run while one does.
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "nogil": True,
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
NOTICE = "Compiling the simulator. This takes some seconds, and only the first time."
_LOCK = Lock()


class _Deferred:
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self.function, self.__doc__ = function, function.__doc__
        self.options: dict[str, Any] = options
        self.compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        with _LOCK:
            if self.compiled is None:
                _hand_over()
        return self.compiled(*arguments)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a loop that Python calls. It is compiled once, and then kept on disk."""
    return _Deferred(function, cache=True)


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that only kernels call. It is compiled into them."""
    return _Deferred(function, forceinline=True, no_cpython_wrapper=True)


def _hand_over() -> None:
    """Replace each marked function by numba's, in every module that names it."""
    config: Any = import_module("numba").config
    folder, config.CACHE_DIR = config.CACHE_DIR, _cache_folder(config.CACHE_DIR)
    try:
        for name, module in list(sys.modules.items()):
            for key, value in list(vars(module).items()) if name.startswith("wsnlab.sim.") else ():
                if isinstance(value, _Deferred):
                    value.compiled = value.compiled or _compiler(value)
                    setattr(module, key, value.compiled)
    finally:
        config.CACHE_DIR = folder


def _compiler(deferred: _Deferred) -> Any:
    import numba

    try:
        return numba.njit(deferred.function, **OPTIONS, **deferred.options)
    except RuntimeError:  # no folder can be written to, so each process compiles for itself
        return numba.njit(deferred.function, **OPTIONS)


@cache
def _cache_folder(parent: str) -> str:
    """Named after the source, since numba alone would miss an edit to a step in another file.

    It is outside the package, where it would outlive an uninstall and hide the next install.
    """
    from numba.core import event
    from platformdirs import user_cache_dir

    class Notice(event.Listener):
        given = False

        def on_start(self, event: Any) -> None:
            if not self.given and event.data["dispatcher"].__module__.startswith("wsnlab."):
                self.given = True
                print(NOTICE, file=sys.stderr, flush=True)

        def on_end(self, event: Any) -> None:
            pass

    event.register("numba:compile", Notice())
    here = Path(__file__).parent
    # What other files compile in.
    shared = ["draws.py", "radio/*.py", "observer/*.py", "round/bans.py", "round/leaving.py"]
    shared += ["sensing/readings.py"]
    sources = sorted(path for pattern in shared for path in here.glob(pattern))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    return str(Path(parent or user_cache_dir("wsnlab"), f"kernels-{digest[:12]}"))
