"""From a name or a file, and overrides, to a checked scenario or one message."""

import re
import runpy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from wsnlab.sim.attacks import ATTACKS, Attack
from wsnlab.sim.mobility.settings import Mobility
from wsnlab.sim.protocols import PROTOCOLS, Protocol
from wsnlab.sim.radio.radios import RADIOS, FirstOrder, Radio
from wsnlab.sim.records.columns import NORMAL
from wsnlab.sim.records.feature import Feature
from wsnlab.sim.scenario.keys import (
    FILES,
    PLAYED,
    Keys,
    attack_tables,
    file_of,
    inherit,
    override,
    parsed,
    read,
)
from wsnlab.sim.scenario.layout import Layout
from wsnlab.sim.scenario.measured import read_links
from wsnlab.sim.scenario.positions import read_positions
from wsnlab.sim.scenario.scenario import FORMAT, Scenario
from wsnlab.sim.scenario.section import Plugin, ScenarioError, suggest
from wsnlab.sim.scenario.series import pack
from wsnlab.sim.scenario.series_files import read_readings, read_trace
from wsnlab.sim.sensing.settings import Sensing

M = TypeVar("M", bound=BaseModel)
P = TypeVar("P", bound=Plugin)
PLUGIN = "wsnlab_plugin"  # the module in which a plug-in's file runs


def load_scenario(
    source: str | Path | Scenario | Mapping[str, Any] = "default",
    overrides: Iterable[str] | Mapping[str, Any] = (),
    seed: int | None = None,
) -> Scenario:
    """Read a shipped scenario, a TOML file or a mapping of the same keys, and check it.

    An override is `key=value`, such as `network.nodes=400` or `attacks.grayhole.drop=0.2`.
    They may also come as a mapping from such keys to their values.
    """
    try:
        changes = list(
            overrides.items() if isinstance(overrides, Mapping) else map(parsed, overrides)
        )
        changes += [] if seed is None else [("seed", seed)]
        if isinstance(source, Scenario) and not changes:
            return source
        own: list[type] = []
        if isinstance(source, Scenario):
            keys = source.as_keys() | {"network": source.network.as_given()}
            own = [type(p) for p in (source.protocol, *source.attacks)]
            own += [type(p) for p in source.own_features if type(p).__module__ != PLUGIN]
        elif isinstance(source, Mapping):
            keys = inherit(dict(source), Path(), ())
        else:
            keys = read(str(source), Path(), ())
        return _build(override(keys, changes), own)
    except ScenarioError as error:
        where = f"Scenario {source}" if isinstance(source, str | Path) else "Scenario"
        raise ScenarioError(f"{where}: {error}") from error.__cause__


def _build(keys: Keys, classes: list[type]) -> Scenario:
    if keys.get("format", FORMAT) not in range(1, FORMAT + 1):
        raise ScenarioError(f"format {keys['format']} needs a later wsnlab. Upgrade it.")
    if keys.get("format") == 1 and isinstance(channel := keys.get("channel", {}), dict):
        keys = keys | {"channel": {"node_share": 1.0} | channel}  # all its fading was the nodes'
    keys = _with_tables_read(keys)
    plugins = keys.get("plugins")
    for path in plugins if isinstance(plugins, list) else ():
        classes = classes + load_plugin(Path(path))
    protocols = PROTOCOLS | {c.kind: c for c in classes if issubclass(c, Protocol)}
    attacks = ATTACKS | {c.kind: c for c in classes if issubclass(c, Attack)}
    protocol = keys.get("protocol", {})
    if not isinstance(protocol, dict):
        raise ScenarioError(f"protocol must be a name or a table. {suggest(protocol, protocols)}")
    radio = keys.get("radio", {})
    if not isinstance(radio, dict):
        raise ScenarioError(f"radio must be a name or a table. {suggest(radio, RADIOS)}")
    built: Keys = {
        "radio": _choose(RADIOS, {"kind": "first-order"} | radio, "radio"),
        "protocol": _choose(protocols, {"kind": "leach"} | protocol, "protocol"),
        "mobility": _optional(Mobility, keys, "mobility"),
        "own_features": [each() for each in classes if issubclass(each, Feature)],
        "attacks": [
            _choose(attacks, table, f"attacks.{index}")
            for index, table in enumerate(attack_tables(keys))
        ],
    }
    if any(each.needs_sensing for each in (built["protocol"], *built["attacks"])):
        keys = {"sensing": {}} | keys
    return checked(Scenario, keys | built | {"sensing": _optional(Sensing, keys, "sensing")}, "")


def _with_tables_read(keys: Keys) -> Keys:
    """The files that the keys name, replaced by what they hold."""
    keys, ids = dict(keys), None
    for key, kind in PLAYED.items():  # another kind has no use for the file
        if isinstance(keys.get(key), dict) and keys[key].get("kind", kind) != kind:
            keys[key] = {
                k: value for k, value in keys[key].items() if k not in (FILES[key], "column")
            }
    key = "network"
    try:
        if path := file_of(keys, key):
            positions, ids = read_positions(path)
            keys[key] = keys[key] | {"positions": positions}
        if path := file_of(keys, key := "channel"):
            links = read_links(path, ids, keys[key].get("number"))
            keys[key] = keys[key] | {"links": links, "number": None}
        elif isinstance(keys.get(key), dict) and keys[key].get("number") is not None:
            raise ValueError("number picks rows from a file of links. Name one in links")
        if path := file_of(keys, key := "mobility"):
            keys[key] = keys[key] | {"trace": pack(read_trace(path, ids, _nodes(keys)))}
        if path := file_of(keys, key := "sensing"):
            given = checked(Sensing, keys[key], key)
            rows = read_readings(path, ids, _nodes(keys), given.column, given.interval_s)
            keys[key] = keys[key] | {"readings": pack(rows), "column": None}
    except ScenarioError:
        raise
    except ValueError as error:
        raise ScenarioError(f"{key}: {error}.") from error
    return keys


def _nodes(keys: Keys) -> int:
    return checked(Layout, keys.get("network", {}), "network").nodes


def _optional(model: type[M], keys: Keys, key: str) -> M | None:
    """A table that may be left out, or switched off by its kind."""
    table = keys.get(key)
    if isinstance(table, dict) and table.get("kind") == "none" and not table.get("base_path"):
        return None
    return None if table is None else checked(model, table, key)


def load_plugin(path: Path) -> list[type]:
    if not path.is_file():
        raise ScenarioError(f"plugins: there is no file {path}. Paths start at the scenario's.")
    try:
        names = runpy.run_path(str(path), run_name=PLUGIN)
    except Exception as error:
        raise ScenarioError(f"plugins: {path} failed with {error!r}. Mend it.") from error
    classes = [value for value in names.values() if isinstance(value, type)]
    classes = [value for value in classes if value.__module__ == PLUGIN]
    found = [each for each in classes if issubclass(each, Plugin) and "kind" in vars(each)]
    # A feature without a name is refused later, unless it is only the parent of others.
    features = [each for each in classes if issubclass(each, Feature)]
    features = [each for each in features if "name" in vars(each) or not each.__subclasses__()]
    if not found and not features:
        raise ScenarioError(
            f"plugins: {path} needs a Feature, or an Attack or a Protocol that sets `kind`."
        )
    for plugin in found:
        if plugin.kind in ATTACKS or plugin.kind in PROTOCOLS:
            raise ScenarioError(f"plugins: the kind '{plugin.kind}' is taken. Rename yours.")
        if issubclass(plugin, Attack) and getattr(plugin, "label", NORMAL) == NORMAL:
            raise ScenarioError(f"plugins: give {plugin.__name__} a `label` other than Normal.")
    return [*found, *features]


def _choose(kinds: Mapping[str, type[P]], table: Keys, where: str) -> P:
    keys = dict(table)
    kind = str(keys.pop("kind", ""))
    if kind not in kinds:
        problem = f"'{kind}' is unknown" if kind else "is missing"
        raise ScenarioError(f"{where}.kind {problem}. {suggest(kind, kinds)}")
    return checked(kinds[kind], keys, where)


def checked(model: type[M], keys: Keys, where: str) -> M:
    """The settings that these keys give, or one message."""
    try:
        return model.model_validate(keys)
    except ValidationError as failure:
        # A misspelt key is the likely cause of any other complaint.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in (where, *error["loc"]) if part != "")
    if error["type"] == "extra_forbidden":
        raise ScenarioError(f"{key} is not a key. {_nearest_key(model, error['loc'])}")
    if error["type"] == "value_error":
        raise ScenarioError(
            f"{key}{': ' if key else ''}{error['ctx']['error']}.".replace("?.", "?")
        )
    if error["type"] == "missing":
        raise ScenarioError(f"{key} is missing. Add it.")
    rule = re.sub(r"^\w+ should", "should", error["msg"]).replace("valid tuple", "list")
    rule = re.sub(r"a valid dictionary.*", "a table", rule).partition(" after validation")[0]
    raise ScenarioError(f"{key} {rule}, not {error['input']!r:.60}.")


def _nearest_key(model: type[BaseModel], location: tuple[int | str, ...]) -> str:
    tables: dict[str, type[BaseModel]] = {
        name: field.annotation
        for name, field in (Scenario.model_fields | model.model_fields).items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
    }
    tables |= {"radio": FirstOrder, "sensing": Sensing, "mobility": Mobility}
    fields = (tables.get(str(location[0]), model) if len(location) > 1 else model).model_fields
    homes = [name for name, table in tables.items() if location[-1] in table.model_fields]
    if homes and not issubclass(model, Attack | Radio | Sensing | Mobility):
        return f"Did you mean '{homes[0]}.{location[-1]}'?"
    return suggest(location[-1], fields)
