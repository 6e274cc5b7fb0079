"""Our feature selection and tuning against sklearn-genetic-opt, mealpy and Optuna.

    python benchmarks/rivals/compare.py --data DIR [--only selection|tuning]

DIR holds wsn-ds/WSN-DS.csv, nsl-kdd/KDDTrain+.txt and nsl-kdd/KDDTest+.txt. The rivals are
installed into a temporary folder, and removed at the end. It all takes about 40 CPU minutes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from wsnlab.detect.data.reader import read
from wsnlab.detect.evaluation.scores import confusion, macro_f1
from wsnlab.detect.evaluation.verdicts import class_order, numbered
from wsnlab.detect.model.encoding import Column, encode
from wsnlab.detect.model.fitting import fit_sampled
from wsnlab.detect.splitting.plans import Plan, strict

FINAL_SEEDS = (0, 1, 2)
HEADER = """\
| Data | Work | By | CPU s | Wall s | Default CPU over its | Features | Test macro-F1 (range) |
|---|---|---|---|---|---|---|---|"""


def compare(title: str, plan: Plan, works: list[str]) -> Iterator[list[str]]:
    """The cells of a line for no search, and of one for each contender."""
    from contenders import CATBOOST, CONTESTS, CORES, Choice, no_search

    data, test, (rows, held) = plan.data, plan.test, plan.folds[0]
    classes = class_order(data.known_labels[rows], data.normal)
    columns = [Column.learn(data.table[name].iloc[rows], scaled=False) for name in data.features]
    X, y = encode(data.table, columns, rows), numbered(data.known_labels[rows], classes)
    unseen, truth = encode(test.table, columns, held), numbered(test.known_labels[held], classes)

    @cache
    def tested(choice: Choice) -> list[str]:
        """The final fit of `wsnlab detect`, whoever made the choice."""
        kept, model, scores = list(choice.columns), CATBOOST.build(dict(choice.params)), []
        for seed in FINAL_SEEDS:
            fitted = fit_sampled(model, X[:, kept], y, CATBOOST.rows, seed, CORES)
            predicted = fitted.predict(unseen[:, kept], CORES)
            scores.append(macro_f1(confusion(truth, predicted, len(classes))))
        print(choice, np.round(scores, 4), file=sys.stderr)
        return [str(len(kept)), f"{np.mean(scores):.4f} ({min(scores):.4f} to {max(scores):.4f})"]

    yield [title, "no search", "", "", "", "", *tested(no_search(X, y, plan.groups[rows]))]
    for work in works:
        spent = []
        for name, search in CONTESTS[work].items():
            # Everyone works in threads, so this process's CPU time is all that there is.
            cpu, wall = time.process_time(), time.perf_counter()
            choice = search(X, y, plan.groups[rows])
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
            ratio = f"{spent[0] / cpu:.3f}" if spent else ""
            spent.append(cpu)
            yield [title, work, name, f"{cpu:.0f}", f"{wall:.0f}", ratio, *tested(choice)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--only", choices=["selection", "tuning"])
    args = parser.parse_args()
    works = [args.only] if args.only else ["selection", "tuning"]
    nsl_kdd = (read(args.data / f"nsl-kdd/KDD{part}+.txt") for part in ("Train", "Test"))
    plans = {"WSN-DS": strict(read(args.data / "wsn-ds/WSN-DS.csv")), "NSL-KDD": strict(*nsl_kdd)}

    # Windows cannot delete a library that is loaded.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        pins = Path(__file__).with_name("requirements.txt")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", folder, "--requirement", pins], check=True)
        sys.path.insert(0, folder)
        print(HEADER)
        for title, plan in plans.items():
            for cells in compare(title, plan, works):
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
