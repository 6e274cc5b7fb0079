"""Which format a header belongs to, and the standard name of each of its columns."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from wsnlab.detect.data.formats import (
    GROUND_TRUTH,
    NSL_KDD,
    OWN_TABLE,
    RECORDS,
    RECORDS_VERSION,
    Format,
    words,
)
from wsnlab.detect.errors import DataError
from wsnlab.detect.notes import note

# As `key` spells them.
LABEL_NAMES = words("label labels class target attacktype attack attackcat attackcategory outcome")
SAVED_INDEX = re.compile(r"unnamed[\d_: .]*|index|level_0|_*index_level_\d+_*")


def key(name: object) -> str:
    """What is left of a name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def plain(name: str) -> str:
    """The standard name of a column in a user's own table."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().split())


def recognise(
    header: list[str], metadata: bytes | None, where: str, formats: Iterable[Format]
) -> tuple[Format, list[str]]:
    """The format that has most of these columns, and the standard name of each."""
    names = _distinct([plain(name) or f"unnamed: {i}" for i, name in enumerate(header)])
    if metadata is not None:
        return _declared(metadata, where), names
    matches = [(known, _match(known, names)) for known in formats]
    matches = [match for match in matches if _fits(*match)]
    if not matches:
        return OWN_TABLE, names
    known, found = max(matches, key=lambda match: sum(map(bool, match[1])))
    for position, name in _renamed(known, names, found).items():
        found[position] = name
        note(f"Column {header[position].strip()!r} was taken to be {known.title}'s {name}.")
    others = [re.sub(r"[\W_]+", "_", name).strip("_") or name for name in names]
    return known, _distinct([name or other for name, other in zip(found, others, strict=True)])


def nsl_kdd_names(rows: list[list[str]]) -> tuple[list[str], bool] | None:
    """NSL-KDD's text files have no header, and are known by their width and protocol column."""
    rows = [row for row in rows if 41 <= len(row) <= 45 and all(row[1:41])]
    for index in (0, 1):  # pandas may have saved its index in front
        if {"tcp", "udp", "icmp"} & {plain(row[index + 1]) for row in rows}:
            names = [*[""] * index, *NSL_KDD.columns, "", ""][: len(rows[0])]
            # A true row repeats zeros. A line that does not is a header that pandas made up.
            return names, len(set(rows[0])) == len(names)
    return None


def _distinct(names: list[str]) -> list[str]:
    """Number repeated names as pandas does, so that a copy that it saved has the same ones."""
    seen: dict[str, None] = {}
    for name in names:
        candidate, count = name, 0
        while candidate in seen:
            count += 1
            candidate = f"{name}.{count}"
        seen[candidate] = None
    return list(seen)


def _match(known: Format, names: list[str]) -> list[str | None]:
    keys = [key(name) for name in names]
    found: list[str | None] = [None] * len(names)
    spellings = [
        *((name, name) for name in known.columns + known.optional),
        *known.aliases.items(),
        *((name, known.labels[0]) for name in LABEL_NAMES),
    ]
    for spelling, name in spellings:
        if name not in found and key(spelling) in keys:
            position = keys.index(key(spelling))
            found[position] = found[position] or name
    return found


def _fits(known: Format, found: list[str | None]) -> bool:
    """Whether the file has most of the format's features, or a selection and little else."""
    features = set(known.features) & set(known.columns)
    present = len(features.intersection(found))
    return present >= 0.7 * len(features) or (present >= 5 and found.count(None) <= len(found) / 5)


def _renamed(known: Format, names: list[str], found: list[str | None]) -> dict[int, str]:
    """Unknown columns that stand exactly where missing ones belong, in a file of that layout."""
    positions = [
        position
        for position, name in enumerate(found)
        if name in known.columns or not (name or SAVED_INDEX.fullmatch(names[position]))
    ]
    ours = [found[position] for position in positions]
    in_order = [name for name in ours if name] == [name for name in known.columns if name in ours]
    renamed: dict[int, str] = {}
    for change, i, j, start, end in SequenceMatcher(None, ours, known.columns).get_opcodes():
        if change == "replace" and j - i == end - start:
            renamed |= zip(positions[i:j], known.columns[start:end], strict=True)
    # With many other new columns, a gap fits by chance. The order of our records is no promise.
    likely = in_order and 2 * len(renamed) >= ours.count(None) and known is not RECORDS
    return renamed if likely else {}


def _declared(metadata: bytes, where: str) -> Format:
    """Our records, with the roles that the simulator stored beside them."""
    try:
        stored = json.loads(metadata)
        if stored["format"] > RECORDS_VERSION:
            raise DataError(
                f"{where} has records of format {stored['format']}, and this release reads up to "
                f"{RECORDS_VERSION}. Upgrade wsnlab."
            )
        roles = {plain(name): column["role"] for name, column in stored["columns"].items()}
        seen = [plain(name) for name, c in stored["columns"].items() if c.get("observable")]
        leaks = dict(stored.get("leaks", {}))
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError) as error:
        raise DataError(f"{where} has damaged wsnlab metadata. Simulate it again.") from error
    usable = ("identifier", "feature", "label")
    return replace(
        RECORDS,
        columns=tuple(roles),
        optional=(),
        identifiers=tuple(name for name, role in roles.items() if role == "identifier"),
        labels=tuple(name for name, role in roles.items() if role == "label"),
        leaks={name: GROUND_TRUTH for name, role in roles.items() if role not in usable} | leaks,
        observable=tuple(seen),
    )
