"""From a name or a file, and overrides, to a checked scenario or one message."""

import re
import runpy
import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from wsnlab.sim.attacks import ATTACKS, Attack
from wsnlab.sim.columns import NORMAL
from wsnlab.sim.protocols import PROTOCOLS, Protocol
from wsnlab.sim.scenario import Scenario
from wsnlab.sim.settings import Plugin, ScenarioError, suggest

Keys = dict[str, Any]
M = TypeVar("M", bound=BaseModel)
P = TypeVar("P", bound=Plugin)

# Keys that say the same thing in different ways: a later one displaces an earlier.
_RIVALS = ({"runs", "records"}, {"share", "count", "nodes"})


def shipped_scenarios() -> dict[str, Path]:
    """The scenario files that come with the package, by name."""
    folder = Path(str(files("wsnlab.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_scenario(
    source: str | Path | Scenario | Mapping[str, Any] = "default",
    overrides: Iterable[str] = (),
    seed: int | None = None,
) -> Scenario:
    """Read a shipped scenario, a TOML file or a mapping of the same keys, and check it.

    An override is `key=value`, such as `network.nodes=400` or `attacks.grayhole.drop=0.2`.
    """
    overrides = [*overrides, *([] if seed is None else [f"seed={seed}"])]
    if isinstance(source, Scenario) and not overrides:
        return source
    try:
        own: list[type] = []
        if isinstance(source, Scenario):
            keys, own = source.as_keys(), [type(p) for p in (source.protocol, *source.attacks)]
        elif isinstance(source, Mapping):
            keys = _inherit(dict(source), Path(), ())
        else:
            keys = _read(str(source), Path(), ())
        return _build(_override(keys, overrides), own)
    except ScenarioError as error:
        where = f"Scenario {source}" if isinstance(source, str | Path) else "Scenario"
        raise ScenarioError(f"{where}: {error}") from error.__cause__


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> Keys:
    shipped = shipped_scenarios()
    path = (shipped.get(name) or folder / name).resolve()
    if not path.is_file():
        raise ScenarioError(f"'{name}' is no file and no shipped name. {suggest(name, shipped)}")
    if path in children:
        raise ScenarioError(f"base: {name} is built on itself. Remove one `base`.")
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise ScenarioError(f"{path.name} is not valid TOML in UTF-8: {error}.") from None
    own = {"name": re.sub(r"[^\w. -]", "-", path.stem)[:80], "description": ""}
    return _inherit(own | keys, path.parent, (*children, path))


def _inherit(keys: Keys, folder: Path, children: tuple[Path, ...]) -> Keys:
    base = _read(str(keys.pop("base")), folder, children) if "base" in keys else {}
    return _merge(base, _normalise(keys, folder))


def _normalise(keys: Keys, folder: Path) -> Keys:
    """Spell out `protocol = "sep"`, and find files from the folder of the one that names them."""
    if isinstance(keys.get("protocol"), str):
        keys["protocol"] = {"kind": keys["protocol"]}
    if isinstance(keys.get("plugins"), str):
        keys["plugins"] = [keys["plugins"]]
    if isinstance(keys.get("plugins"), list):
        keys["plugins"] = [str((folder / str(name)).resolve()) for name in keys["plugins"]]
    network = keys.get("network")
    if isinstance(network, dict) and isinstance(network.get("positions"), str):
        keys["network"] = network | {"positions": str(folder / network["positions"])}
    return keys


def _merge(old: Keys, new: Keys, table: str = "") -> Keys:
    displaced: set[str] = set()
    if table == "network":
        if "positions" in new:
            displaced = {"nodes", "field", "density"}
        elif {"nodes", "field", "density"} <= old.keys() | new.keys():
            order = ("field", "density") if "nodes" in new else ("nodes",)
            displaced = {next((key for key in order if key not in new), "")}
    elif table == "protocol" and "kind" in new and new["kind"] != old.get("kind", "leach"):
        displaced = old.keys() - Protocol.model_fields.keys()
    else:
        displaced = {key for rivals in _RIVALS if rivals & new.keys() for key in rivals}
    merged = {key: value for key, value in old.items() if key not in displaced}
    for key, value in new.items():
        nested = isinstance(value, dict) and isinstance(old.get(key), dict)
        merged[key] = _merge(old[key], value, key) if nested else value
    return merged


def _override(keys: Keys, overrides: list[str]) -> Keys:
    layer: Keys = {}
    of_attacks = []
    for override in overrides:
        name, equals, text = (part.strip() for part in override.partition("="))
        if not (name and equals):
            raise ScenarioError(f"'{override}' is not KEY=VALUE. Write network.nodes=400.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        path = name.split(".")
        if path[0] == "attacks" and len(path) > 1:
            of_attacks.append((path, value))
            continue
        for key in reversed(path[1:]):
            value = {key: value}
        new = _normalise({path[0]: value}, Path())
        both = isinstance(new[path[0]], dict) and isinstance(layer.get(path[0]), dict)
        layer |= {path[0]: layer[path[0]] | new[path[0]]} if both else new
    keys = _merge(keys, layer)
    for path, value in of_attacks:
        attacks = _attack_tables(keys)
        names = [(str(index), str(table.get("kind")), "*") for index, table in enumerate(attacks)]
        if len(path) != 3 or not any(path[1] in aliases for aliases in names):
            known = ", ".join(dict.fromkeys(kind for _, kind, _ in names)) or "none"
            raise ScenarioError(
                f"{'.'.join(path)} names no attack's key. Write attacks.WHICH.KEY, where WHICH "
                f"is a place from 0, a kind (here: {known}) or *."
            )
        keys["attacks"] = [
            _merge(table, {path[2]: value}) if path[1] in aliases else table
            for table, aliases in zip(attacks, names, strict=True)
        ]
    return keys


def _attack_tables(keys: Keys) -> list[Keys]:
    tables = keys.get("attacks", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ScenarioError("attacks must be a list of tables. Begin each with [[attacks]].")
    return tables


def _build(keys: Keys, classes: list[type]) -> Scenario:
    if keys.get("format", 1) != 1:
        raise ScenarioError(f"format {keys['format']} needs a later wsnlab. Upgrade it.")
    plugins = keys.get("plugins")
    for path in plugins if isinstance(plugins, list) else ():
        classes = classes + _load_plugin(Path(path))
    protocols = PROTOCOLS | {c.kind: c for c in classes if issubclass(c, Protocol)}
    attacks = ATTACKS | {c.kind: c for c in classes if issubclass(c, Attack)}
    protocol = keys.get("protocol", {})
    if not isinstance(protocol, dict):
        raise ScenarioError(f"protocol must be a name or a table. {suggest(protocol, protocols)}")
    built = {
        "protocol": _choose(protocols, {"kind": "leach"} | protocol, "protocol"),
        "attacks": [
            _choose(attacks, table, f"attacks.{index}")
            for index, table in enumerate(_attack_tables(keys))
        ],
    }
    return _check(Scenario, keys | built, "")


def _load_plugin(path: Path) -> list[type]:
    if not path.is_file():
        raise ScenarioError(f"plugins: there is no file {path}. Paths start at the scenario's.")
    try:
        names = runpy.run_path(str(path), run_name="wsnlab_plugin")
    except Exception as error:
        raise ScenarioError(f"plugins: {path} failed with {error!r}. Mend it.") from error
    found = [
        value
        for value in names.values()
        if isinstance(value, type) and issubclass(value, Plugin) and "kind" in vars(value)
        if value.__module__ == "wsnlab_plugin"
    ]
    if not found:
        raise ScenarioError(f"plugins: {path} needs an Attack or a Protocol that sets `kind`.")
    for plugin in found:
        if plugin.kind in ATTACKS or plugin.kind in PROTOCOLS:
            raise ScenarioError(f"plugins: the kind '{plugin.kind}' is taken. Rename yours.")
        if issubclass(plugin, Attack) and getattr(plugin, "label", NORMAL) == NORMAL:
            raise ScenarioError(f"plugins: give {plugin.__name__} a `label` other than Normal.")
    return list(found)


def _choose(kinds: Mapping[str, type[P]], table: Keys, where: str) -> P:
    keys = dict(table)
    kind = str(keys.pop("kind", ""))
    if kind not in kinds:
        problem = f"'{kind}' is unknown" if kind else "is missing"
        raise ScenarioError(f"{where}.kind {problem}. {suggest(kind, kinds)}")
    return _check(kinds[kind], keys, where)


def _check(model: type[M], keys: Keys, where: str) -> M:
    try:
        return model.model_validate(keys)
    except ValidationError as failure:
        # A misspelt key is the likely cause of any other complaint.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in (where, *error["loc"]) if part != "")
    if error["type"] == "extra_forbidden":
        raise ScenarioError(f"{key} is not a key. {_nearest_key(model, error['loc'])}")
    if error["type"] == "value_error":
        raise ScenarioError(f"{key}{': ' if key else ''}{error['ctx']['error']}.")
    if error["type"] == "missing":
        raise ScenarioError(f"{key} is missing. Add it.")
    rule = re.sub(r"^\w+ should", "should", error["msg"]).replace("valid tuple", "list")
    rule = re.sub(r"a valid dictionary.*", "a table", rule).partition(" after validation")[0]
    raise ScenarioError(f"{key} {rule}, not {error['input']!r:.60}.")


def _nearest_key(model: type[BaseModel], location: tuple[int | str, ...]) -> str:
    tables = {
        name: field.annotation
        for name, field in Scenario.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
    }
    fields = (tables.get(str(location[0]), model) if len(location) > 1 else model).model_fields
    homes = [name for name, table in tables.items() if location[-1] in table.model_fields]
    if homes and not issubclass(model, Attack):
        return f"Did you mean '{homes[0]}.{location[-1]}'?"
    return suggest(location[-1], fields)
