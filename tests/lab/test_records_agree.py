"""The reader cannot import the simulator, so its declarations are checked against it here."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from wsnlab.commands import app
from wsnlab.detect.data.formats import RECORDS, RECORDS_VERSION, WSN_DS
from wsnlab.detect.data.reader import read
from wsnlab.sim import load_scenario
from wsnlab.sim.records.columns import COLUMNS, RECORDS_FORMAT

OBSERVED = load_scenario("default", ['sensing="model"']).columns


def named(role, columns=OBSERVED):
    return {column.name for column in columns if column.role == role}


def test_each_column_has_the_role_that_the_simulator_gives_it():
    assert RECORDS_VERSION == RECORDS_FORMAT
    assert set(RECORDS.identifiers) == named("identifier", COLUMNS)
    assert set(RECORDS.features) == named("feature")
    assert set(RECORDS.labels) == named("label")
    assert {*RECORDS.leaks, "x", "y"} == named("truth")


def test_the_same_features_are_observable():
    seen = {column.name for column in OBSERVED if column.observable} & named("feature")
    assert set(RECORDS.observable) == seen
    assert set(WSN_DS.observable) == seen & set(WSN_DS.features)


@pytest.fixture(scope="module", params=[60, 1200])
def folder(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated")
    settings = ["runs=2", "rounds=4", f"network.nodes={request.param}"]
    command = ["simulate", "default", "--out", str(out), "--jobs", "1"]
    command += [f"--set={setting}" for setting in settings]
    assert CliRunner().invoke(app, command).exit_code == 0
    return out


def test_the_wsn_ds_file_reads_as_the_records_do(folder):
    records, classic = read(folder), read(folder / "wsn-ds.csv")
    assert (records.format, classic.format) == ("records", "wsn-ds")
    assert set(records.features) == named("feature", load_scenario("default").columns)
    for part in ("labels", "run", "node", "head"):
        np.testing.assert_array_equal(getattr(classic, part), getattr(records, part))
    shared = list(WSN_DS.features)
    exact = records.table[[f"true_{name}" for name in shared]]
    np.testing.assert_allclose(classic.table[shared], exact, atol=1e-5)


@pytest.mark.parametrize("observable", [False, True])
def test_a_copy_without_metadata_has_the_same_features(folder, tmp_path, observable):
    pd.read_parquet(folder / "records.parquet")[:200].to_csv(tmp_path / "copy.csv")
    copy = read(tmp_path / "copy.csv", observable=observable)
    assert copy.features == read(folder, observable=observable).features
