"""The known formats, as published and as the copies that circulate."""

import hashlib
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wsnlab.detect.data import files
from wsnlab.detect.data.formats import FORMATS, words
from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError

FEATURES = words("""
    is_ch dist_to_ch adv_s adv_r join_s join_r sch_s sch_r rank data_s data_r data_sent_to_bs
    dist_ch_to_bs send_code expended_energy""")
RUNS = [0] * 80 + [1] * 80 + [2] * 80


def made_up(name, labels, **columns):
    known = FORMATS[name]
    values = np.random.default_rng(0).integers(0, 9, (len(labels), len(known.columns)))
    frame = pd.DataFrame(values, columns=known.columns)
    return frame.assign(**{known.labels[0]: labels}, **columns)


def test_wsn_ds_gets_standard_names_and_its_runs(wsn_ds, save):
    data = read(save(wsn_ds))
    assert (data.format, data.features, data.normal) == ("wsn-ds", FEATURES, "Normal")
    assert list(data.excluded) == ["id", "time", "who_ch"]
    assert list(data.table)[:4] == ["id", "time", "is_ch", "who_ch"]
    assert data.run.tolist() == RUNS
    assert data.node.tolist() == list(range(20)) * 12
    assert data.time[[0, 20]].tolist() == [50, 100]
    assert data.head.sum() == 48


@pytest.mark.parametrize(
    "edit",
    [
        lambda f: f.rename(columns=str.upper),
        lambda f: f.rename(columns={" id": "Sensor", " Time": "t", "Attack type": "verdict"}),
        lambda f: f.rename(columns={"Expaned Energy": "Joules", "Attack type": "Class"}),
        lambda f: f.drop(columns=" id"),
        lambda f: f.drop(columns=" Time"),
        lambda f: f.drop(columns=" who CH").assign(leader=f[" who CH"]),
        lambda f: f.assign(coded=f["Attack type"].factorize()[0], guess=f[" ADV_R"] > 9),
        lambda f: f.reset_index(),
        lambda f: f.iloc[:, ::-1],
    ],
)
def test_a_copy_keeps_its_features_and_runs_and_gains_no_identifier(wsn_ds, save, edit):
    data = read(save(edit(wsn_ds)))
    assert sorted(data.features) == sorted(FEATURES)
    assert data.table["expended_energy"].tolist() == wsn_ds["Expaned Energy"].tolist()
    assert data.labels.tolist() == wsn_ds["Attack type"].tolist()
    assert data.run.tolist() == RUNS


def test_a_renamed_and_a_dropped_column_are_both_noted(wsn_ds, save):
    data = read(save(wsn_ds.rename(columns={"Rank": "slot"}).drop(columns=" ADV_R")))
    assert "Column 'slot' was taken to be WSN-DS's rank." in data.notes
    assert "This copy lacks features of WSN-DS: adv_r." in data.notes


@pytest.mark.parametrize("without_id", [False, True])
@pytest.mark.parametrize(
    "order", ["shuffled", "reversed", " Time", " id", "Attack type", " Is_CH", "Expaned Energy"]
)
def test_a_reordered_copy_has_no_runs(wsn_ds, save, order, without_id):
    orders = {"shuffled": wsn_ds.sample(frac=1, random_state=0), "reversed": wsn_ds[::-1]}
    copy = orders[order] if order in orders else wsn_ds.sort_values(order, kind="stable")
    data = read(save(copy.drop(columns=" id") if without_id else copy))
    assert data.run is None
    assert any("shuffled, sorted" in note for note in data.notes)


def test_a_copy_with_its_attack_rows_repeated_at_the_end_has_no_runs(wsn_ds, save):
    attacks = wsn_ds[wsn_ds["Attack type"] != "Normal"]
    assert read(save(pd.concat([wsn_ds, attacks]))).run is None


def test_runs_are_distinct_across_files(wsn_ds, save):
    paths = [save(wsn_ds[:120], "a.csv"), save(wsn_ds[120:], "b.csv")]
    assert np.bincount(read(paths).run).tolist() == [80, 40, 40, 80]


def test_numbered_labels_stay_numbers_until_the_user_names_the_normal_one(wsn_ds, save):
    numbers = {"Blackhole": 0, "Grayhole": 2, "Normal": 3, "TDMA": 4}
    path = save(wsn_ds.assign(**{"Attack type": wsn_ds["Attack type"].map(numbers)}))
    data = read(path)
    assert (set(data.labels), type(data.labels[0]), data.normal) == ({0, 2, 3, 4}, int, None)
    with pytest.raises(DataError, match="`binary=True` needs `normal=`"):
        read(path, binary=True)
    assert read(path, normal="3").normal == 3
    assert (read(path, normal="3", binary=True).labels == "Attack").sum() == 36


def test_observable_leaves_out_what_a_node_received_and_its_energy(wsn_ds, own, save):
    features = set(read(save(wsn_ds), observable=True).features)
    assert features >= {"is_ch", "adv_s", "join_s", "sch_s", "data_s", "data_sent_to_bs"}
    assert not features & {"adv_r", "join_r", "sch_r", "data_r", "expended_energy"}
    with pytest.raises(DataError, match="`observable=True`"):
        read(save(own), observable=True)


@pytest.mark.parametrize(
    "options", [{"header": False}, {}, {"header": range(43), "index": True}], ids=str
)
def test_nsl_kdd_is_known_with_or_without_names(save, options):
    names = ["normal", "neptune", "nmap", "worm", "httptunnel", "new_one"]
    frame = made_up("nsl-kdd", names, protocol_type="tcp", service="http", flag="SF")
    if "index" in options:
        frame, options = frame.set_axis(range(43), axis=1), {"index": True}
    path = save(frame, "kdd.txt", **options)
    data = read(path)
    assert data.labels.tolist() == ["Normal", "DoS", "Probe", "R2L", "U2R", "new_one"]
    assert len(data.features) == 41
    assert "leaks" in data.excluded["difficulty"]
    assert read(path, binary=True).labels.tolist() == ["Normal"] + ["Attack"] * 5
    assert read(path, merge=False).labels.tolist() == ["Normal", *names[1:]]


@pytest.mark.parametrize("dash", [b"\x96", "\ufffd".encode(), b"-"])
def test_cicids_has_seven_classes_whatever_became_of_its_dash(save, dash):
    names = ["BENIGN", "Bot", "SSH-Patator", "Heartbleed", "Infiltration", "PortScan"]
    frame = made_up("cicids2017", [*names, "Web Attack ~ Brute Force"])
    text = frame.to_csv(index=False).replace("fwd_header_length_1", "fwd_header_length")
    data = read(save(text.replace("_", " ").encode().replace(b"~", dash)))
    expected = ["Normal", "Bot", "Brute Force", "DoS/DDoS", "Infiltration", "PortScan"]
    assert data.labels.tolist() == [*expected, "Web Attack"]
    assert list(data.excluded) == ["destination_port", "fwd_header_length_1"]


def test_corrected_cicids_counts_an_attempt_as_normal(save):
    data = read(save(made_up("cicids2017-corrected", ["DoS Hulk", "DoS Hulk - Attempted"])))
    assert data.labels.tolist() == ["DoS/DDoS", "Normal"]
    assert {"attempted_category", "src_ip", "dst_port", "timestamp"} <= set(data.excluded)


def test_bot_iot_keeps_its_other_labels_out_whichever_is_chosen(save):
    frame = made_up("bot-iot", ["DoS", "Normal"], sport=["0x0303", "80"], attack=[1, 0])
    for label, other in (("category", "attack"), ("Attack", "category")):
        data = read(save(frame), label=label)
        assert len(data.features) == 10
        assert data.excluded[other] == data.excluded["subcategory"] == "is a label"


def test_wsn_bfsf_is_known_under_both_its_labels(save):
    frame = made_up("wsn-bfsf", ["normal", "Forwarding"])
    other = frame.drop(columns="class").assign(behaviour=["No", "Yes"], Type=frame["class"])
    first, second = read(save(frame)), read(save(other))
    assert first.features == second.features
    assert first.labels.tolist() == second.labels.tolist() == ["Normal", "Forwarding"]
    assert {"node_id", "s_node", "src_node_id", "behaviour"} <= set(second.excluded)


def write_records(path, version=1):
    frame = made_up("records", ["Normal", "Sybil"] * 2, run=[7, 7, 9, 9], novel=1.5, secret=2)
    roles = dict.fromkeys(frame, "feature") | {"label": "label", "secret": "truth"}
    roles |= dict.fromkeys(["run", "round", "node"], "identifier")
    columns = {name: {"role": role, "observable": name == "novel"} for name, role in roles.items()}
    stored = {"wsnlab": json.dumps({"format": version, "columns": columns})}
    pq.write_table(pa.table(frame).replace_schema_metadata(stored), path)
    return frame


def test_records_follow_their_stored_roles_and_are_read_once(wsn_ds, save, tmp_path):
    save(wsn_ds, "wsn-ds.csv")
    save("run,round,alive\n0,0,9\n", "rounds.csv")
    assert read(tmp_path).format == "wsn-ds"
    write_records(tmp_path / "records.parquet")
    data = read(tmp_path)
    assert (data.features, data.run.tolist()) == ((*FEATURES, "novel"), [0, 0, 1, 1])
    assert read(tmp_path, observable=True).features == ("novel",)


def test_records_without_metadata_keep_unknown_columns_out(save, tmp_path):
    data = read(save(write_records(tmp_path / "r.parquet").assign(victim=[0, 1, 1, 0])))
    assert (data.format, data.features) == ("records", FEATURES)


def test_records_of_a_newer_format_are_refused(tmp_path):
    write_records(tmp_path / "r.parquet", version=3)
    with pytest.raises(DataError, match=r"format 3.*Upgrade"):
        read(tmp_path / "r.parquet")


def test_a_published_name_is_checked_against_its_checksum(wsn_ds, save, monkeypatch):
    path = save(wsn_ds, "WSN-DS.csv")
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    assert read(path).checksums == {str(path): digest}
    assert "checksum differs" in read(path).notes[0]
    monkeypatch.setitem(files.PUBLISHED, "WSN-DS.csv", f"sha256:{digest}")
    for name in ("WSN-DS.csv", "WSN-DS.csv.gz", "WSN-DS.csv.zip", "renamed.csv"):
        assert "has the checksum of the published WSN-DS.csv" in read(save(wsn_ds, name)).notes[0]


def test_the_formats_are_listed_without_pandas():
    code = "import sys, wsnlab.detect.data.formats; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
