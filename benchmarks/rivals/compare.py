"""Our feature selection and tuning against sklearn-genetic-opt, mealpy and Optuna.

    python benchmarks/rivals/compare.py --data DIR [--only selection|tuning] [--seeds N]
                                        [--dataset wsn-ds|nsl-kdd]

DIR holds wsn-ds/WSN-DS.csv, nsl-kdd/KDDTrain+.txt and nsl-kdd/KDDTest+.txt. The rivals are
installed into a temporary folder, and removed at the end. Each seed takes about 35 CPU minutes.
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
from wsnlab.detect.model.encoding import Encoding, encode
from wsnlab.detect.model.fitting import fit_sampled
from wsnlab.detect.splitting.plans import Plan, strict

FIRST_SEED = 101  # nothing was chosen on these seeds
FILES = {"wsn-ds": ["WSN-DS.csv"], "nsl-kdd": ["KDDTrain+.txt", "KDDTest+.txt"]}
HEADER = """\
| Data | Work | By | CPU s | Our CPU over its | Features | Test macro-F1 (range) |
|---|---|---|---|---|---|---|"""


def compare(title: str, plan: Plan, works: list[str], seeds: range) -> Iterator[list[str]]:
    """The cells of a line for no search, and of one for each contender: means over the seeds."""
    from contenders import CATBOOST, CONTESTS, CORES, Choice, no_search

    data, test, (rows, held) = plan.data, plan.test, plan.folds[0]
    classes = class_order(data.known_labels[rows], data.normal)
    columns = [Encoding.learn(data.table[name].iloc[rows], scaled=False) for name in data.features]
    X, y = encode(data.table, columns, rows), numbered(data.known_labels[rows], classes)
    unseen, truth = encode(test.table, columns, held), numbered(test.known_labels[held], classes)

    @cache
    def tested(choice: Choice, seed: int) -> float:
        """The final fit of `wsnlab detect`, whoever made the choice."""
        kept, model = list(choice.columns), CATBOOST.build(dict(choice.params))
        fitted = fit_sampled(model, X[:, kept], y, CATBOOST.rows, seed, CORES)
        return macro_f1(confusion(truth, fitted.predict(unseen[:, kept], CORES), len(classes)))

    def measured(search) -> tuple[float, list[str]]:
        found = []
        for seed in seeds:
            start = time.process_time()  # everyone works in threads, so this is all the CPU time
            choice = search(X, y, plan.groups[rows], seed)
            found.append((time.process_time() - start, len(choice.columns), tested(choice, seed)))
            print(seed, choice, found[-1], file=sys.stderr)
        cpu, kept, scores = np.array(found).T
        spread = f"{scores.mean():.4f} ({scores.min():.4f} to {scores.max():.4f})"
        return cpu.mean(), [f"{kept.mean():.3g}", spread]

    yield [title, "no search", "", "", "", *measured(no_search)[1]]
    for work in works:
        spent = []
        for name, search in CONTESTS[work].items():
            cpu, cells = measured(search)
            ratio = f"{spent[0] / cpu:.3f}" if spent else ""
            spent.append(cpu)
            yield [title, work, name, f"{cpu:.1f}", ratio, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--only", choices=["selection", "tuning"])
    parser.add_argument("--dataset", choices=FILES)
    parser.add_argument("--seeds", type=int, default=5, metavar="N")
    args = parser.parse_args()
    works = [args.only] if args.only else ["selection", "tuning"]
    seeds = range(FIRST_SEED, FIRST_SEED + args.seeds)

    # Windows cannot delete a library that is loaded.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        pins = Path(__file__).with_name("requirements.txt")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", folder, "--requirement", pins], check=True)
        sys.path.insert(0, folder)
        print(HEADER)
        for name in [args.dataset] if args.dataset else FILES:
            plan = strict(*(read(args.data / name / file) for file in FILES[name]))
            for cells in compare(name, plan, works, seeds):
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
