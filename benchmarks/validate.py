"""The figures and plots of docs/validation.md.

Usage: python benchmarks/validate.py WSN-DS.csv [--only lifetimes|attacks|reality] [--images DIR]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from real_halves import read_halves
from scipy.stats import ks_2samp
from sklearn.metrics import confusion_matrix, f1_score

from wsnlab import api, sim

BLUE, ORANGE = "#0072B2", "#D55E00"
LABELS = ["Normal", "Blackhole", "Grayhole", "Flooding", "TDMA"]
SEEDS = range(101, 106)  # calibration used 1 to 5
# Rounds to the first and the last death: Heinzelman, Chandrakasan and Balakrishnan, 2000.
PAPER = {
    "direct": {0.25: (55, 117), 0.5: (109, 234), 1: (217, 468)},
    "leach": {0.25: (394, 665), 0.5: (932, 1312), 1: (1848, 2608)},
}
# kind: its intensity, the strongest tried, its signature in the attackers' rows, and its harm
SWEEPS = {
    "blackhole": ("rate", 1, "data_sent_to_bs", "delivery_ratio"),
    "grayhole": ("drop", 1, "data_sent_to_bs", "delivery_ratio"),
    "flooding": ("adverts", 100, "adv_s", "energy_per_reading"),
    "scheduling": ("overlap", 1, "sch_s", "delivery_ratio"),
    "selective-forwarding": ("sources", 1, "readings_forwarded", "delivery_ratio"),
    "sinkhole": ("gain_db", 20, "join_r", "throughput"),
    "hello-flood": ("gain_db", 20, "adv_power", "throughput"),
    "wormhole": ("rate", 1, "relay_s", "delivery_ratio"),
    "sybil": ("identities", 20, "join_s", "throughput"),
    "jamming": ("strength", 1, "expended_energy", "throughput"),
}


def lifetimes(real: Path, images: Path) -> None:
    figure = Figure((10, 3.6), layout="constrained")
    living, energy = figure.subplots(1, 2)
    for (protocol, paper), colour in zip(PAPER.items(), (ORANGE, BLUE), strict=True):
        for joules, published in paper.items():
            keys = [f"protocol={protocol}", f"network.initial_energy={joules}", "runs=20"]
            runs = sim.simulate_runs(sim.load_scenario("textbook", keys))
            ours = np.mean([(r.results.first_death, r.results.last_death) for r in runs], axis=0)
            print(
                protocol, joules, published, ours.round(), (100 * (ours / published - 1)).round(1)
            )
            if joules == 0.5:
                for run in runs:
                    living.plot(run.rounds["round"], run.rounds["alive"], colour, lw=0.5, alpha=0.5)
                living.plot(published, (100, 0), "o", mec="black", color=colour, label=protocol)
    living.set(xlabel="Round", ylabel="Living nodes", title="20 runs at 0.5 J")
    living.legend(title="The paper's deaths", loc="lower center")

    heads, millijoules = [1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20], []
    for wanted in heads:
        keys = [f"protocol.head_share={wanted / 100}", "rounds=100", "runs=20"]
        runs = sim.simulate_runs(sim.load_scenario("textbook", [*keys, "network.initial_energy=9"]))
        millijoules.append(10 * np.mean([run.results.energy_spent for run in runs]))
    print("mJ a round, by heads:", dict(zip(heads, np.round(millijoules, 1).tolist(), strict=True)))
    energy.axvspan(3, 5, color="0.9")
    energy.plot(heads, millijoules, "o-", color=BLUE)
    energy.set(xlabel="Heads wanted", ylabel="mJ a round", title="Shaded: the paper's optimum")
    energy.set_xticks([1, 3, 5, 10, 15, 20])
    figure.savefig(images / "lifetimes.png", dpi=110)


def attacks(real: Path, images: Path) -> None:
    figure = Figure((13, 9), layout="constrained")
    panels = figure.subfigures(2, 5).ravel()
    for panel, (kind, (key, strongest, feature, harm)) in zip(panels, SWEEPS.items(), strict=True):
        levels, signatures, harms = [strongest * step / 4 for step in range(5)], [], []
        for level in levels:
            attack = {"kind": kind, "share": 0.2, "eagerness": 0}
            attack |= {key: int(level) if strongest > 1 else level}
            attack |= {"flooding": {"gain_db": 0}, "sinkhole": {"drop": level / 50}}.get(kind, {})
            keys = {"runs": 3, "rounds": 20, "network": {"initial_energy": 1e4}}
            scenario = sim.load_scenario(keys | {"attacks": [attack], "observer": "ideal"})
            rows = pd.concat(run.records for run in sim.simulate_runs(scenario))
            rows = rows[rows["compromised"] & (rows["is_ch"] == sim.ATTACKS[kind].as_head)]
            signatures.append(rows[feature].mean())
            changes = [getattr(sim.measure_harm(scenario, run)[0], harm) for run in range(3)]
            harms.append(100 * np.mean(changes))
        print(kind, feature, np.round(signatures, 2), harm, np.round(harms, 1))
        top, bottom = panel.subplots(2, sharex=True)
        top.plot(levels, signatures, "o-", color=BLUE)
        top.set(title=kind, ylabel=feature)
        bottom.plot(levels, harms, "s-", color=ORANGE)
        bottom.set(xlabel=key, ylabel=f"{harm}, %")
    figure.suptitle("Blue: the attackers' mean. Orange: the change in the network's results.")
    figure.savefig(images / "attacks.png", dpi=90)


def uncalibrated() -> sim.Scenario:
    """The defaults with the ideal observer, and one of the four attacks in each run."""
    kinds = ("blackhole", "grayhole", "flooding", "scheduling")
    attacks = [{"kind": kind, "share": share} for share in (0.1, 0.3, 0.5) for kind in kinds]
    keys = {"runs": 64, "attacks_per_run": "one", "attacks": attacks, "observer": "ideal"}
    return sim.load_scenario(keys)


def transfer(scenario: sim.Scenario, seed: int, real: Path) -> tuple[pd.Series, pd.DataFrame]:
    """The real rows' labels by a detector that saw only this scenario, and the simulated rows."""
    with tempfile.TemporaryDirectory() as name:
        ours, model, scored = (Path(name, part) for part in ("ours", "model", "scored"))
        api.simulate(scenario, seed=seed, split=False, jobs=1, out=ours)
        api.detect(ours / "wsn-ds.csv", method="catboost", jobs=1, out=model)
        api.predict(model, real, out=scored)
        predicted = pd.read_csv(scored / "predictions.csv")["predicted"]
        return predicted, pd.read_parquet(ours / "records.parquet")


def reality(real: Path, images: Path) -> None:
    truth = read_halves(real)
    halves = {"unseen": truth[~truth["seen"]], "seen": truth[truth["seen"]]}
    for name, scenario, parts in (
        ("wsn-ds", sim.load_scenario("wsn-ds"), ("unseen", "seen")),
        ("uncalibrated", uncalibrated(), ("unseen",)),
    ):
        predictions = []
        for seed in SEEDS:
            predicted, ours = transfer(scenario, seed, real)
            predictions.append(predicted)
            if name == "wsn-ds" and seed == SEEDS[0]:
                distributions(truth, ours, images)
        for part in parts:
            print_scores(f"{name}, {part} half", halves[part]["label"], predictions)


def print_scores(title: str, labels: pd.Series, predictions: list[pd.Series]) -> None:
    """Macro-F1 over the seeds, then each class's mean F1 and the mean confusion matrix."""
    guesses = [predicted[labels.index] for predicted in predictions]
    f1 = np.array([f1_score(labels, one, labels=LABELS, average=None) for one in guesses])
    macro = f1.mean(axis=1)
    print(
        f"{title}, {len(labels):,} rows, seeds {SEEDS[0]} to {SEEDS[-1]}: macro-F1 "
        f"{macro.mean():.3f} ({macro.min():.3f} to {macro.max():.3f})"
    )
    counts = np.mean([confusion_matrix(labels, one, labels=LABELS) for one in guesses], axis=0)
    table = pd.DataFrame(counts.round().astype(int), LABELS, LABELS)
    print(table.assign(F1=f1.mean(axis=0).round(3)), flush=True)


def distributions(real: pd.DataFrame, ours: pd.DataFrame, images: Path) -> None:
    """Each feature of each class, as the share of rows at or below a value."""
    features = [c.name for c in sim.COLUMNS if c.wsn_ds and c.role == "feature"]
    figure = Figure((11, 19), layout="constrained")
    grid = figure.subplots(len(features), len(LABELS), sharex="row", sharey=True)
    gaps, shares = pd.DataFrame(0.0, features, LABELS), np.linspace(0, 1, 401)
    for row, feature in zip(grid, features, strict=True):
        for axes, label in zip(row, LABELS, strict=True):
            both = [table.loc[table["label"] == label, feature] for table in (real, ours)]
            for values, style, colour in zip(both, ("-", "--"), (ORANGE, BLUE), strict=True):
                axes.step(np.quantile(values, shares, method="lower"), shares, style, color=colour)
            gaps.loc[feature, label] = gap = ks_2samp(*both, method="asymp").statistic
            axes.text(0.97, 0.08, f"{gap:.2f}", ha="right", transform=axes.transAxes)
            axes.set_title(label if feature == features[0] else "")
        row[0].set_ylabel(feature, fontsize=9)
        if feature == "expended_energy":
            row[0].set(xscale="log", xlim=(1e-3, 10))
    figure.legend(grid[0, 0].lines, ["WSN-DS", "Simulated"], loc="outside upper center", ncols=2)
    figure.savefig(images / "distributions.png", dpi=80)
    print(gaps.round(2), ours["label"].value_counts(), sep="\n")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (lifetimes, attacks, reality)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path)
    parser.add_argument("--only", choices=steps)
    parser.add_argument("--images", type=Path, default=Path(__file__).parents[1] / "docs/images")
    given = parser.parse_args()
    given.images.mkdir(parents=True, exist_ok=True)
    for step in [steps[given.only]] if given.only else steps.values():
        step(given.real, given.images)
