"""Features that a base station can work out from a round and the rounds before it.

Rounds are taken one at a time, so that no later round, and no label, can reach a feature.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import RECORDS, SENSED, WSN_DS, words
from wsnlab.detect.errors import DataError
from wsnlab.detect.model.clusters import NEEDS as CLUSTER
from wsnlab.detect.model.clusters import Clusters, ratio, worked_out
from wsnlab.detect.model.encoding import LARGEST

UNDEFINED = -1.0  # a mean or a ratio of nothing
MOST_STRAYS = 0.02  # the share of rows that may repeat a node's round, or follow a gap

# The features worth remembering. A table that has none of them has all its numbers remembered.
WATCHED = words("""
    adv_s adv_r join_r sch_s data_r data_sent_to_bs dist_ch_to_bs expended_energy
    adv_power relay_s airtime""")
# Those of an observer that is not ideal. What is missing, and where witnesses differ, is evidence.
OF_NODES = words(
    "reported twin_db replay_db noise_db noise_floor close.twin close.replay close.noise"
)
OF_HEADS = words("unanswered answered disagreement forwarded cluster.arrived cluster.silenced")
COUNTS = ("node.rounds", "node.terms", "node.since_term")
# A feature's mean over the node's rounds, over its rounds as head, and over all heads of the run.
MEANS = ("mean", "as_head", "all_heads")
SCOPES = (*MEANS, "total", "all_nodes")
OF_RUN = ("all_heads", "all_nodes")
IF_HEAD = ".if_head"  # ends the name of a feature that is undefined for a member


def offered(data: Dataset, steady: bool = False) -> tuple[str, ...]:
    """The names of the history features that can be made from the features of `data`.

    `steady` keeps those that do not drift as an honest run goes on, for a normal-only detector.
    """
    own = [name for name in data.features if name not in made(data)]
    numeric = [name for name in own if data.table[name].dtype != "category"]
    watched = [name for name in WATCHED if name in numeric] or numeric
    if data.format == RECORDS.name:  # with the readings' features, and those of plug-ins
        added = (name for name in numeric if name in SENSED or name not in RECORDS.features)
        watched = list(dict.fromkeys([*watched, *added]))
    if "is_ch" not in numeric:
        return tuple(f"{name}.mean" for name in watched)
    # WSN-DS's who_ch is not used: most black and gray holes name another node there, a leak.
    known = {*numeric, *(["head"] if "head" in data.excluded else [])} - {*data.dropped}
    cluster = [name for name, needs in CLUSTER.items() if known.issuperset(needs)]
    shares = [name for name in cluster if name.startswith("cluster.forwarded")]
    if steady:
        past = ["node.since_term", *(f"{name}.as_head" for name in shares)]
        return (*cluster, *(name + IF_HEAD for name in past))
    means = [f"{name}.{scope}" for scope in MEANS for name in watched]
    means += [f"{name}.{scope}" for scope in MEANS[1:] for name in shares]
    means += ["cluster.slots_used.mean"] if "cluster.slots_used" in cluster else []
    for names, scopes in (OF_NODES, ("mean", "all_nodes")), (OF_HEADS, MEANS[1:]):
        means += [f"{n}.{scope}" for scope in scopes for n in names if n in (*numeric, *cluster)]
    # An honest head whose battery runs out in mid-round looks like a grayhole.
    spent = ["expended_energy.total"] if "expended_energy" in numeric else []
    return tuple(dict.fromkeys([*cluster, *COUNTS, "is_ch.mean", *spent, *means]))


def with_history(data: Dataset, names: Sequence[str] | None = None) -> Dataset:
    """`data` with these history features, or with all that it offers. It must hold whole runs."""
    names = tuple(offered(data) if names is None else names)
    if not names:
        raise DataError("History needs a feature that holds numbers, and this data has none.")
    if taken := [name for name in names if name in data.table and name not in data.history]:
        raise DataError(f"History needs the name of your column {taken[0]!r}. Rename that column.")
    run, node, step = _positions(data)
    memory = Memory(names, nodes=node.max() + 1, runs=run.max() + 1)
    if missing := [name for name in memory.needs if name not in data.table]:
        raise DataError(
            f"The model's history needs columns that this data lacks: {', '.join(missing)}. "
            "Add them, or train a model on data like this."
        )
    order = np.lexsort((node, step))
    columns = {name: _numbers(data.table[name])[order] for name in memory.needs}
    run, node = run[order], node[order]
    identity = np.asarray(data.names)[order]
    values = np.empty((len(data), len(names)), np.float32, order="F")
    ends = np.bincount(step).cumsum()
    for rows in map(slice, [0, *ends[:-1]], ends):
        present = {name: column[rows] for name, column in columns.items()}
        values[order[rows]] = memory.add(present, node[rows], run[rows], identity[rows])
    added = pd.DataFrame(values, data.table.index, list(names), copy=False)
    return replace(
        data,
        table=pd.concat([data.table.drop(columns=list(names), errors="ignore"), added], axis=1),
        features=tuple(dict.fromkeys([*data.features, *names])),
        history=tuple(dict.fromkeys([*data.history, *names])),
    )


def made(data: Dataset) -> tuple[str, ...]:
    """The history features that `data` has been given already."""
    return tuple(name for name in data.features if name in data.history)


def sources(names: Iterable[str]) -> list[str]:
    """The columns from which these history features are worked out."""
    needs: list[str] = []
    for name in (name.removesuffix(IF_HEAD) for name in names):
        source, scope = (name, "") if name in CLUSTER else name.rsplit(".", 1)
        needs += [] if name in COUNTS else CLUSTER.get(source, [source])
        needs += ["is_ch"] if scope in MEANS[1:] or name in COUNTS[1:] else []
    return list(dict.fromkeys(needs))


class Memory:
    """Running totals for some nodes and runs, each numbered from 0."""

    def __init__(self, names: Sequence[str], nodes: int, runs: int = 1) -> None:
        self.names, self.needs = tuple(names), sources(names)
        self._plain = [name.removesuffix(IF_HEAD) for name in names]
        self._if_head = np.array([name.endswith(IF_HEAD) for name in names], bool)
        means = [name.rsplit(".", 1) for name in self._plain if name not in (*CLUSTER, *COUNTS)]
        self._watched = {scope: [name for name, of in means if of == scope] for scope in SCOPES}
        used = (*self._plain, *(name for name, _ in means))
        self._of_round = [name for name in CLUSTER if name in used]
        self._totals = {
            scope: np.zeros((runs if scope in OF_RUN else nodes, 2, len(watched)))
            for scope, watched in self._watched.items()
        }
        self._means = {scope: np.full_like(t[:, 0], np.nan) for scope, t in self._totals.items()}
        self._rounds, self._terms, self._last_term = np.zeros((3, nodes))

    def add(
        self,
        present: Mapping[str, np.ndarray],
        node: np.ndarray,
        run: np.ndarray,
        identity: np.ndarray,
    ) -> np.ndarray:
        """Take in the next round of some runs, sorted by run, and give a column for each name.

        `identity` is each node as the `head` column would name it.
        """
        if (more := node.max(initial=-1) + 1 - len(self._rounds)) > 0:  # new names
            self._make_room(more)
        clusters = Clusters(present, run, identity)
        head = clusters.is_head
        of = {**present, **{name: worked_out(name, clusters) for name in self._of_round}}
        self._rounds[node] += 1
        self._terms[node] += head
        rounds, last = self._rounds[node], self._last_term[node]
        since = np.where(last > 0, rounds - last, np.nan)
        of |= dict(zip(COUNTS, (rounds, self._terms[node], since), strict=True))
        self._last_term[node[head]] = rounds[head]

        for scope, watched in self._watched.items():
            if not watched:
                continue
            owner = run if scope in OF_RUN else node
            rows = np.flatnonzero(head) if scope in MEANS[1:] else slice(None)
            self._count(scope, owner[rows], np.array([of[name][rows] for name in watched]).T)
            means = self._means[scope][owner]
            of |= {f"{name}.{scope}": means[:, k] for k, name in enumerate(watched)}
        result = np.array([of[name] for name in self._plain])
        result[~np.isfinite(result) | (~head & self._if_head[:, None])] = UNDEFINED
        return result.clip(-LARGEST, LARGEST).astype(np.float32).T

    def _count(self, scope: str, owner: np.ndarray, values: np.ndarray) -> None:
        """Add a row of values to each owner's totals. One owner's rows follow each other."""
        counted = np.isfinite(values)
        amounts = np.stack([np.where(counted, values, 0), counted], axis=1)
        if len(starts := np.flatnonzero(np.diff(owner, prepend=-1))) < len(owner):
            owner, amounts = owner[starts], np.add.reduceat(amounts, starts)
        self._totals[scope][owner] = totals = self._totals[scope][owner] + amounts
        sums, counts = totals.swapaxes(0, 1)
        self._means[scope][owner] = sums if scope == "total" else ratio(sums, counts)

    def _make_room(self, nodes: int) -> None:
        counts = (self._rounds, self._terms, self._last_term)
        self._rounds, self._terms, self._last_term = np.pad(counts, ((0, 0), (0, nodes)))
        for scope in set(SCOPES) - set(OF_RUN):
            self._totals[scope] = np.pad(self._totals[scope], ((0, nodes), (0, 0), (0, 0)))
            self._means[scope] = np.pad(
                self._means[scope], ((0, nodes), (0, 0)), constant_values=np.nan
            )


def _numbers(column: pd.Series) -> np.ndarray:
    if column.dtype == "category" and column.notna().any():
        raise DataError(f"History needs numbers in column {column.name!r}, which holds text.")
    return column.to_numpy(float, na_value=np.nan)


def _positions(data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's run, its node among those of all runs, and its round within the run, from 0."""
    advice = "Give whole runs, as they were logged, or use a method without history."
    if data.format == WSN_DS.name and (data.run is None or data.node is None):
        raise DataError(
            "This copy of WSN-DS has lost its order or its id column, so no node's earlier "
            f"rounds can be found. {advice}"
        )
    if data.names is None or data.time is None or not len(data):
        raise DataError(
            "History needs a number in every row of the columns node and round, and a column "
            "run if there are several. Add them, or use a method without history."
        )
    run = np.zeros(len(data), int) if data.run is None else pd.factorize(data.run, sort=True)[0]
    node, moment = (_within(run, values) for values in (data.names, data.time))
    first = np.full(run.max() + 1, len(data))
    np.minimum.at(first, run, moment)
    step = moment - first[run]

    order = np.lexsort((step, node))
    gaps = np.diff(step[order])[np.diff(node[order]) == 0]
    for strays, problem in (
        (gaps == 0, "repeat a node's round, as if runs were mixed or rows copied"),
        (gaps > 1, "follow a gap in their node's rounds, as if rows were sampled or removed"),
    ):
        if strays.sum() > MOST_STRAYS * len(data):
            raise DataError(
                f"History cannot be worked out: {strays.sum():,} of {len(data):,} rows {problem}. "
                + advice
            )
    return run, node, step


def _within(run: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Numbers from 0 for the distinct pairs, in order of run and then of value."""
    ranks = pd.factorize(values, sort=True)[0]
    return pd.factorize(run * (ranks.max() + 1) + ranks, sort=True)[0]
