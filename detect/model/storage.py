"""A model folder: a manifest and the classifier's file, each with a checksum, and no pickle."""

import errno
import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.libraries import ALWAYS, modules_in, versions_of

FORMAT = 2
MANIFEST, CATBOOST_FILE, SKOPS_FILE = "manifest.json", "model.cbm", "model.skops"

# What our own classifiers hold, beyond the types that skops itself trusts.
TRUSTED_PACKAGES = ("wsnlab.detect.classifiers.", "sklearn.")
TRUSTED = (
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "collections.OrderedDict",
    "functools.partial",
    "numpy.dtype",
)


class UntrustedError(DataError):
    """A saved model holds a class that the caller has not named as trusted."""


def model_folder(folder: str | Path) -> Path:
    """`folder`, or the model folder within it."""
    return Path(folder, "model") if Path(folder, "model").is_dir() else Path(folder)


def write_model(folder: Path, description: dict[str, Any], classifier: Any) -> None:
    """Make `folder`. The manifest comes last, so a folder that has one is whole."""
    folder.mkdir(parents=True)
    file = _write_classifier(folder, classifier)
    manifest = {"format": FORMAT, **description, "file": file.name, "sha256": _digest(file)}
    manifest["versions"] = versions_of([*ALWAYS, *modules_of(classifier)])
    manifest = json.loads(json.dumps(manifest, default=lambda number: number.item()))
    text = json.dumps(manifest | {"manifest_sha256": _checksum(manifest)}, indent=2)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_manifest(folder: str | Path) -> dict[str, Any]:
    """The manifest, if both files are as they were written. This loads no library."""
    folder = model_folder(folder)
    if not (folder / MANIFEST).is_file():
        problem = f"has no {MANIFEST}" if folder.is_dir() else "is not a folder"
        raise DataError(f"{folder} {problem}. Give the model folder that detect wrote.")
    with damage_in(folder / MANIFEST):
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8-sig"))
        if manifest["format"] > FORMAT:
            raise DataError(f"{folder} was saved by a newer wsnlab. Upgrade to open it.")
        if manifest.pop("manifest_sha256") != _checksum(manifest):
            raise ValueError("it does not match its checksum")
        file, digest = _classifier_file(folder, manifest), manifest["sha256"]
    with damage_in(file):
        if _digest(file) != digest:
            raise ValueError(f"it does not match its checksum in {MANIFEST}")
    return manifest


def read_classifier(folder: str | Path, manifest: dict[str, Any], trusted: Collection[str]) -> Any:
    """`trusted` names the classes from outside wsnlab that it may contain."""
    file = _classifier_file(model_folder(folder), manifest)
    if file.name == CATBOOST_FILE:
        from catboost import CatBoostClassifier

        return CatBoostClassifier().load_model(blob=file.read_bytes())

    import skops.io

    from wsnlab.detect.model.soundness import check_parts
    from wsnlab.detect.model.tree_checks import check_boosters

    types = skops.io.get_untrusted_types(file=file)
    if unknown := [name for name in types if name not in trusted and not _is_trusted(name)]:
        raise UntrustedError(
            f"{file} would run code from outside wsnlab: {', '.join(unknown)}. "
            "If you trust its author, name each with `trusted=`."
        )
    check_boosters(file)
    try:
        model = skops.io.load(file, trusted=types)
    except ModuleNotFoundError as error:
        raise DataError(
            f"{file} needs {error.name}. Install it, or add its folder to PYTHONPATH."
        ) from error
    check_parts(model)
    return model


def modules_of(classifier: Any) -> list[str]:
    """The top-level modules that it takes to save and to open `classifier`."""
    from wsnlab.detect.fitted import is_catboost

    return ["catboost"] if is_catboost(classifier) else [*modules_in(classifier), "skops"]


@contextmanager
def damage_in(path: Path) -> Iterator[None]:
    """Whatever goes wrong in opening a model becomes one message."""
    try:
        yield
    except (DataError, PermissionError, MemoryError):
        raise
    except Exception as error:
        causes = {FileNotFoundError: "it is missing", KeyError: f"it lacks {error}"}
        raise DataError(
            f"{path} is damaged ({causes.get(type(error), error)}). "
            "Copy the model again, or train it again."
        ) from error


def _write_classifier(folder: Path, classifier: Any) -> Path:
    from catboost import CatBoostClassifier, CatBoostError

    if isinstance(classifier, CatBoostClassifier):
        try:
            classifier.save_model(str(folder / CATBOOST_FILE))
        except CatBoostError as error:  # its word for a full disk
            raise OSError(errno.ENOSPC, "CatBoost could not save its model", str(folder)) from error
        return folder / CATBOOST_FILE

    from zipfile import ZIP_DEFLATED

    import skops.io

    skops.io.dump(classifier, folder / SKOPS_FILE, compression=ZIP_DEFLATED, compresslevel=1)
    return folder / SKOPS_FILE


def _classifier_file(folder: Path, manifest: dict[str, Any]) -> Path:
    return folder / (CATBOOST_FILE if manifest["file"] == CATBOOST_FILE else SKOPS_FILE)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def _is_trusted(name: str) -> bool:
    """Only a package's own classes: its functions, and what it imports, can do anything."""
    if not name.startswith(TRUSTED_PACKAGES):
        return name in TRUSTED
    module, _, attribute = name.rpartition(".")
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise DataError(
            f"The model needs {name}, which this version lacks. Install the versions in the "
            "metrics.json beside it, or train it again."
        ) from error
    return isinstance(found, type) and found.__module__ == module
