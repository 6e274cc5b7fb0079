"""Finding a defence by its name or its file, and saving one."""

import hashlib
import runpy
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomli_w

from wsnlab.defence.learned import ModelDefence
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.storage import MANIFEST, model_folder
from wsnlab.sim import Defence, Scenario, ScenarioError
from wsnlab.sim.defence.rules import RULES
from wsnlab.sim.scenario.loading import checked
from wsnlab.sim.scenario.section import suggest

FORMAT = 1
NONE, SETTINGS, PROGRAM = "none", "defence.toml", "defence.py"
KINDS: dict[str, type[Defence]] = {**RULES, ModelDefence.kind: ModelDefence}

DefenceLike = str | Path | Defence | Detector


def open_defence(source: DefenceLike, trusted: Iterable[str] = ()) -> Defence:
    """A rule's name, a model folder, a TOML file of settings, or a Python file. That is run."""
    if isinstance(source, Defence):
        return source
    if isinstance(source, Detector):
        return ModelDefence(detector=source)
    if isinstance(source, str) and source.lower() in RULES:
        return RULES[source.lower()]()
    if not (path := Path(source)).exists():
        raise ScenarioError(
            f"The defence {source} is no file and no rule. {suggest(source, RULES)}"
        )
    if path.suffix.lower() == ".py":
        return _from_program(path)
    settings = path if path.is_file() else model_folder(path) / SETTINGS
    if settings.is_file():
        return _from_settings(settings, trusted)
    if (program := model_folder(path) / PROGRAM).is_file():
        raise ScenarioError(f"{path} holds a program. If you trust it, name it: {program}.")
    return ModelDefence(detector=Detector.load(path, trusted))


def defence_or_none(source: DefenceLike | None, trusted: Iterable[str] = ()) -> Defence | None:
    """As `open_defence`, but the name `none` gives None."""
    if source is None or (isinstance(source, str) and source.lower() == NONE):
        return None
    return open_defence(source, trusted)


def checksums_of(source: DefenceLike) -> dict[str, str]:
    """Of the files that say what a defence is. A model's manifest has its classifier's checksum."""
    if not isinstance(source, str | Path) or (isinstance(source, str) and source.lower() in RULES):
        return {}
    path = Path(source)
    folder = path.parent if path.is_file() else model_folder(path)
    files = [path] if path.suffix.lower() == ".py" else [path, folder / MANIFEST, folder / SETTINGS]
    return {f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in files if f.is_file()}


def save_defence(defence: Defence, folder: Path, program: Path | None = None) -> None:
    """Write a new folder. A defence from a `program` is written as a copy with its new settings."""
    keys = defence.model_dump(mode="json", exclude_none=True)
    if isinstance(defence, ModelDefence):
        defence.detector.save(folder)
    else:
        folder.mkdir()
    if program:
        text = program.read_text(encoding="utf-8-sig")
        (folder / PROGRAM).write_text(f"{text}\ndefence = type(defence)(**{keys!r})\n", "utf-8")
    else:
        text = tomli_w.dumps({"format": FORMAT, "kind": defence.kind, **keys})
        (folder / SETTINGS).write_text(text, encoding="utf-8")


def described(defence: Defence | None) -> dict[str, Any]:
    """Its name and its settings, as a summary holds them."""
    if defence is None:
        return {"method": NONE, "settings": {}}
    name = defence.detector.method if isinstance(defence, ModelDefence) else defence.kind
    return {"method": name, "settings": defence.model_dump(mode="json")}


def check_defence(defence: Defence, scenario: Scenario) -> None:
    """Refuse a defence that the scenario's observer cannot serve."""
    observer = scenario.observer
    needs = [*defence.needs, *["twin_db"] * bool(defence.response.twin_db)]
    # A model that was trained without a feature lists it all the same, and does not use it.
    collection = scenario.collection
    given = collection.known if isinstance(defence, ModelDefence) else collection.collected
    if missing := [name for name in needs if name not in given]:
        fix = "Use the watchdogs observer, with these features."
        if isinstance(defence, ModelDefence):
            fix = "Train a model on the records of the same observer, or on WSN-DS."
        raise ScenarioError(
            f"The defence needs columns that the {observer.kind} observer does not give: "
            f"{', '.join(missing[:8])}{', and more' * (len(missing) > 8)}. {fix}"
        )


def _from_program(path: Path) -> Defence:
    try:
        defence = runpy.run_path(str(path), run_name="wsnlab_plugin").get("defence")
    except (Exception, SystemExit) as error:
        cause = " ".join(repr(error).split())[:300]
        raise ScenarioError(f"{path} failed with {cause}. Mend it.") from error
    if not isinstance(defence, Defence) or not hasattr(defence, "kind"):
        raise ScenarioError(
            f"{path} must set `defence`, such as defence = MyDefence(), and its class a `kind`."
        )
    return defence


def _from_settings(path: Path, trusted: Iterable[str]) -> Defence:
    """Keys that the file leaves out, those of `[response]` too, keep the kind's defaults."""
    try:
        keys: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if (version := keys.pop("format", FORMAT)) != FORMAT:
            raise ScenarioError(f"format is {version!r}. This wsnlab reads format = {FORMAT}.")
        if (name := str(keys.pop("kind", "")).lower()) not in KINDS:
            problem = f"'{name}' is unknown" if name else "is missing"
            raise ScenarioError(f"kind {problem}. {suggest(name, KINDS)}")
        if KINDS[name] is ModelDefence:
            keys["detector"] = Detector.load(path.parent, trusted)
        if isinstance(keys.get("response"), dict):
            usual = KINDS[name].model_fields["response"].get_default(call_default_factory=True)
            keys["response"] = dict(usual) | keys["response"]
        return checked(KINDS[name], keys, "")
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise ScenarioError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    except ScenarioError as error:
        raise ScenarioError(f"{path}: {error}") from None
