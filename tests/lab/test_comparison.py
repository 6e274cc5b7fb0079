"""`wsnlab optimisers`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wsnlab import api
from wsnlab.comparison import contest

pytestmark = pytest.mark.usefixtures("blank_figures")
ONLY_U = """
import numpy as np
from wsnlab.api import Optimiser
class OnlyU(Optimiser):
    def search(self):
        while True:
            yield np.eye(self.dimensions)[:1]
optimiser = OnlyU
"""
SMALL = {"seeds": 2, "budget": 8, "population": 4, "jobs": 1}


@pytest.fixture
def file(planted, tmp_path):
    """Of five features, `a` and `b` fix the class."""
    planted[[*"uavwb", "label"]].to_csv(tmp_path / "five.csv", index=False)
    return tmp_path / "five.csv"


def results(done):
    return pd.read_csv(done.folder / "results.csv").drop(columns="cpu_seconds")


def test_regret_is_against_the_best_of_all_subsets_and_is_tested_over_seeds(command, file):
    Path("<b>_u.py").write_text(ONLY_U, encoding="utf-8")
    options = "--optimiser <b>_u.py --optimiser grid --seeds 6 --budget 32 --jobs 1 --out o --json"
    summary = json.loads(command("optimisers", file, *options.split())[1])
    runs, table = pd.read_csv("o/results.csv"), pd.read_csv("o/subsets.csv").set_index("chosen")
    assert (len(table), table.index[0]) == (2**5 - 1, "a b")
    assert table["fitness"]["a b"] == pytest.approx(0.004 * 2 / 5, abs=0.01)
    grid, stuck = (runs[runs["optimiser"] == name] for name in ("grid", "<b>_u"))
    assert grid[["regret", "rank", "features"]].drop_duplicates().to_numpy().tolist() == [[0, 1, 2]]
    assert grid["test_macro_f1"].min() > 0.98
    assert stuck["regret"].tolist() == pytest.approx([np.ptp(table["fitness"][["u", "a b"]])] * 6)
    assert set(stuck["rank"]) == {1 + (table["fitness"] < table["fitness"]["u"]).sum()}
    assert stuck["test_macro_f1"].max() < 0.45  # noise gives chance
    [test] = summary["datasets"]["five.csv"]["tests"]["fitness"]["comparisons"]
    assert (test["second"], test["wins"], test["differ"]) == ("<b>_u", 6, True)
    assert test["p"] == pytest.approx(2 / 2**6)
    assert r"\textless{}b\textgreater{}\_u" in Path("o/tables/results.tex").read_text("utf-8")
    assert "<b>_u" not in Path("o/report.html").read_text("utf-8")
    curves = pd.read_csv("o/convergence.csv").set_index(["optimiser", "evaluation"])
    assert curves["mean"]["grid", 32] == pytest.approx(table["fitness"]["a b"])


def test_a_second_comparison_fits_nothing_and_gives_the_same(file, tmp_path, monkeypatch):
    first = api.optimisers(file, ["gswo"], out=tmp_path / "a", **SMALL)
    monkeypatch.setattr(contest, "timed", None)
    assert results(api.optimisers(file, "gswo", out=tmp_path / "b", **SMALL)).equals(results(first))


def test_workers_and_the_table_change_no_run(file, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(ONLY_U, encoding="utf-8")
    field = [tmp_path / "mine.py", "genetic"]
    exact = results(api.optimisers(file, field, out=tmp_path / "a", **SMALL))
    monkeypatch.setenv("WSNLAB_CACHE", str(tmp_path))
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    options = SMALL | {"jobs": 2, "exact": False}
    shared = results(api.optimisers(file, field, out=tmp_path / "b", **options))
    same = ["optimiser", "seed", "fitness", "test_macro_f1", "distinct", "chosen"]
    assert shared[same].equals(exact[same])
    assert shared["regret"].tolist() == pytest.approx(shared["fitness"] - shared["fitness"].min())
    assert shared["rank"].isna().all()


def test_test_labels_change_no_fitness(planted, tmp_path):
    table, found = planted[[*"uab", "label"]], []
    table[:1000].to_csv(tmp_path / "train.csv", index=False)
    for name, labels in (("true", table["label"]), ("shifted", np.roll(table["label"], 1))):
        table.assign(label=labels)[1000:].to_csv(test := tmp_path / f"{name}.csv", index=False)
        done = api.optimisers(
            tmp_path / "train.csv", "grid", test=test, out=tmp_path / name, **SMALL
        )
        found.append(results(done))
    assert found[0]["fitness"].equals(found[1]["fitness"])
    assert found[1]["test_macro_f1"].max() < 0.45 < 0.95 < found[0]["test_macro_f1"].min()


def test_tuners_are_ranked_over_datasets_by_friedmans_test(planted, tmp_path):
    for k, folder in enumerate("xy"):
        (tmp_path / folder).mkdir()
        planted[k::2].to_csv(tmp_path / folder / "part.csv", index=False)
    files, field = sorted(tmp_path.glob("*/part.csv")), ["gswo", "random", "bat"]
    done = api.optimisers(files, field, tune=True, out=tmp_path / "out", **SMALL)
    runs, found = results(done), done.summary["over_datasets"]["fitness"]
    means = runs.pivot_table("fitness", "dataset", "optimiser")
    assert means.index.tolist() == ["x/part.csv", "y/part.csv"]
    assert runs["chosen"].str.fullmatch(r"max_depth=\d+ min_samples_leaf=\d+").all()
    assert found["ranks"] == means.rank(axis=1).mean().to_dict()
    assert found["friedman_p"] == pytest.approx(stats.friedmanchisquare(*means.T.to_numpy()).pvalue)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--optimiser wolf", "no optimiser called 'wolf'"),
        ("--optimiser missing.py", "Cannot read the optimiser missing.py"),
        ("--optimiser gswo --baseline bat", "Choose from: gswo."),
        ("--budget 1000000", "the limit is 10,000,000"),
        ("--budget 0", "must be from 2 to --budget"),
        ("--size-weight 1", "--size-weight must be"),
        ("--tune --exact", "are for selection"),
        ("five.csv", "each only once"),
    ],
)
def test_what_cannot_be_compared_gets_one_message(command, file, options, message):
    status, _, errors = command("optimisers", file, *options.split())
    assert (status, errors.count("\n")) == (2, 1)
    assert message in errors
    assert not list(Path().glob("outputs/*"))
