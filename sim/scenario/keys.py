"""A scenario's keys before they are checked: its file, its base and the overrides."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from wsnlab.sim.mobility.settings import WALKING
from wsnlab.sim.protocols import PROTOCOLS, Protocol
from wsnlab.sim.scenario.section import ScenarioError, suggest
from wsnlab.sim.scenario.series import PACKED

Keys = dict[str, Any]

# Keys that say the same thing in different ways: a later one displaces an earlier.
_RIVALS = ({"runs", "records"}, {"share", "count", "nodes"})
# Keys that do not change what kind of network a scenario describes.
SIZES = {"name", "description", "format", "seed", "runs", "records", "rounds"}
# The key of each table that may name a file.
FILES = {"network": "positions", "channel": "links", "sensing": "readings", "mobility": "trace"}
PLAYED = {"sensing": "recorded", "mobility": "trace"}  # the kinds that play those files


def shipped_scenarios() -> dict[str, Path]:
    """The scenario files that come with the package, by name."""
    folder = Path(str(files("wsnlab.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read(name: str, folder: Path, children: tuple[Path, ...]) -> Keys:
    """The keys of a shipped scenario or a file. `children` are the files that are built on it."""
    shipped = shipped_scenarios()
    path = (shipped.get(name) or folder / name).resolve()
    if path.is_dir():
        raise ScenarioError("this is a folder. Give a TOML file, such as its scenario.toml.")
    if not path.is_file():
        raise ScenarioError(f"'{name}' is no file and no shipped name. {suggest(name, shipped)}")
    if path in children:
        raise ScenarioError(f"base: {name} is built on itself. Remove one `base`.")
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise ScenarioError(f"{path.name} is not valid TOML in UTF-8: {error}.") from None
    if not keys:
        raise ScenarioError(f"{path.name} sets no key. Start from `wsnlab copy default`.")
    own = {"name": re.sub(r"[^\w. -]", "-", path.stem)[:80], "description": ""}
    return inherit(own | keys, path.parent, (*children, path))


def inherit(keys: Keys, folder: Path, children: tuple[Path, ...]) -> Keys:
    """These keys, laid over those of their `base`."""
    base = read(str(keys.pop("base")), folder, children) if "base" in keys else {}
    if keys.get("format") == 1:  # it knew no other observer
        keys = {"observer": "ideal"} | keys
    return _merge(_described(base, keys), _normalise(keys, folder))


def _described(keys: Keys, changes: Iterable[str]) -> Keys:
    """A description no longer holds once the network or its attacks have changed."""
    changed = {name.partition(".")[0] for name in changes} - SIZES
    return keys | {"description": ""} if changed and "description" in keys else keys


def _normalise(keys: Keys, folder: Path) -> Keys:
    """Spell out `protocol = "sep"`, and find files from the folder of the one that names them."""
    for table in ("protocol", "radio", "channel", "observer", "sensing", "mobility"):
        if isinstance(keys.get(table), str):
            keys[table] = {"kind": keys[table]}
    if isinstance(keys.get("plugins"), str):
        keys["plugins"] = [keys["plugins"]]
    if isinstance(keys.get("plugins"), list):
        keys["plugins"] = [str((folder / str(name)).resolve()) for name in keys["plugins"]]
    for table, key in FILES.items():
        if path := file_of(keys, table):
            keys[table] = keys[table] | {key: str(folder / path)}
    return keys


def file_of(keys: Keys, table: str) -> Path | None:
    """The file that one of the tables of `FILES` names, if it does."""
    name = keys[table].get(FILES[table]) if isinstance(keys.get(table), dict) else None
    return Path(name) if isinstance(name, str) and not name.startswith(PACKED) else None


def _merge(old: Keys, new: Keys, table: str = "") -> Keys:
    displaced: set[str] = set()
    if table == "network":
        if "positions" in new:
            displaced = {"nodes", "field", "density"}
        elif {"nodes", "field", "density"} <= old.keys() | new.keys():
            order = ("field", "density") if "nodes" in new else ("nodes",)
            displaced = {next((key for key in order if key not in new), "")}
    elif table == "protocol" and "kind" in new and new["kind"] != old.get("kind", "leach"):
        displaced = old.keys() - PROTOCOLS.get(str(new["kind"]), Protocol).model_fields.keys()
    elif table == "radio" and "kind" in new and new["kind"] != old.get("kind", "first-order"):
        displaced = set(old)
    elif table in PLAYED and FILES[table] in new:
        displaced = {"kind", *WALKING}
    elif table == "mobility" and new.get("kind", "random-waypoint") != "random-waypoint":
        displaced = set(WALKING)
    elif table == "observer" and new.get("kind", "watchdogs") != "watchdogs":
        displaced = {"features"}
    else:
        displaced = {key for rivals in _RIVALS if rivals & new.keys() for key in rivals}
    merged = {key: value for key, value in old.items() if key not in displaced}
    for key, value in new.items():
        nested = isinstance(value, dict) and isinstance(old.get(key), dict)
        merged[key] = _merge(old[key], value, key) if nested else value
    return merged


def parsed(setting: str) -> tuple[str, Any]:
    """The key and the value of a setting such as `network.nodes=400`."""
    name, equals, text = (part.strip() for part in setting.partition("="))
    if not (name and equals):
        raise ScenarioError(f"'{setting}' is not KEY=VALUE. Write network.nodes=400.")
    try:
        return name, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return name, text


def override(keys: Keys, overrides: list[tuple[str, Any]]) -> Keys:
    """These keys, changed by pairs of a dotted key and its value."""
    layer: Keys = {}
    of_attacks = []
    for name, value in overrides:
        path = name.split(".")
        if path[0] == "attacks" and len(path) > 1:
            of_attacks.append((path, value))
            continue
        for key in reversed(path[1:]):
            value = {key: value}
        new = _normalise({path[0]: value}, Path())
        both = isinstance(new[path[0]], dict) and isinstance(layer.get(path[0]), dict)
        layer = (layer | {path[0]: layer[path[0]] | new[path[0]]}) if both else _merge(layer, new)
    keys = _merge(_described(keys, dict(overrides)), layer)
    for path, value in of_attacks:
        attacks = attack_tables(keys)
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


def attack_tables(keys: Keys) -> list[Keys]:
    """The `[[attacks]]` tables."""
    tables = keys.get("attacks", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ScenarioError("attacks must be a list of tables. Begin each with [[attacks]].")
    return tables
