"""Tables of users' own devices are split, and scored, as fairly as simulated records."""

import json

import numpy as np
import pandas as pd
import pytest

from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError
from wsnlab.detect.splitting.learned import Learned
from wsnlab.detect.splitting.plans import strict


@pytest.fixture
def table():
    """40 devices of 10 rows. Every fourth attacks."""
    random, device = np.random.default_rng(0), np.arange(400) % 40
    values = {name: random.normal(size=400).round(4) for name in ("rssi", "temp", "load")}
    label = np.where(device % 4, "normal", "attack")
    return pd.DataFrame({"device_id": device, **values, "label": label})


@pytest.fixture
def saved(tmp_path):
    def save(table, name="train.csv", **options):
        table.to_csv(tmp_path / name, index=False)
        return read(tmp_path / name, **options)

    return save


@pytest.mark.parametrize("odd", ["class", "gap"])
def test_one_odd_device_does_not_put_devices_on_both_sides(table, saved, odd):
    if odd == "class":
        table.loc[table["device_id"] == 0, "label"] = "jam"
    else:
        table["device_id"] = table["device_id"].mask(table.index == 5)
    plan = strict(saved(table))
    [(rows, held)] = plan.folds
    assert not set(plan.data.node[rows]) & set(plan.data.node[held])
    assert ("with 2 of the 3 classes" in plan.description) == (odd == "class")


def test_a_lone_attacking_device_is_split_by_rows_with_a_note(table, saved):
    table["label"] = np.where(table["device_id"], "normal", "attack")
    assert "Too few nodes" in strict(saved(table)).data.notes[-1]


def test_a_test_file_of_known_attackers_gets_a_note(table, saved):
    plan = strict(saved(table[:200]), saved(table[200:], "test.csv"))
    assert plan.test.notes[-1].startswith("10 of the attacking nodes also attacked in training")
    others = table[200:].assign(device_id=table["device_id"] + 40)
    assert "attacking" not in str(strict(saved(table[:200]), saved(others, "new.csv")).test.notes)


def test_training_rows_are_known_without_a_column_that_was_dropped(table, saved):
    data, test = saved(table, drop=["load"]), saved(table[:99].drop(columns="load"), "test.csv")
    with pytest.raises(DataError, match="All rows repeat data"):
        strict(data, test)
    stored = json.dumps({"learned": Learned.of(data, np.arange(400)).to_json()})
    assert Learned.from_manifest(json.loads(stored)).seen(test).rows.all()


def test_a_repeated_row_of_a_test_file_counts_once(table, saved):
    table = table.drop(columns="device_id")
    test = pd.concat([table[200:], *[table[200:201]] * 500])
    assert len(strict(saved(table[:200]), saved(test, "test.csv")).folds[0][1]) == 200


def test_a_row_that_many_devices_repeat_gets_a_note(table, saved):
    table.loc[100:, ["rssi", "temp", "load"]] = 0.5
    table.loc[:99, ["rssi", "temp", "load"]] += 1
    assert strict(saved(table), folds=2).data.notes[-1].startswith("300 of the 400 test rows")


@pytest.mark.parametrize("by_device", [False, True])
def test_a_battery_is_no_clock(table, saved, by_device):
    table["battery"] = 100 - table["rssi"].abs().groupby(table["device_id"] // 4).cumsum()
    table["device_id"] //= 4
    table = table.sort_values("device_id", kind="stable") if by_device else table
    assert "battery" in saved(table).features


def test_a_column_that_is_excluded_for_its_values_gets_a_note(table, saved):
    notes = saved(table.sort_values("rssi")).notes
    assert [n for n in notes if "no feature" in n] == [
        "rssi is no feature, since it follows the order of the rows, as a counter or a clock does. "
        "`keep=` restores it."
    ]


@pytest.mark.parametrize("name", ["Time (s)", "sim_time", "time_s", "is_attack"])
def test_clocks_and_flags_are_known_by_name(table, saved, name):
    assert saved(table.rename(columns={"load": name})).features == ("rssi", "temp")


def test_a_counter_is_known_in_a_shuffled_sample(table, saved):
    sample = table.assign(reading=np.arange(400)).sample(frac=0.9, random_state=0)
    assert saved(sample).excluded["reading"] == "numbers the rows"
