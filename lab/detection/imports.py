"""What a user's file imports, so that a study notices a change there."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import cache_from_source, find_spec
from pathlib import Path

from wsnlab.detect.model.libraries import ALWAYS, versions_of

INSTALLED = {"site-packages", "dist-packages"}
CHECKSUM = "sha256:"

# For each local module that this process has met, its files with their checksums at that time.
_met: dict[str, dict[Path, str]] = {}


def imports_of(sources: Iterable[str | bytes]) -> dict[str, str]:
    """Each library's version, and each local module's checksum, by name.

    The imports of a local module count too. Run the sources first, since they may add to
    `sys.path`.
    """
    found: dict[str, str] = {}
    waiting = [name for source in sources for name in _named_in(source)]
    done = {*ALWAYS, *sys.stdlib_module_names, "__main__"}
    while waiting:
        name = waiting.pop()
        if name in done or not (spec := _spec(name)):
            continue
        done.add(name)
        places = [Path(path) for path in spec.submodule_search_locations or [spec.origin or ""]]
        version = versions_of([name])
        if version and all(INSTALLED & set(path.parts) for path in places):
            found |= version
            continue
        files = [file for path in places for file in _files(path)]
        sums = {file: _checksum(file) for file in files}
        _met.setdefault(name, sums)
        whole = CHECKSUM + hashlib.sha256("".join(sums.values()).encode()).hexdigest()[:16]
        found[name] = " ".join([*version.values(), whole])
        waiting += [inner for file in files for inner in _named_in(file.read_bytes())]
    return dict(sorted(found.items()))


def forget_edited() -> None:
    """Have local modules imported anew if one was edited. A notebook or a worker outlives edits."""
    edited = [f for sums in _met.values() for f, old in sums.items() if _checksum(f) != old]
    if not edited:
        return
    for file in edited:  # Python takes a file of the same size and second for the same file
        with suppress(OSError):
            Path(cache_from_source(str(file))).unlink()
    for name in [name for name in sys.modules if name.partition(".")[0] in _met]:
        del sys.modules[name]
    _met.clear()
    invalidate_caches()


def _named_in(source: str | bytes) -> Iterator[str]:
    """The top-level modules that a text imports, also inside its functions."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # then nothing can import it
        return
    for node in nodes:
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module]
        elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            if ast.unparse(node.func).endswith(("import_module", "__import__")):
                names = [str(node.args[0].value)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            module, colon, name = node.value.partition(":")  # as `Classifier` takes it
            names = [module] if colon and name.isidentifier() else []
        yield from (top for name in names if (top := name.partition(".")[0]).isidentifier())


def _spec(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None


def _files(path: Path) -> list[Path]:
    """A module's file, or all of a package's, in one order on every system."""
    if path.is_file():
        return [path]
    return sorted(path.rglob("*.py"), key=Path.as_posix) if path.name else []


def _checksum(file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    except OSError:
        return ""
