"""Simulations that share a seed, and files that share rows, do not pass for unseen data."""

import numpy as np
import pytest

from wsnlab import api
from wsnlab.detect.errors import DataError
from wsnlab.detect.history import with_history
from wsnlab.detect.protocols import row_groups, strict

SMALL = ["runs=4", "rounds=12"]
FILES = ("records.parquet", "wsn-ds.csv")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    changes = {
        "first": [],
        "twin": ["channel.loss=0.2"],
        "other": ["seed=2"],
        "grid": ["network.placement=grid"],
        "other grid": ["network.placement=grid", "seed=2"],
        "large": ["network.nodes=1000", "runs=1", "rounds=3"],
    }
    return {
        name: api.simulate(overrides=SMALL + more, out=tmp_path_factory.mktemp("sim")).folder
        for name, more in changes.items()
    }


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("first", "twin"), [0, 1, 2, 3] * 2),
        (("first", "other"), range(8)),
        (("grid", "other grid"), range(8)),
    ],
)
def test_twin_runs_stay_on_one_side_and_no_others_do(folders, file, names, expected):
    data = api.read([folders[name] / file for name in names])
    groups = row_groups(data, data.features)[0]
    assert np.array_equal(groups, np.array(expected)[data.run])


@pytest.mark.parametrize("file", FILES)
def test_twins_in_a_test_file_are_counted(folders, file):
    def notes(name):
        plan = strict(api.read(folders["first"] / file), api.read(folders[name]))
        return " ".join(plan.test.notes)

    assert "In 4 of the test runs" in notes("twin")
    assert "--seed" not in notes("other")


def test_the_same_rows_in_another_format_are_no_test(folders):
    files = (folders["first"] / name for name in ("wsn-ds.csv", "split/test.parquet"))
    with pytest.raises(DataError, match="Every test row"):
        strict(*map(api.read, files))


def test_predict_notices_training_rows_in_another_file(folders, tmp_path, monkeypatch):
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")
    monkeypatch.chdir(tmp_path)
    model = api.detect(folders["first"] / "wsn-ds.csv", method="tree", folds=2).folder

    def notes(path):
        return " ".join(api.predict(model, path).summary["notes"])

    assert "trained on about 100% of these rows" in notes(folders["first"] / "split/test.parquet")
    assert "trained on" not in notes(folders["other"])


def test_files_of_networks_of_different_sizes_keep_their_node_numbers(folders):
    data = api.read([folders[name] / "wsn-ds.csv" for name in ("large", "other")])
    assert [data.node[data.run == run].max() for run in (0, 1)] == [999, 99]
    assert with_history(data).table["node.rounds"].max() <= 12
