import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff

from wsnlab.detect.data.reader import read
from wsnlab.simulation import simulate

SMALL = ["network.nodes=30", "rounds=8", "runs=12", "attacks_per_run=one", "attacks.*.share=0.2"]


@pytest.fixture(scope="module")
def deposit(tmp_path_factory):
    out, changes = tmp_path_factory.mktemp("deposit"), [*SMALL, "description='<b>a|b</b>'"]
    return simulate("default", out=out, overrides=changes, seed=4, formats=["parquet", "arff"])


def test_the_split_divides_the_records_by_run_with_every_class_on_both_sides(deposit):
    whole, train, test = (
        pd.read_parquet(deposit.folder / name)
        for name in ("records.parquet", "split/train.parquet", "split/test.parquet")
    )
    assert not set(train["run"]) & set(test["run"])
    assert len(test) < len(train)
    assert set(train["label"]) == set(test["label"]) == set(deposit.summary["classes"])
    together = pd.concat([train, test]).sort_values(["run", "round", "node"], ignore_index=True)
    pd.testing.assert_frame_equal(together, whole)


def test_the_reader_counts_no_row_twice_and_finds_no_truth_among_a_splits_features(deposit):
    whole = read(deposit.folder)
    assert len(whole) == deposit.summary["records"]
    assert read(deposit.folder / "split/test.parquet").features == whole.features


def test_every_file_has_its_checksum(deposit):
    lines = (deposit.folder / "SHA256SUMS").read_text().splitlines()
    listed = {name: digest for digest, name in (line.split("  ") for line in lines)}
    assert listed == {
        path.relative_to(deposit.folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in deposit.folder.rglob("*")
        if path.is_file() and path.name != "SHA256SUMS"
    }


def test_the_card_states_the_counts_and_columns_and_keeps_text_as_text(deposit):
    card = (deposit.folder / "README.md").read_text(encoding="utf-8")
    whole, test = (
        pd.read_parquet(deposit.folder / name) for name in ("records.parquet", "split/test.parquet")
    )
    for name, count in whole["label"].value_counts().items():
        held = (test["label"] == name).sum()
        assert f"| {name} | {count:,} | {count - held:,} | {held:,} |" in card
    assert [name for name in whole if f"\n| {name} | " not in card] == []
    assert "| expended_energy | feature | J |" in card
    assert "| Seed | 4 |" in card
    assert r"\<b\>a\|b\</b\>" in card


def baselines(folder):
    card = (folder / "README.md").read_text(encoding="utf-8")
    return card.partition("## Simple baselines")[2].partition("##")[0]


def test_the_card_says_who_observed_and_what_it_cost(deposit):
    card = (deposit.folder / "README.md").read_text(encoding="utf-8")
    assert "The `watchdogs` observer." in card
    assert "kind = watchdogs, watchdogs = " in card
    assert f"took {deposit.summary['observer']['energy_share']:.1%} of all energy" in card


def test_the_card_shows_that_one_column_gives_a_flooder_away_in_any_format(tmp_path):
    # Only a flooder sends more than one ADV, and the ideal observer counts them exactly.
    changes = [*SMALL, "runs=4", "observer=ideal", 'attacks=[{kind="flooding", share=0.2}]']
    changes.remove("attacks.*.share=0.2")
    for name in ("parquet", "csv"):
        simulate("default", out=tmp_path / name, overrides=changes, formats=name)
    assert "| Flooding | 1.000 | adv_s | 1.000 |" in baselines(tmp_path / "parquet")
    assert baselines(tmp_path / "csv") == baselines(tmp_path / "parquet")


def test_a_card_without_attacks_has_no_baselines(tmp_path):
    simulate("default", out=tmp_path, overrides=["runs=2", "rounds=2", "attacks=[]"])
    assert baselines(tmp_path) == ""


def test_another_reader_finds_the_features_and_labels_in_the_arff(deposit):
    rows, _ = arff.loadarff(deposit.folder / "split/test.arff")
    found, data = pd.DataFrame(rows), read(deposit.folder / "split/test.parquet")
    assert list(found) == [*data.features, "label"]
    assert list(found.pop("label").str.decode("utf-8")) == list(data.labels)
    np.testing.assert_allclose(found, data.table[list(data.features)].to_numpy(float), 1e-6)


def test_every_format_is_read_back_with_the_same_classes(tmp_path):
    changes = ["runs=1", "rounds=5", 'attacks=[{kind="sinkhole", share=0.1}]']
    simulate("default", out=tmp_path, overrides=changes, formats="parquet,arff,csv,wsn-ds")
    expected = list(pd.read_parquet(tmp_path / "records.parquet")["label"])
    assert "Sinkhole" in expected
    for name in ("records.parquet", "records.arff", "records.csv", "wsn-ds.csv"):
        assert list(read(tmp_path / name).labels) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"formats": ["arff"]}, {"records.arff", "train.arff", "test.arff"}),
        ({"split": False}, {"records.parquet"}),
        ({"overrides": [*SMALL, "runs=1"]}, {"records.parquet"}),
        ({"formats": ["wsn-ds"]}, set()),
    ],
)
def test_only_what_was_asked_for_is_written(options, expected, tmp_path):
    simulate("default", out=tmp_path, **{"overrides": SMALL} | options)
    assert {p.name for p in tmp_path.rglob("*") if p.suffix in (".arff", ".parquet")} == expected
    assert (tmp_path / "README.md").exists()
