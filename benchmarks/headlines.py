"""The scores on real data that the README gives, over seeds that nothing was chosen on.

python benchmarks/headlines.py DATA METHOD [--folds K] [--normal CLASS]...

The README's methods are gswo-catboost and history-catboost.
"""

import argparse

import numpy as np

from wsnlab import api
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import strict

SEEDS = range(101, 106)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data")
    parser.add_argument("method")
    parser.add_argument("--folds", type=int, default=1)
    parser.add_argument("--normal", action="append")
    given = parser.parse_args()
    data, figures = api.read(given.data, normal=given.normal), []
    for seed in SEEDS:
        plan = strict(data, folds=given.folds, seed=seed)
        result = evaluate(plan, recipe(given.method), Settings(seed=seed))
        scores = result.scores
        figures.append(
            {
                "macro-F1": scores.macro_f1,
                "among heads": (result.head_scores or scores).macro_f1,
                "accuracy": scores.accuracy,
                "errors": (1 - scores.accuracy) * scores.rows,
                "false alarms": scores.false_alarm_rate or 0,
            }
        )
        print(seed, plan.description, figures[-1], scores.macro_f1_interval, flush=True)
    for name in figures[0]:
        values = [each[name] for each in figures]
        print(f"{name}: {np.mean(values):.4f} ({min(values):.4f} to {max(values):.4f})")
