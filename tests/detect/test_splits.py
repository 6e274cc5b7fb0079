from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.dealing import deal, related_runs
from wsnlab.detect.splitting.papers import setup_for
from wsnlab.detect.splitting.plans import paper, strict


def dataset(values, labels, run=None):
    table = pd.DataFrame({"f": values})
    return Dataset(
        table, ("f",), np.array(labels, object), run=None if run is None else np.array(run)
    )


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 4)), min_size=1, max_size=120),
    st.sampled_from([(0.8, 0.2), (1, 1), (1, 1, 1, 1, 1)]),
    st.integers(0, 9),
)
def test_a_group_is_never_divided(rows, shares, seed):
    groups, labels = np.array(rows).T
    part = deal(labels, groups, shares, seed)
    assert pd.Series(part).groupby(groups).nunique().max() == 1
    assert set(part) <= set(range(len(shares)))


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(0, 9))
def test_a_class_is_on_both_sides_if_it_can_be_and_else_in_training(sizes, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    part = deal(labels, np.arange(len(labels)), (0.8, 0.2), seed)
    for label, size in enumerate(sizes):
        assert set(part[labels == label]) == ({0, 1} if size > 1 else {0})


def test_a_fifth_of_each_class_is_held_out():
    labels = np.repeat([0, 1, 2], [1000, 100, 10])
    part = deal(labels, np.arange(len(labels)), (0.8, 0.2), 0)
    assert np.bincount(labels[part == 1]).tolist() == [200, 20, 2]


def test_runs_that_share_over_half_their_rows_are_one_group():
    run = np.repeat([0, 1, 2, 3], 4)
    content = np.array([0, 1, 2, 3, 0, 1, 2, 4, 5, 6, 7, 8, 5, 6, 9, 10])
    first, second, third, fourth = related_runs(run, content)[::4]
    assert first == second  # three rows of four
    assert len({first, third, fourth}) == 3  # exactly half is not over half


def test_identical_rows_stay_on_one_side():
    values = np.tile(np.arange(50), 4)
    plan = strict(dataset(values, np.where(values % 2, "A", "B")))
    ((train, held),) = plan.folds
    assert not set(values[train]) & set(values[held])
    assert len(held) == len(set(values[held])) == 10
    assert plan.description == "Held out: 10 of 50 distinct rows, each tested once (5% of all rows)"


def test_rows_that_must_repeat_are_split_as_any_others():
    data = read(Path(__file__).parents[1] / "inputs/few-distinct-rows.csv")
    plan = strict(data)
    assert plan.description == "Held out: 16 of 80 rows (20% of all rows)"
    assert evaluate(plan, recipe("tree"), Settings()).scores.macro_f1 == 1


def test_oversampled_noise_scores_at_chance_whatever_is_dropped_or_kept(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(1000), "b": rng.random(1000), "label": ["A", "B"] * 500})
    table.sample(20_000, replace=True, random_state=0).reset_index(drop=True).to_csv(
        tmp_path / "a.csv"
    )
    plans = [
        strict(read(tmp_path / "a.csv", **options))
        for options in ({}, {"drop": ["a"]}, {"keep": ["unnamed: 0"]})
    ]
    assert all(np.array_equal(plan.folds[0][1], plans[0].folds[0][1]) for plan in plans)
    assert evaluate(plans[0], recipe("tree"), Settings()).scores.accuracy < 0.6


def test_copies_in_a_test_file_are_not_scored(planted, tmp_path):
    planted[:1400].to_csv(tmp_path / "a.csv", index=False)
    planted[100:].to_csv(tmp_path / "b.csv", index=False)
    plan = strict(read(tmp_path / "a.csv"), read(tmp_path / "b.csv"))
    assert plan.folds[0][1].tolist() == list(range(1300, 1400))


def test_a_testbed_whose_attackers_never_change_holds_out_its_nodes(tmp_path):
    run, node, _ = np.indices((10, 20, 5)).reshape(3, -1)
    table = pd.DataFrame({"run": run, "node": node, "a": np.random.default_rng(0).random(1000)})
    for attacks, ways in (
        (node < 5, "runs, and 4 of 20 nodes"),
        ((node + run) % 4 == 0, "10 runs ("),
    ):
        table.assign(label=np.where(attacks, "jam", "normal")).to_csv(
            tmp_path / "a.csv", index=False
        )
        assert ways in strict(read(tmp_path / "a.csv")).description


def test_no_score_of_rt_iot2022_hangs_on_one_repeated_row(public_data):
    data = read(public_data / "rt-iot2022")
    assert not {"id.orig_p", "id.resp_p"} & set(data.features)
    plans = (strict(data, seed=seed) for seed in range(4))
    scores = [evaluate(plan, recipe("tree"), Settings("quick")).scores.accuracy for plan in plans]
    assert scores == pytest.approx([0.98] * 4, abs=0.01)


def test_folds_test_each_row_once_and_keep_runs_whole():
    run = np.repeat(np.arange(10), 20)
    plan = strict(dataset(np.arange(200), ["A", "B"] * 100, run), folds=5)
    assert sorted(np.concatenate([held for _, held in plan.folds])) == list(range(200))
    assert all(not set(run[train]) & set(run[held]) for train, held in plan.folds)


def test_seeds_give_different_splits_and_one_seed_the_same():
    data = dataset(np.arange(200), ["A", "B"] * 100)
    held = [tuple(strict(data, seed=seed).folds[0][1]) for seed in (0, 0, 1)]
    assert held[0] == held[1] != held[2]


def test_more_folds_than_runs_are_refused():
    data = dataset(np.arange(60), ["A", "B"] * 30, np.repeat([0, 1, 2], 20))
    with pytest.raises(DataError, match="3 such groups"):
        strict(data, folds=5)


def test_the_training_file_is_refused_as_a_test_file(planted_file):
    with pytest.raises(DataError, match="among the training files"):
        strict(read(planted_file), read(planted_file))


def test_the_gswo_paper_protocol_gives_the_counts_of_its_table_3(public_data):
    plan = paper(read(public_data / "wsn-ds"), setup_for("gswo", "wsn-ds"))
    assert pd.Series(plan.data.labels).value_counts().to_dict() == {
        "Normal": 259_621 + 65_020,
        "Grayhole": 10_598 + 2624,
        "Blackhole": 8104 + 1945,
        "TDMA": 5306 + 1322,
        "Flooding": 2405 + 597,
    }
    assert len(plan.data.features) == 18
    assert len(plan.folds[0][1]) == pytest.approx(71_508, abs=5)
