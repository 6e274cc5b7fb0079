"""What a model learned from, so that it is never scored on the same again."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import fingerprints
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import NSL_KDD, RECORDS, WSN_DS
from wsnlab.detect.data.runs import node_column
from wsnlab.detect.splitting.groups import copies, is_coarse, one_of_each

DECIMALS = 5  # that wsn-ds.csv keeps of the records
NODES_PER_SITE = 1_000_000
PUBLISHED_REPEATS = 0.05  # NSL-KDD's test file repeats 3% of training, and is always scored whole
ANOTHER_SEED = "Simulate with another `seed=`."


@dataclass(frozen=True)
class Seen:
    """A mask of the rows that a model knows, why it does, and how to get others."""

    rows: np.ndarray
    cause: str
    fix: str


@dataclass(frozen=True)
class Unseen:
    """The rows that may be scored, and what to say of the others."""

    rows: np.ndarray
    note: str | None = None


@dataclass(frozen=True, eq=False)
class Learned:
    """Simulated rows are known by their network. Others are known by their values."""

    networks: tuple[int, ...] = ()
    nodes: tuple[int, ...] = ()  # of sites, where the same attackers stand in every run
    attackers: tuple[int, ...] = ()  # those of `nodes` that attacked
    files: tuple[str, ...] = ()  # the SHA-256 of each
    columns: tuple[str, ...] = ()
    rounded: bool = False
    prints: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))  # of `columns`
    whole: bool = True  # if not, `prints` has only the lowest: a sample of the rows
    devices: tuple[str, ...] = ()  # the nodes that attacked, in a table that has no site
    narrow: "Learned | None" = None  # by the features alone, for data that lacks other columns

    @classmethod
    def of(cls, data: Dataset, rows: np.ndarray) -> "Learned":
        """What training on these rows learns from."""
        simulated = data.format in (RECORDS.name, WSN_DS.name)
        # wsn-ds.csv and the records must recognise each other.
        columns = tuple(c for c in data.measurements if not simulated or c in WSN_DS.features)
        columns = () if is_coarse(data) else columns
        nodes, attacks = site_nodes(data)[rows], data.known_labels[rows] != data.normal
        used = tuple(name for name in columns if name in data.features)
        narrow = replace(data, measured=used) if used and used != columns else None
        return cls(
            devices=() if simulated else _devices(data, rows),
            narrow=None if narrow is None else cls.of(narrow, rows),
            networks=() if data.network is None else _distinct(data.network[rows]),
            nodes=_distinct(nodes),
            attackers=_distinct(nodes[attacks]),
            files=tuple(data.checksums.values()),
            columns=columns,
            rounded=simulated,
            prints=np.unique(_prints(data.table, columns, simulated)[rows if columns else []]),
        )

    def to_json(self) -> dict[str, Any]:
        """As a model's manifest holds it."""
        prints = b64encode(self.prints.astype("<u8").tobytes()).decode()
        return vars(self) | {"prints": prints, "narrow": self.narrow and self.narrow.to_json()}

    @classmethod
    def from_manifest(cls, manifest: dict[str, Any]) -> "Learned":
        """Release 0.1.0 knew no networks, and kept the 512 lowest fingerprints."""
        if "learned" in manifest:
            stored = manifest["learned"]
            parts: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()
            }
            parts["prints"] = np.frombuffer(b64decode(stored["prints"]), "<u8")
            if stored.get("narrow"):
                parts["narrow"] = cls.from_manifest({"learned": stored["narrow"]})
            return cls(**parts)
        sketch = manifest.get("sketch") or {"features": (), "rounded": False, "lowest": ()}
        return cls(
            files=tuple(manifest.get("trained_on", ())),
            columns=tuple(sketch["features"]),
            rounded=sketch["rounded"],
            prints=np.array(sketch["lowest"], np.uint64),
            whole=False,
        )

    def seen(self, data: Dataset) -> Seen:
        """The rows of the networks, the attackers, the runs or the rows that were learned from."""
        rows, known = np.zeros((2, len(data)), bool)
        cause, fix = "are from networks that the model learned from", ANOTHER_SEED
        if data.network is not None and self.networks:
            rows, known = np.isin(data.network, self.networks), data.network >= 0
        nodes = site_nodes(data)
        if np.isin(nodes[data.known_labels != data.normal], self.attackers).any():
            rows = rows | np.isin(nodes, self.nodes)
            cause = "are from networks, or from nodes of this site, that the model learned from"
            fix = "Use another `seed=`, with other attackers or other places."
        if not known.all() and (repeated := self._repeated(data) & ~known).any():
            rows, cause = rows | repeated, "repeat data that the model learned from"
            fix = "Test on other rows." if data.network is None else fix
        return Seen(rows, cause, fix)

    def unseen(self, data: Dataset) -> Unseen:
        """The rows that can be scored fairly."""
        seen = self.seen(data)
        rows = np.flatnonzero(~seen.rows)
        if len(set(data.known_labels[rows])) < min(2, len(set(data.known_labels))):
            what = "The rows of every class but one" if len(rows) else "All rows"
            return Unseen(rows[:0], f"{what} {seen.cause}, so none can be scored. {seen.fix}")
        left_out = (
            f"{seen.rows.sum():,} of the {len(data):,} rows {seen.cause}, and were not scored."
        )
        notes = [left_out] * (len(rows) < len(data))
        # A row that is repeated thousands of times must not decide the score.
        as_published = data.format == NSL_KDD.name and not notes
        if data.run is None and data.network is None and not as_published:
            once = rows[one_of_each(copies(data).numbers[rows], 0)]
            if len(once) < len(rows):
                notes += [f"{len(rows):,} rows hold {len(once):,} distinct rows. Each counts once."]
                rows = once
        if known := set(self.devices).intersection(_devices(data, rows)):
            notes += [
                f"{len(known):,} of the attacking nodes also attacked in training, so the score "
                "does not show how well a new attacker is found."
            ]
        return Unseen(rows, " ".join(notes) or None)

    def _repeated(self, data: Dataset) -> np.ndarray:
        if not len(self.prints) or any(name not in data.table for name in self.columns):
            if self.narrow:
                return self.narrow._repeated(data)
            return np.full(len(data), bool(set(data.checksums.values()) & set(self.files)))
        prints = _prints(data.table, self.columns, self.rounded)
        met = self.prints[np.minimum(self.prints.searchsorted(prints), len(self.prints) - 1)]
        rows = pd.DataFrame({"print": prints, "met": met == prints})
        if data.run is None and self.whole:
            published = data.format == NSL_KDD.name and rows["met"].mean() < PUBLISHED_REPEATS
            return rows["met"].to_numpy() & (not published)
        # Independent runs share a few rows by chance, so a run is judged as a whole.
        run = np.zeros(len(data), int) if data.run is None else data.run
        rows = rows.assign(run=run)[self.whole | (prints <= self.prints[-1])]
        shares = rows.drop_duplicates().groupby("run")["met"].mean()
        seen = np.isin(run, shares.index[shares > (0.1 if data.run is None else 0.5)])
        return seen | (seen.any() & ~np.isin(run, shares.index))  # too short to be in the sample


def site_nodes(data: Dataset) -> np.ndarray:
    """For each row, a number for its node at its site, or -1 if attackers are placed afresh."""
    if data.site is None or data.node is None:
        return np.full(len(data), -1)
    return np.where(data.site > 0, data.site * NODES_PER_SITE + data.node.astype(int), -1)


def _devices(data: Dataset, rows: np.ndarray) -> tuple[str, ...]:
    if (nodes := node_column(data.table)) is None or data.normal is None:
        return ()
    attackers = nodes.iloc[rows][data.known_labels[rows] != data.normal].dropna().unique()
    return tuple(sorted(str(name).removesuffix(".0") for name in attackers))


def _distinct(numbers: np.ndarray) -> tuple[int, ...]:
    return tuple(np.sort(pd.unique(numbers[numbers >= 0])).tolist())


def _prints(table: pd.DataFrame, columns: tuple[str, ...], rounded: bool) -> np.ndarray:
    def alike(column: pd.Series) -> pd.Series:
        """As floats, since 1 and 1.0 have different fingerprints, and so have 0 and -0."""
        if column.dtype == "category":
            return column
        return (column.round(DECIMALS) if rounded else column).astype(float) + 0

    return fingerprints(table, columns, alike)
