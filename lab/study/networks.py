"""A study without methods: what its jobs measure, and which networks are set side by side."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from wsnlab.sim import Defence, Engine, Scenario
from wsnlab.sim.records.blocks import Columns, stack
from wsnlab.sim.records.results import summarise
from wsnlab.study.cells import Cell, axis_value, shown
from wsnlab.study.file import DEATHS, NETWORK_SCORES
from wsnlab.study.outcomes import Lived

MOST_POINTS = 400  # on a curve
NO_DEFENCE = "no defence"
PROTOCOL_KEYS = ("protocol", "protocol.kind")


def live(scenario: Scenario, defence: Defence | None, beside_defences: bool) -> Lived:
    """Play each run to its end. Beside defences, a network without one pays for no watchdogs."""
    rounds = np.unique(np.linspace(1, scenario.rounds, MOST_POINTS).round().astype(int))
    results, sums, squares = [], dict[str, np.ndarray](), dict[str, np.ndarray]()
    for table in _round_tables(scenario, defence, beside_defences):
        results.append(asdict(summarise(table, scenario.timing.round_s)))
        reached = np.minimum(rounds, len(table["round"])) - 1  # after its end, a run stays as it is
        curves = {
            "alive": table["honest_alive"] - table["honest_deaths"],
            "energy_left": table["honest_energy_left"],
            "readings_delivered": table["honest_delivered"].cumsum(),
        }
        for name, values in curves.items():
            sums[name] = sums.get(name, 0) + values[reached].astype(float)
            squares[name] = squares.get(name, 0) + values[reached].astype(float) ** 2
    first, second = ({k: each.tolist() for k, each in part.items()} for part in (sums, squares))
    return Lived(scenario.seed, results, rounds.tolist(), first, second)


def _round_tables(
    scenario: Scenario, defence: Defence | None, beside_defences: bool
) -> Iterator[Columns]:
    runs = range(scenario.fewest_runs)
    if beside_defences:
        from wsnlab.defence.together import Play, play_all

        tasks = [(defence, [Play(scenario, run) for run in runs])]
        return (played.rounds for _, played in play_all(tasks))
    return (stack([block.rounds for block in Engine(scenario, run).blocks()]) for run in runs)


@dataclass(frozen=True)
class Comparison:
    """Networks that differ in one thing. `setting` is a cell with all that they have in common."""

    setting: Cell
    networks: dict[tuple[str, str], str]  # by cell and defence, the name in tables and legends


def comparisons(cells: list[Cell], defences: list[str]) -> list[Comparison]:
    """They compare the swept protocols; else the defences; else the first swept key, or cases."""
    found: dict[str, Comparison] = {}
    for cell, defence in product(cells, [NO_DEFENCE, *defences]):
        key = next((key for key in PROTOCOL_KEYS if key in cell.values), None)
        key = key or (None if defences else next(iter(cell.values), None))
        name = "" if key is None else shown(cell.values[key])
        name = name if key in (None, *PROTOCOL_KEYS) else f"{key}={name}"
        case, values = cell.case, {k: value for k, value in cell.values.items() if k != key}
        if key is None and not defences:
            name, case = cell.name, ""
        parts = [case, *(f"{k}={shown(value)}" for k, value in values.items())]
        title = ", ".join(filter(None, parts))
        setting = replace(cell, name=title or "all", case=case, values=values)
        name = ", ".join(filter(None, (name, defence * bool(defences))))
        found.setdefault(title, Comparison(setting, {})).networks[cell.name, defence] = name
    return list(found.values())


@dataclass(frozen=True)
class NetworkResults:
    runs: pd.DataFrame  # a row for each cell, defence, repeat and run
    curves: pd.DataFrame  # for each cell, defence, quantity and round: `mean`, `low` and `high`
    comparisons: list[Comparison]

    def table(self, comparison: Comparison, score: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A column for each network, and a row for each run; and where a death never came.

        There the first has the rounds that were played, which the true value is above.
        """
        names = pd.Series(comparison.networks, name="network").rename_axis(["cell", "defence"])
        rows = self.runs.join(names, ["cell", "defence"], "inner")
        never = rows[score].isna() & (score in DEATHS)
        rows = rows.assign(value=rows[score].mask(never, rows["rounds"]), never=never)
        wide = rows.pivot(index=["repeat", "run"], columns="network", values=["value", "never"])
        done = [name for name in names if name in set(rows["network"])]
        if not done:
            return pd.DataFrame(), pd.DataFrame()
        return wide["value"][done].astype(float), wide["never"][done].eq(True)


def gather(
    cells: list[Cell], defences: list[str], done: Mapping[tuple[str, str, int], Lived]
) -> NetworkResults:
    """`done` is by cell, defence and repeat."""
    from scipy import stats

    swept = list(dict.fromkeys(key for cell in cells for key in cell.values))
    by_name, runs, parts = {cell.name: cell for cell in cells}, [], dict[tuple, list[Lived]]()
    for (name, defence, repeat), lived in done.items():
        cell = by_name[name]
        values = {
            key: axis_value(cell.values[key]) if key in cell.values else None for key in swept
        }
        keys = {"cell": name, "defence": defence, "repeat": repeat, "seed": lived.seed}
        runs += [keys | ({"case": cell.case} if cell.case else {}) | values | r for r in lived.runs]
        parts.setdefault((name, defence), []).append(lived)
    curves = []
    for (name, defence), lives in parts.items():
        count = sum(len(lived.runs) for lived in lives)
        for quantity in lives[0].sums:
            mean = np.sum([lived.sums[quantity] for lived in lives], axis=0) / count
            square = np.sum([lived.squares[quantity] for lived in lives], axis=0) / count
            variance = np.maximum(square - mean**2, 0) / max(count - 1, 1)
            half = stats.t.ppf(0.975, count - 1) * variance**0.5
            keys = {"cell": name, "defence": defence, "quantity": quantity}
            band = {"mean": mean, "low": np.maximum(mean - half, 0), "high": mean + half}
            curves.append(pd.DataFrame(keys | {"round": lives[0].rounds} | band))
    columns = ["cell", "defence", "repeat", "run", "rounds", *NETWORK_SCORES]
    table = pd.DataFrame(runs) if runs else pd.DataFrame(columns=columns)
    return NetworkResults(
        table.astype(dict.fromkeys(NETWORK_SCORES, float)),
        pd.concat(curves) if curves else pd.DataFrame(columns=["cell", "defence", "quantity"]),
        comparisons(cells, defences),
    )
