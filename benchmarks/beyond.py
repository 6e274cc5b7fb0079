"""Repeat the figures of docs/history.md and docs/export.md.

python benchmarks/beyond.py history|paper|mote WSN-DS.csv
python benchmarks/beyond.py on-off
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

from wsnlab import api
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.evaluation.folds import Evaluation, evaluate
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import Plan, strict
from wsnlab.detection.planning import read_plans

SCRATCH = TemporaryDirectory()


def scored(plan: Plan, method: str, **changes: object) -> Evaluation:
    start = time.process_time()
    result = evaluate(plan, recipe(method, **changes), Settings())
    scores = result.scores
    print(
        f"{result.method.name}, {plan.description}: {round((1 - scores.accuracy) * scores.rows)} "
        f"errors, accuracy {scores.accuracy:.5f}, macro-F1 {scores.macro_f1:.4f} "
        f"{scores.macro_f1_interval}, among heads {result.head_scores.macro_f1:.4f}, "
        f"{time.process_time() - start:.0f} CPU s",
        flush=True,
    )
    return result


def history(path: str) -> None:
    data = api.read(path)
    result = scored(strict(data, folds=5), "history-catboost")
    wrong, normal = result.verdicts.predicted != result.verdicts.truth, data.labels == data.normal
    print(np.array(result.scores.confusion), list(result.scores.classes))
    for name, rows in {
        "members labelled as attackers": ~normal & ~data.head,
        "flooders labelled Normal": normal & (data.table["adv_s"].to_numpy() > 1),
    }.items():
        print(f"{name}: {rows.sum()} in {len(set(data.run[rows]))} runs, {wrong[rows].sum()} wrong")


def paper(path: str) -> None:
    scored(
        read_plans(path, None, recipe("history-catboost"), "paper", 1, 0, {})[1],
        "history-catboost",
    )


def mote(path: str) -> None:
    plan = strict(api.read(path), folds=5)
    small = [scored(plan, name, max_bytes=4096) for name in ("tree", "catboost")]
    small.append(scored(plan, "catboost", tuner="gswo", max_bytes=4096))
    for result in small:
        sizes = []
        for training in result.trainings:
            training.detector.save(model := fresh())
            sizes.append(api.export(model, out=fresh()).summary["measured_bytes"])
        print(result.method.name, sizes)


def simulated(seed: int, overrides: list[str]) -> Dataset:
    done = api.simulate(
        seed=seed,
        overrides=["observer=ideal", *overrides],
        formats=["parquet"],
        split=False,
        out=fresh(),
    )
    return api.read(done.folder)


def on_off() -> None:
    kinds = ("blackhole", "grayhole", "flooding", "scheduling")
    habits = {"steady": [], "on-off": [f"attacks.{kind}.cycle=[5,5]" for kind in kinds]}
    tests = {name: simulated(2, overrides) for name, overrides in habits.items()}
    for habit, overrides in habits.items():
        data = simulated(1, overrides)
        for method in ("catboost", "history-catboost"):
            trained = ()
            for name, test in tests.items():
                plan = strict(data, test)
                result = evaluate(plan, recipe(method), Settings("quick"), trained)
                trained, scores = result.trainings, result.scores
                dormant = test.head & (test.labels == test.normal) & (test.table["compromised"] > 0)
                flagged = np.count_nonzero(result.verdicts.predicted[dormant])
                print(
                    f"{method}, {habit} -> {name}: macro-F1 {scores.macro_f1:.4f}, caught "
                    f"{scores.detection_rate:.2%}, dormant heads flagged {flagged}/{dormant.sum()}"
                )


def fresh() -> Path:
    return Path(mkdtemp(dir=SCRATCH.name)) / "out"


if __name__ == "__main__":
    on_real = {"history": history, "paper": paper, "mote": mote}
    on_simulated = {"on-off": on_off}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("figures", choices=on_real | on_simulated)
    parser.add_argument("real", nargs="?", metavar="WSN-DS.csv")
    given = parser.parse_args()
    if given.figures in on_simulated:
        on_simulated[given.figures]()
    elif given.real:
        on_real[given.figures](given.real)
    else:
        parser.error(f"{given.figures} needs the path of WSN-DS.csv")
