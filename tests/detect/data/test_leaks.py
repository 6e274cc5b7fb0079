"""Columns are excluded for what they hold, under any name, and honest ones stay."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import strict

INPUTS = Path(__file__).parents[2] / "inputs"
RANDOM = np.random.default_rng(3)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("file", "options", "without", "honest"),
    [
        ("attack-name-column", {"normal": "0"}, [], ["dur", "pkts"]),
        ("attack-name-column", {}, [], ["dur", "pkts"]),
        ("one-hot-labels", {"label": "Normal", "normal": "1"}, [], ["rssi", "delay"]),
        ("one-hot-labels", {"label": "Normal", "normal": "1"}, ["Attack_Type"], ["rssi", "delay"]),
        ("one-hot-labels", {"label": "Attack_Type", "binary": True}, [], ["rssi", "delay"]),
        ("one-hot-labels", {"label": "Flooding"}, [], ["rssi", "delay"]),
        ("zeek-port-names", {}, [], ["duration", "pkts"]),
        ("reading-counter", {}, ["mote_id"], ["humidity", "temperature"]),
        ("second-clock", {}, ["src", "dst"], ["packetcount", "ratio"]),
    ],
)
def test_leaks_are_found_under_any_name(save, file, options, without, honest, shuffled):
    table = pd.read_csv(INPUTS / f"{file}.csv").drop(columns=without)
    kept = {*honest, "Target", "label", options.get("label")}
    table.columns = [name if name in kept else f"c{k}" for k, name in enumerate(table)]
    table = table.sample(frac=1, random_state=0) if shuffled else table
    assert list(api.read(save(table), **options).features) == honest


@pytest.mark.parametrize(
    "values",
    [
        np.cumsum(RANDOM.exponential(2, 60)),
        np.tile(np.cumsum(RANDOM.integers(1, 9, 30)), 2),
        RANDOM.uniform(1.60e12, 1.61e12, 60).round(),
        np.cumsum(RANDOM.integers(1, 9, (30, 2)), axis=0).ravel() + np.tile([0, 5000], 30),
    ],
    ids=["an uneven clock", "one that restarts", "Unix milliseconds", "one for each device"],
)
def test_a_clock_is_no_feature(own, save, values):
    assert "c" in api.read(save(own.assign(node=[1, 2] * 30, c=values))).excluded


@pytest.mark.parametrize(
    "values",
    [
        np.tile([0, 1, 0, 1], 15) * RANDOM.integers(1, 400, 60),
        ["closed", "forced", "open", "jammed"] * 15,
        [0, 1, 0, 0] * 6 + [0] * 36,
        RANDOM.normal(45_000, 1500, 60).round(),
        RANDOM.integers(20, 27, 60),
        20 + np.sin(np.arange(60) / 4),
    ],
    ids=["losses", "a state", "a flag", "16-bit readings", "small counts", "a slow wave"],
)
def test_an_honest_feature_stays(own, save, values):
    assert "c" in api.read(save(own.assign(c=values))).features


def test_the_signature_of_one_attack_among_several_stays(own, save):
    assert "c" in api.read(save(own.assign(c=(own["Label"] == "jam") * 1))).features


def test_test_labels_cannot_bring_a_label_column_into_the_model(save):
    table = pd.DataFrame({"a": RANDOM.random(200), "c": [0, 1] * 100, "label": ["n", "x"] * 100})
    held = strict(api.read(save(table))).folds[0]
    table.loc[held[1], "label"] = "n"
    data = api.read(save(table))
    assert "c" in data.features
    plan = replace(strict(data), folds=(held,))
    assert evaluate(plan, recipe("tree"), Settings()).trainings[0].detector.features == ["a"]


def test_detect_also_scores_without_a_strong_feature(save, tmp_path, monkeypatch):
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")
    attack = RANDOM.random(2000) < 0.5
    table = pd.DataFrame({"loud": attack * 5 + RANDOM.random(2000), "noise": RANDOM.random(2000)})
    path = save(table.assign(label=np.where(attack, "jam", "normal")))
    summary = api.detect(path, method="tree", out=tmp_path / "out").summary
    assert (summary["macro_f1"], list(summary["strong"])) == (1, ["loud"])
    assert summary["without_strong"]["macro_f1"] == pytest.approx(0.5, abs=0.07)
    assert "Without those, macro-F1 is 0." in summary["notes"][-1]
