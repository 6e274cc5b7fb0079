"""Play many runs a round at a time, so that a defence judges all their records at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from wsnlab.sim import Defence, Engine, Scenario
from wsnlab.sim.defence import Guard
from wsnlab.sim.defence.base import Judge
from wsnlab.sim.observer.settings import Observer
from wsnlab.sim.records.blocks import Block, Columns, exact, stack
from wsnlab.sim.records.recorder import Recorder
from wsnlab.sim.round.state import NOBODY

ROWS_AT_ONCE = 4000  # more would no longer fit the processor's cache
WORTH_WORKERS = 500_000  # records in all; with fewer, starting workers takes longer than they save
SUMS = ("rounds_lived", "served", "delivered", "energy")


@dataclass(frozen=True)
class Play:
    """One run. If it is `spared`, its attackers behave well."""

    scenario: Scenario
    run: int
    spared: bool = False


@dataclass(frozen=True)
class Played:
    rounds: Columns
    nodes: Columns  # for each: its `attack`, the `SUMS`, and the round of its `first_attack`
    flagged: list[np.ndarray]  # by round
    shunned: list[np.ndarray]
    records: Columns | None  # if they were asked for

    def fates(self) -> Columns:
        """For each node: how often it was flagged and shunned, and how soon after it attacked."""
        began, shunned = self.nodes["first_attack"], np.concatenate([NOBODY, *self.shunned])
        when = np.repeat(np.arange(1, len(self.shunned) + 1), list(map(len, self.shunned)))
        size, caught, since = len(began), np.full(len(began), np.nan), when > began[shunned]
        np.fmin.at(caught, shunned[since], when[since])
        return {
            "rounds_lived": self.nodes["rounds_lived"].astype(int),
            "flags": np.bincount(np.concatenate([NOBODY, *self.flagged]), minlength=size)[:size],
            "rounds_shunned": np.bincount(shunned, minlength=size),
            "first_attack": began,
            "rounds_to_detection": caught - began,
        }


Task = tuple[Defence | None, Sequence[Play]]
"""Runs under one defence, or under none. Their scenarios may differ in attacks and seed."""


def play_all(
    tasks: Sequence[Task], jobs: int = 1, keep_records: bool = False
) -> Iterator[tuple[int, Played]]:
    """Each run in order, with the place of its task. `jobs` changes no result."""
    runs = [play.scenario for _, plays in tasks for play in plays]
    fair, batches = -(-len(runs) // jobs), []
    for place, (defence, plays) in enumerate(tasks):
        most = min(max(ROWS_AT_ONCE // runs[0].network.nodes, 1), fair)
        most = most if defence is None or defence.by_row else 1
        count = -(-len(plays) // most)
        count = min(count + (count > 1) * (-count % jobs), len(plays))  # so that all end together
        ends = np.linspace(0, len(plays), count + 1).round().astype(int)
        batches += [(place, defence, plays[first:last]) for first, last in pairwise(ends)]
    with Parallel(jobs, return_as="generator") as parallel:
        done = parallel(delayed(play_together)(*batch[1:], keep_records) for batch in batches)
        for played, (place, *_) in zip(done, batches, strict=True):
            yield from ((place, each) for each in played)


def workers_for(scenario: Scenario, runs: int, cores: int) -> int:
    """How many processes so many runs are worth."""
    return cores if runs * scenario.rounds * scenario.network.nodes >= WORTH_WORKERS else 1


def play_together(
    defence: Defence | None, plays: Sequence[Play], keep_records: bool = False
) -> list[Played]:
    """A network without a defence has no use for watchdogs, so it does not pay for them."""
    engines = [_engine(play, defence) for play in plays]
    size, count = engines[0].network.size, len(engines)
    sums, began = np.zeros((len(SUMS), count * size)), np.full(count * size, np.nan)
    rounds, kept = [], []
    with threadpool_limits(1):
        for block, live, run in _steps(engines, defence):
            records = block.records
            node = exact(records, "node")
            row, delivered = run * size + node, records["readings_delivered"]
            spoilt = np.nan_to_num(records.get("readings_spoilt", 0))
            served = (delivered - spoilt) / np.maximum(records["readings_sent"], 1)
            amounts = (
                records["node"] == node,
                served,
                delivered,
                exact(records, "expended_energy"),
            )
            sums += [np.bincount(row, each, count * size) for each in amounts]
            acting = row[records["label"] > 0]
            began[acting] = np.fmin(began[acting], records["round"][0])
            rounds.append(block.rounds | {"place": live})
            kept += [records | {"place": run}] * keep_records
    all_rounds, all_records = _apart(rounds, count), _apart(kept, count) if kept else None
    nodes = dict(zip(SUMS, sums, strict=True), first_attack=began)
    return [
        Played(
            all_rounds[k],
            {name: values[k * size : (k + 1) * size] for name, values in nodes.items()}
            | {"attack": engine.adversary.code},
            engine.guard.flagged if engine.guard else [],
            engine.guard.shunned if engine.guard else [],
            (all_records and all_records[k]) or None,
        )
        for k, engine in enumerate(engines)
    ]


def _engine(play: Play, defence: Defence | None) -> Engine:
    scenario, guard = play.scenario, None
    if defence is None:
        scenario = scenario.model_copy(update={"observer": Observer(kind="ideal")})
    else:
        guard = Guard(None, defence.response, scenario.network.nodes)
    without = [attack.kind for attack in scenario.attacks] * play.spared
    return Engine(scenario, play.run, without, guard)


def _steps(
    engines: list[Engine], defence: Defence | None
) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
    """For each round: the records of all runs that lasted so long, those runs, and each row's."""
    scenario, playing = engines[0].scenario, dict(enumerate(e.rounds() for e in engines))
    recorder, known = Recorder(scenario, len(engines)), scenario.collection.known
    judge = defence and Judge(defence, len(engines))
    while True:
        rows = {}
        for place, rounds in playing.items():
            if round := next(rounds, None):
                rows[place] = recorder.add(round)
        if not rows:
            return
        playing, block = {place: playing[place] for place in rows}, recorder.take()
        live = np.array(list(rows))
        run = live.repeat(list(rows.values()))
        if judge:
            flagged = judge({name: block.records[name] for name in known}, run)
            names = block.records["node"][flagged].astype(int)
            ends = run[flagged].searchsorted(live, "right").tolist()
            for place, first, last in zip(rows, [0, *ends], ends, strict=False):
                if guard := engines[place].guard:
                    guard.flag(names[first:last])
        yield block, live, run


def _apart(parts: list[Columns], runs: int) -> list[Columns]:
    """One table for each run, from tables with its `place`."""
    table = stack(parts)
    place = table.pop("place")
    order, ends = place.argsort(kind="stable"), np.bincount(place, minlength=runs).cumsum()
    return [
        {name: column[rows] for name, column in table.items()}
        for rows in np.split(order, ends[:-1])
    ]
