"""A user's own table: its label, and the columns that must not become features."""

import numpy as np
import pandas as pd
import pytest

from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError

RANDOM = np.random.default_rng(2)
NOISE = RANDOM.integers(0, 9, 60)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("Unnamed: 0", NOISE, "saved row index"),
        ("SensorID", NOISE, "identifier"),
        ("dst_port", NOISE, "identifier"),
        ("Timestamp", NOISE, "identifier"),
        ("k", RANDOM.permutation(60) + 500, "numbers the rows"),
        ("peer", [f"10.0.0.{n}" for n in NOISE], "addresses"),
        ("radio 2", [f"00:1b:44:11:3a:b{n}" for n in NOISE], "addresses"),
        ("seen", [f"2024-05-0{n + 1} 10:00" for n in NOISE], "dates"),
        ("token", [f"f{n}x" for n in range(60)], "nearly every row"),
        ("old_label", NOISE, "named as a label"),
        ("coded", [0, 1, 0, 2] * 15, "one value in each class"),
        ("bad", [False, True] * 30, "one value in each class"),
        (
            "kind",
            ["normal", "a", "normal", "b", "normal", "c", "normal", "d"] * 7 + [*"eaeb"],
            "kinds",
        ),
    ],
)
def test_a_column_that_identifies_or_leaks_is_out_until_kept(own, save, name, values, reason):
    path = save(own.assign(**{name: values}))
    data = read(path, label="label")
    assert data.features == ("packet rate", "bytes", "radio")
    assert reason in data.excluded[name.lower()]
    assert name.lower() in read(path, label="label", keep=[name]).features


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("response time", NOISE),
        ("flows_per_ip", NOISE),
        ("humid", NOISE),
        ("traffic class", NOISE),
        ("volume", RANDOM.permutation(10_000)[:60]),
        ("band", ["2.4 GHz", "5 GHz", "5 GHz"] * 20),
        ("separates", np.tile([0, 10, 0, 20], 15) + RANDOM.random(60)),
        ("nearly a copy", [1, 1, 0, 2] + [0, 1, 0, 2] * 14),
    ],
)
def test_a_column_that_only_resembles_one_is_a_feature(own, save, name, values):
    assert name in read(save(own.assign(**{name: values}))).features


def test_an_assumed_label_and_normal_class_are_noted(own, save):
    data = read(save(own))
    assert (data.label, data.normal, len(data.notes)) == ("label", "normal", 2)


def test_an_unnamed_label_is_asked_for_except_for_prediction(own, save):
    path = save(own.rename(columns={"Label": "Verdict"}))
    with pytest.raises(DataError, match="`label=` one of: packet rate, bytes, radio, verdict"):
        read(path)
    assert read(path, label=" VERDICT ").labels[1] == "jam"
    assert read(path, labelled=False).labels is None
    assert read(path, label="gone", labelled=False).labels is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "gone"}, "has no 'gone'"),
        ({"label": "packet rate"}, "whole numbers"),
        ({"normal": "calm"}, "one of jam, normal, sybil"),
        ({"drop": ["gone"]}, "`drop=` one of"),
        ({"keep": ["label"]}, "`keep=` one of"),
        ({"drop": ["Packet_Rate", "bytes", "radio"]}, "no feature"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(own, save, options, message):
    with pytest.raises(DataError, match=message):
        read(save(own), **options)


def test_rows_without_a_label_are_left_out_aloud_and_the_rest_keep_their_numbers(own, save):
    own.loc[1, "Label"] = None
    data = read(save(own))
    assert data.table.index[:3].tolist() == [0, 2, 3]
    assert any("empty in 1 of 60 rows" in note for note in data.notes)
    unlabelled = read(save(own), labelled=False)
    assert (len(unlabelled), unlabelled.labels) == (60, None)


def test_a_label_that_is_empty_for_normal_rows_is_refused(own, save):
    with pytest.raises(DataError, match="empty in 30 of 60 rows"):
        read(save(own.replace("normal", "")))


@pytest.mark.parametrize("labels", [["None", "jam"], ["NA", "jam"], [False, True], [0.0, 1.0]])
def test_any_class_can_be_the_normal_one(save, labels):
    path = save(pd.DataFrame({"size": [1, 2], "label": labels}))
    assert read(path, normal=str(labels[0]), binary=True).labels.tolist() == ["Normal", "Attack"]


def test_a_run_column_gives_the_runs(own, save):
    data = read(save(own.assign(Run=["b"] * 20 + ["a"] * 40)))
    assert data.run.tolist() == [1] * 20 + [0] * 40
    assert "run" not in data.features
