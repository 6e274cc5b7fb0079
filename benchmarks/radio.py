"""Compare the fitted channel with real links: python benchmarks/radio.py DIR

DIR holds SITE_nodes.csv and SITE_links.csv.gz for each site, and grenoble_7.k7.gz. The channel is
fitted on a random half of a site's nodes, and every figure is of the other half.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wsnlab import api, sim

SEEDS = range(101, 106)
TEST_SEED = 1000  # above the seed that a detector was trained on
PARTS = ("links", "leach", "detector", "protocols")
BIN_M = 5
PACKETS = 10  # behind a measured link
BASES = 20  # places of the base station, for each seed


class Site:
    """The nodes that the fit did not see, on the fitted `model` or on the `measured` links."""

    def __init__(self, folder: Path, name: str, number: int, split: int, scratch: Path) -> None:
        nodes = pd.read_csv(folder / f"{name}_nodes.csv").dropna(subset=["x", "y"])
        order, half = np.random.default_rng(split).permutation(len(nodes)), len(nodes) // 2
        seen, unseen = scratch / "seen.csv", scratch / "unseen.csv"
        nodes.iloc[np.sort(order[:half])].to_csv(seen, index=False)
        nodes.iloc[np.sort(order[half:])].to_csv(unseen, index=False)
        links = folder / f"{name}_links.csv.gz"
        self.fitted = sim.fit_channel(seen, links, number)

        # All of `motes`, except what was fitted to its own site.
        keys = sim.load_scenario("motes", ["observer=ideal"]).as_keys()
        channel = {key: keys["channel"][key] for key in ("burst", "retries")} | self.fitted
        network = {"positions": str(unseen), "base_station": [0, 0]}
        keys["network"] = network | {"initial_energy": keys["network"]["initial_energy"]}
        self.model = sim.load_scenario(keys | {"channel": channel})
        channel |= {"links": str(links), "number": number, "loss": 0.0}  # they hold the loss
        self.measured = sim.load_scenario(keys | {"channel": channel})
        self.places = np.array(self.model.network.positions)

    def links(self) -> pd.DataFrame:
        """The measurements as they are, laid out as a survey is."""
        pairs = sim.survey_links(self.model, 1)[["sender", "receiver", "metres"]]
        columns = ["sender", "receiver", "delivery", "rssi"]
        heard = pd.DataFrame(self.measured.channel.links, columns=columns)
        return pairs.merge(heard, how="left").fillna({"delivery": 0})


def shown(values: Any, digits: int = 3) -> str:
    mean, low, high = (f"{of(values):.{digits}f}" for of in (np.mean, np.min, np.max))
    return f"{mean} ({low} to {high})"


def by_distance(links: pd.DataFrame) -> pd.Series:
    return links.groupby(links["metres"] // BIN_M * BIN_M)["delivery"].mean()


def link_figures(links: pd.DataFrame, floor: float) -> dict[str, float]:
    back = links.rename(columns={"sender": "receiver", "receiver": "sender"})
    pairs = links.merge(back, on=["sender", "receiver"], suffixes=("", "_back"))
    heard = pairs[pairs["delivery"] > 0]
    strong = heard[(heard["rssi"] > floor) & (heard["rssi_back"] > floor)]
    return {
        "Share of links heard": len(heard) / len(pairs),
        "Of those, under 90%": (heard["delivery"] < 0.9 - 1e-9).mean(),
        "Of those, not heard back": (heard["delivery_back"] == 0).mean(),
        "Between directions, dB": (strong["rssi"] - strong["rssi_back"]).std(),
    }


def compare_links(site: Site) -> pd.DataFrame:
    """Print the links' figures. Returns delivery by distance, as measured and for each seed."""
    real = site.links()
    surveys = [sim.survey_links(sim.load_scenario(site.model, seed=s), PACKETS) for s in SEEDS]
    measured, model = by_distance(real), pd.concat(map(by_distance, surveys), axis=1)
    print("| | Measured | Model |")
    for metres, share in measured.items():
        print(f"| {metres:g} to {metres + BIN_M:g} m | {share:.3f} | {shown(model.loc[metres])} |")
    print(f"| Largest gap | | {shown(model.sub(measured, axis=0).abs().max())} |")
    floor = real["rssi"].min()
    figures = pd.DataFrame(link_figures(survey, floor) for survey in surveys)
    for name, value in link_figures(real, floor).items():
        print(f"| {name} | {value:.3f} | {shown(figures[name])} |")
    return model.assign(measured=measured)


def burstiness(series: pd.DataFrame, link: list[str]) -> float:
    """The median intermediate link's spread over 100 packets, against independent losses'."""
    links = series[series["delivery"] > 0].groupby(link)["delivery"].agg(["size", "mean", "std"])
    links = links[links["mean"].between(0.1, 0.9) & (links["size"] >= 10)]
    return (links["std"] / (links["mean"] * (1 - links["mean"]) / 100) ** 0.5).median()


def compare_bursts(site: Site, path: Path, number: int) -> None:
    """`burst` was set from this file, so this is a check of the engine and no prediction."""
    real = pd.read_csv(path, skiprows=1).rename(columns={"pdr": "delivery"})
    spreads = []
    for seed in SEEDS:
        scenario = sim.load_scenario(site.model, seed=seed)
        series = pd.concat(sim.survey_links(scenario, round=round) for round in range(1, 21))
        spreads.append(burstiness(series, ["sender", "receiver"]))
    everywhere = burstiness(real, ["src", "dst", "channel"])
    here = burstiness(real[real["channel"] == number], ["src", "dst"])
    print(f"| Burstiness | {everywhere:.2f}; channel {number}: {here:.2f} | {shown(spreads, 2)} |")


def compare_leach(site: Site) -> None:
    """A base stands beside a random node, and under measured links it has that node's."""

    def percent(scenario: sim.Scenario, seed: int, changes: dict[str, Any]) -> list[float]:
        quiet = sim.load_scenario(scenario, {"attacks": []} | changes, seed)
        ratios = []
        for run, base in enumerate(np.random.default_rng(seed).choice(site.places, BASES)):
            network = quiet.network.model_copy(update={"base_station": tuple(base)})
            engine = sim.Engine(quiet.model_copy(update={"network": network}), run)
            rounds = pd.concat(pd.DataFrame(block.rounds) for block in engine.blocks())
            ratios.append(100 * rounds["readings_delivered"].sum() / rounds["readings_sent"].sum())
        return ratios

    print("| Delivered, % | Measured | Model | Model less measured | Gap at one base |")
    for name, multi_hop in (("LEACH", False), ("Multi-hop LEACH", True)):
        changes = {"protocol.multi_hop": multi_hop, "rounds": 20}
        real, model = (
            np.array([percent(scenario, seed, changes) for seed in SEEDS])
            for scenario in (site.measured, site.model)
        )
        cells = [shown(values.mean(axis=1), 1) for values in (real, model, model - real)]
        print(f"| {name} | {' | '.join(cells)} | {shown(abs(model - real), 1)} |")


def compare_detector(site: Site, scratch: Path) -> None:
    """The base stands beside the node that is nearest to the middle of the site."""
    middle = np.hypot(*(site.places - site.places.mean(axis=0)).T).argmin()
    changes = {"network.base_station": site.places[middle].tolist(), "runs": 10}

    def records(scenario: sim.Scenario, seed: int, name: str) -> Path:
        loaded = sim.load_scenario(scenario, changes, seed)
        return api.simulate(loaded, jobs=1, out=scratch / f"{name}-{seed}").folder

    scores = []
    for seed in SEEDS:
        training, out = records(site.model, seed, "training"), scratch / f"detector-{seed}"
        api.detect(training, method="catboost", effort="quick", seed=seed, jobs=1, out=out)
        for name in ("measured", "model"):
            test = records(getattr(site, name), seed + TEST_SEED, name)
            result = api.predict(out / "model", test, jobs=1, out=scratch / f"on-{name}-{seed}")
            scores.append(result.summary["macro_f1"])
    real, model = np.reshape(scores, (-1, 2)).T
    print(f"| Macro-F1 | {shown(real)} | {shown(model)} | {shown(model - real)} |")


def compare_protocols() -> None:
    """On `motes` without attack, where every protocol is asked for the same readings."""
    print("\n| `motes` | Delivered, % | mJ for each | First death, round |")
    for name, changes in (
        ("Multi-hop LEACH", {}),
        ("LEACH", {"protocol.multi_hop": False}),
        ("LEACH, set-up of 0.1 s", {"protocol.multi_hop": False, "timing.setup_s": 0.1}),
        ("Direct", {"protocol.kind": "direct"}),
    ):
        figures = []
        for seed in SEEDS:
            quiet = sim.load_scenario(
                "motes", {"attacks": [], "runs": 1, "observer": "ideal"} | changes, seed
            )
            lasting = sim.load_scenario(quiet, {"rounds": 5000, "network.min_alive": 100})
            run, life = (sim.simulate_runs(each)[0].results for each in (quiet, lasting))
            figures.append((run.delivery_ratio, run.energy_per_reading, life.first_death))
        ratio, joules, death = np.transpose(figures)
        print(
            f"| {name} | {shown(100 * ratio, 1)} | {shown(1e3 * joules, 2)} | {shown(death, 0)} |"
        )


def draw(delivery: pd.DataFrame, site: str, path: Path) -> None:
    figure = Figure((5, 3), layout="constrained")
    axes, middles = figure.subplots(), delivery.index + BIN_M / 2
    model = delivery.drop(columns="measured")
    axes.fill_between(middles, model.min(axis=1), model.max(axis=1), alpha=0.25, linewidth=0)
    axes.plot(middles, model.mean(axis=1), label="Model, and its range over seeds")
    axes.plot(middles, delivery["measured"], "ko", markersize=4, label="Measured")
    axes.set(xlabel="Distance, m", ylabel="Delivery", xlim=(0, 40))
    axes.set_title(f"{site.title()}: nodes that the fit did not see", fontsize=10)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sites", nargs="+", default=["grenoble", "strasbourg"])
    parser.add_argument("--channel", type=int, default=26)
    parser.add_argument("--split", type=int, default=0, help="the seed that draws the halves")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--figure", type=Path, help="draw the first site's delivery here")
    options = parser.parse_args()
    parts = options.only
    for name in options.sites:
        with TemporaryDirectory() as scratch:
            site = Site(options.folder, name, options.channel, options.split, Path(scratch))
            print(f"\n{name}, {len(site.places)} nodes. Fitted on the others: {site.fitted}")
            if "links" in parts:
                delivery = compare_links(site)
                if options.figure and name == options.sites[0]:
                    draw(delivery, name, options.figure)
                for path in options.folder.glob(f"{name}_*.k7.gz"):
                    compare_bursts(site, path, options.channel)
            if "leach" in parts:
                compare_leach(site)
            if "detector" in parts:
                compare_detector(site, Path(scratch))
    if "protocols" in parts:
        compare_protocols()


if __name__ == "__main__":
    main()
