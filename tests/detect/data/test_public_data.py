"""The real files, against their publishers' counts and against pandas."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from wsnlab.detect.data.inspection import inspect
from wsnlab.detect.data.reader import read


def test_wsn_ds(public_data):
    found = inspect(read(public_data / "wsn-ds"))
    counts = {"Normal": 340066, "Grayhole": 14596, "Blackhole": 10049, "TDMA": 6638}
    assert found.classes == counts | {"Flooding": 3312}
    assert found.runs == 139
    assert [finding.rows for finding in found.findings[:2]] == [8873, 41140]
    assert "strong" not in [each.kind for each in found.findings]  # is_ch is no feat among heads
    assert "has the checksum of the published" in found.notes[0]


def test_wsn_ds_keeps_its_runs_when_thinned_and_loses_them_when_sorted(public_data, save):
    frame = pd.read_csv(public_data / "wsn-ds/WSN-DS.csv", nrows=40_000)
    runs = (frame[" Time"].diff() < 0).cumsum()
    for copy in (frame.drop_duplicates(), frame[::7]):
        expected = pd.factorize(runs[copy.index])[0]
        np.testing.assert_array_equal(read(save(copy, "a.parquet")).run, expected)
    for name in frame:
        assert read(save(frame.sort_values(name, kind="stable"), "a.parquet")).run is None, name


def test_nsl_kdd_as_text_and_as_arff(public_data):
    text = read(public_data / "nsl-kdd/KDDTest+.txt")
    arff = read(public_data / "nsl-kdd/KDDTest+.arff")
    counts = {"Normal": 9711, "DoS": 7458, "Probe": 2421, "R2L": 2754, "U2R": 200}
    assert Counter(text.labels) == counts
    assert Counter(arff.labels) == {"Normal": 9711, "Attack": 12833}
    pd.testing.assert_frame_equal(text.table[list(text.features)], arff.table)


def test_cicids_values_are_those_that_pandas_reads(public_data):
    path = public_data / "cicids2017/all_days_sample_12k.csv"
    expected = pd.read_csv(path).iloc[:, :-1].to_numpy(float)
    expected[np.isinf(expected)] = np.nan
    np.testing.assert_allclose(read(path).table.to_numpy(float), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("folder", "name", "rows", "features"),
    [
        ("cicids2017/as-published", "cicids2017", 7000, 76),
        ("cicids2017/improved", "cicids2017-corrected", 43419, 82),
        ("bot-iot", "bot-iot", 1013, 10),
        ("wsn-bfsf", "wsn-bfsf", 10, 9),
    ],
)
def test_samples_are_known_with_all_their_labels(public_data, folder, name, rows, features):
    data = read(public_data / folder)
    assert (data.format, len(data), len(data.features)) == (name, rows, features)
    assert not [note for note in data.notes if "no class of" in note or "taken to be" in note]


def test_rt_iot2022_has_three_normal_classes(public_data):
    normal = ["MQTT_Publish", "Thing_Speak", "Wipro_bulb"]
    assert Counter(read(public_data / "rt-iot2022", normal=normal).labels)["Normal"] == 12507
