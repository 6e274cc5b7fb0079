"""Repeat the figures of docs/readings.md. DATA holds readings/, with the Intel Lab's two files.

python benchmarks/readings.py DATA fit        fit the field's keys to the temperatures
python benchmarks/readings.py DATA compare    the default field beside them
python benchmarks/readings.py DATA transfer   train on the model, and test on the real readings
python benchmarks/readings.py DATA rules      the base's error under each rule of aggregation
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from wsnlab import sim
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import strict
from wsnlab.detection.simulated import simulated
from wsnlab.sim.round.network import Network
from wsnlab.sim.sensing.field import DAY_S, Field

INTERVAL_S, ABSENT = 30, (5, 15)  # two motes have no column
BANDS = ((0, 5), (5, 10), (10, 20), (20, 30), (30, 50))  # metres
LAGS = {"30 s": 1, "5 min": 10, "1 h": 120, "4 h": 480}
FIRST_GUESS = {"level": 20, "daily_rise": 7, "night_spread": 1, "noon_spread": 4, "lasting": 0.6}
FIRST_GUESS |= {"correlation_m": 30, "correlation_s": 8000}
SEEDS = range(101, 106)
ATTACKS = [
    {"kind": "false-data", "share": 0.04, "mode": mode, "cycle": [10, 10]}
    for mode in ("bias", "replay", "event")
]


def lab(folder: Path, scratch: Path) -> dict:
    """The keys of a network of `motes` that stands where the Intel Lab's did."""
    places = pd.read_csv(folder / "mote_locs.txt", sep=" ", names=["id", "x", "y"])
    places[~places["id"].isin(ABSENT)].to_csv(scratch / "places.csv", index=False)
    network = {"positions": str(scratch / "places.csv"), "base_station": [20, 15]}
    # The lab's motes stood further apart than those of `motes`, and could reach further.
    return {"base": "motes", "network": network, "channel": {"path_loss_exponent": 3.3}}


def statistics(values: np.ndarray, places: np.ndarray) -> dict[str, float]:
    """`values` has a row for each time, and a column for each mote."""
    apart, correlation = np.abs(places[:, None] - places), np.corrcoef(values.T)
    found = {
        f"correlation, {low} to {high} m": correlation[(low < apart) & (apart <= high)].mean()
        for low, high in BANDS
    }
    spread, offsets = values.std(axis=1), values - np.median(values, axis=1, keepdims=True)
    found |= {"mean": values.mean(), "deviation of the lab's mean": values.mean(axis=1).std()}
    found |= {f"spread, {part}th percentile": np.percentile(spread, part) for part in (10, 50, 90)}
    for name, lag in LAGS.items():
        found[f"mean change of an offset in {name}"] = np.abs(offsets[lag:] - offsets[:-lag]).mean()
    return found


def modelled(keys: dict, sensing: dict, seeds: range, samples: int) -> pd.DataFrame:
    rows = []
    for seed in seeds:
        scenario = sim.load_scenario(keys | {"sensing": sensing}, seed=seed)
        network, times = Network(scenario, 0), np.arange(samples) * float(INTERVAL_S)
        values = Field(network, scenario.sensing).background(network.nodes, None, times).T
        noise = np.random.default_rng(seed).normal(0, scenario.sensing.sample_noise, values.shape)
        rows.append(statistics(values + noise, network.place))
    return pd.DataFrame(rows)


def measured(keys: dict, file: Path) -> pd.Series:
    places = np.array(sim.load_scenario(keys).network.positions) @ [1, 1j]
    return pd.Series(statistics(np.loadtxt(file), places))


def fit(keys: dict, file: Path) -> None:
    """Least squares on relative errors. For a correlation, that is of its gap from 1."""
    real = measured(keys, file)
    scale = np.where(real.index.str.startswith("correlation"), 1 - real, real)

    def errors(logs: np.ndarray) -> np.ndarray:
        sensing = dict(zip(FIRST_GUESS, np.exp(logs).tolist(), strict=True))
        return (modelled(keys, sensing, range(20), 5 * DAY_S // INTERVAL_S).mean() - real) / scale

    start, highest = (
        np.log([*FIRST_GUESS.values()]),
        np.where([k == "lasting" for k in FIRST_GUESS], 0, 20),
    )
    best = least_squares(errors, start, bounds=(-20, highest), diff_step=0.01, max_nfev=6).x
    print(dict(zip(FIRST_GUESS, np.exp(best).round(2).tolist(), strict=True)))


def compare(keys: dict, file: Path) -> None:
    model = modelled(keys, {}, range(101, 121), 5 * DAY_S // INTERVAL_S).agg(["mean", "min", "max"])
    print(model.T.assign(real=measured(keys, file)).round(3).to_string())


def transfer(keys: dict, file: Path) -> None:
    """The control has attackers who are labelled, but tell the truth."""
    keys, rows = keys | {"runs": 40, "rounds": 60, "attacks": ATTACKS}, []
    faults = {"drifting": 0.02, "stuck": 0.02}
    model = sim.load_scenario(keys | {"sensing": faults})
    real = sim.load_scenario(keys | {"sensing": faults | {"readings": str(file)}})
    idle = {"attacks.*.size": 0, "attacks.*.age_s": 0}
    cases = {
        "model on model": (model, model, {}),
        "model on real": (model, real, {}),
        "real on real": (real, real, {}),
        "control": (model, real, idle),
    }
    for seed in SEEDS:
        row, trainings = {}, {}
        for name, (train, test, changes) in cases.items():
            sides = [
                simulated(sim.load_scenario(each, changes, seed + 1000 * k))
                for k, each in enumerate((train, test))
            ]
            source = (train.sensing.kind, bool(changes))
            plan, method = strict(*sides, seed=seed), recipe("history-catboost")
            result = evaluate(plan, method, Settings("quick", seed), trainings.get(source, ()))
            row[name], trainings[source] = result.scores.macro_f1, result.trainings
        rows.append(row | {"loss": row["model on model"] - row["model on real"]})
        print(seed, rows[-1], flush=True)
    print(pd.DataFrame(rows).agg(["mean", "min", "max"]).T.round(3))


def rules(keys: dict, file: Path) -> None:
    """A tenth of the motes add 5 degrees together, in the real readings."""
    for role in (None, "member", "head"):
        attack = {"kind": "false-data", "share": 0.1, "role": role, "collude": True}
        for rule in ("mean", "trimmed-mean", "median"):
            sensing = {"readings": str(file), "aggregate": rule}
            given = {"runs": 20, "sensing": sensing, "attacks": [attack] * bool(role)}
            scenario = sim.load_scenario(keys | given | {"observer": "ideal"})
            errors = [
                np.mean([run.results.error for run in sim.simulate_runs(seeded)])
                for seeded in (sim.load_scenario(scenario, seed=seed) for seed in SEEDS)
            ]
            print(role, rule, f"{np.mean(errors):.2f} ({min(errors):.2f} to {max(errors):.2f})")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (fit, compare, transfer, rules)}
    if len(sys.argv) != 3 or sys.argv[2] not in PARTS:
        sys.exit(__doc__)
    FOLDER = Path(sys.argv[1], "readings")
    with TemporaryDirectory() as scratch:
        PARTS[sys.argv[2]](lab(FOLDER, Path(scratch)), FOLDER / "intel-temperatures.txt.gz")
