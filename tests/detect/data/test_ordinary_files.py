"""Workbooks, logs, ARFF, placeholders and normal classes, as users bring them."""

import json
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError
from wsnlab.study.file import read_study
from wsnlab.tables import read_table

INPUTS = Path(__file__).parents[2] / "inputs"
THREE = INPUTS / "three-normal-classes.csv"
NORMALS = ["Cloud_Upload", "broker_publish", "Smart_Lamp"]
ARFF = (
    "@relation r\n@attribute a numeric\n@attribute p {tcp,udp}\n@attribute class {n,'b h'}\n@data\n"
)


def test_several_normal_classes_become_one():
    assert Counter(read(THREE, normal=NORMALS, binary=True).labels) == {"Normal": 36, "Attack": 24}
    data = read(THREE, normal=NORMALS)
    assert (data.normal, sorted(Counter(data.labels).values())) == ("Normal", [12, 12, 36])
    assert "Merged into the class Normal: Broker_Publish, Cloud_Upload, Smart_Lamp." in data.notes
    assert read(THREE, normal=["Smart_Lamp"]).normal == "Smart_Lamp"
    with pytest.raises(DataError, match="No row has the class 'Lamp'"):
        read(THREE, normal=["Cloud_Upload", "Lamp"])


def test_numbered_normal_classes_are_merged_and_a_test_file_may_lack_one(save):
    data = read(save("a,label\n5,0\n6,1\n7,2\n"), normal=[0, "1"])
    assert data.labels.tolist() == ["Normal", "Normal", "2"]
    assert read(save("a,label\n5,1\n6,2\n"), **data.labelling).labels.tolist() == ["Normal", "2"]


def test_a_class_called_normal_is_not_merged_unasked(save):
    with pytest.raises(DataError, match="add `normal='normal'`"):
        read(save("a,label\n5,x\n6,y\n7,normal\n"), normal=["x", "y"])


def test_several_normal_classes_reach_a_test_file_and_a_saved_model(command, save):
    frame = pd.read_csv(THREE)
    train, test = save(frame[:40], "train.csv"), save(frame[40:], "test.csv")
    options = [word for name in NORMALS for word in ("--normal", name)]
    quick = ["--method", "tree", "--effort", "quick", "--jobs", 1]
    assert command("detect", train, "--test", test, *options, *quick, "--out", "d")[0] == 0
    assert command("predict", "d/model", test, "--out", "p")[0] == 0
    for folder in "dp":
        assert Counter(pd.read_csv(f"{folder}/predictions.csv")["label"])["Normal"] == 12
    perfect = save(
        frame[["Attack_type"]]
        .set_axis(["predicted"], axis=1)
        .replace("Smart_Lamp", "Normal")
        .replace(["Cloud_Upload", "Broker_Publish"], "Normal")
    )
    assert json.loads(command("score", perfect, THREE, *options, "--json")[1])["macro_f1"] == 1


def test_a_study_takes_a_list_of_normal_classes(save):
    text = 'methods = ["tree"]\n[[cases]]\nname = "a"\ndata = "a.csv"\nnormal = ["x", 2]'
    assert read_study(save(text, "study.toml"), {}).cases[0].normal == ["x", 2]


def test_a_normal_class_is_recognised_or_asked_for():
    assert read(INPUTS / "benign-traffic.csv").normal == "BenignTraffic"
    data = read(THREE)
    assert data.normal is None
    assert any("Give `normal=`" in note for note in data.notes)


def test_an_empty_label_can_be_the_normal_one():
    path = INPUTS / "empty-means-normal.csv"
    with pytest.raises(DataError, match='add `normal=""`'):
        read(path, label="attack_cat")
    data = read(path, label="attack_cat", normal="")
    expected = pd.read_csv(path)["attack_cat"].fillna("Normal").tolist()
    assert (data.labels.tolist(), data.normal) == (expected, "Normal")
    assert read(path, labelled=False, **data.labelling).labels.tolist() == expected


@pytest.mark.parametrize(("one", "other"), [("jam", "sybil"), ("1", "2")])
def test_a_few_empty_labels_are_not_dropped_if_no_class_is_normal(save, one, other):
    path = save("a,label\n" + f"1,{one}\n2,{other}\n2,{one}\n1,{other}\n" * 5 + "3,\n")
    with pytest.raises(DataError, match="`normal="):
        read(path)
    assert Counter(read(path, normal="").labels) == {one: 10, other: 10, "Normal": 1}


def test_data_whose_labels_are_all_empty_is_not_scored_as_normal(save):
    assert read(save("a,label\n1,\n2,\n"), normal="", labelled=False).labels is None


def test_a_placeholder_among_words_is_one_category_and_hexadecimal_is_a_number():
    table = read(INPUTS / "zero-placeholder.csv", label="Attack_type").table
    assert set(table["http.request.method"]) == {"0", "get"}
    assert set(table["tcp.flags"]) == {0, 24}
    methods = read(INPUTS / "zero-spellings.csv", label="Attack_type").table["http.request.method"]
    assert Counter(methods) == {"0": 24, "get": 15, "post": 21}


def test_every_column_with_text_among_numbers_is_in_one_message(save):
    with pytest.raises(DataError, match=r"row 3: column 'a'.*'oops'.*row 1: column 'b'.*'3 ms'"):
        read(save("a,b,label\n1,3 ms,x\n2,4,y\noops,5,x\n"))


def test_raw_bot_iot_keeps_its_names_and_its_measurements():
    path = INPUTS / "bot-iot-raw.csv"
    data, frame = read(path), pd.read_csv(path)
    others = "stime saddr sport daddr dport ltime seq smac dmac attack category subcategory"
    assert list(data.features) == [name for name in frame if name not in others.split()]
    assert data.table["sum"].tolist() == frame["sum"].tolist()


def test_no_column_is_renamed_in_a_file_of_another_order(wsn_ds, save):
    frame = wsn_ds.rename(columns={"Rank": "other"})
    assert "rank" not in read(save(frame.iloc[:, [1, 0, *range(2, 19)]])).table


@pytest.mark.parametrize("gap", ["\t", "   "])
def test_a_zeek_log_is_read_by_its_fields(save, gap):
    lines = (INPUTS / "zeek-tabs.log.labeled").read_text(encoding="utf-8").splitlines()
    rows = [line if line.count("\t") < 5 else gap.join(line.rsplit("\t", 2)) for line in lines]
    data = read(save("\n".join(rows), "conn.log.labeled").parent, label="label")
    assert (len(data), data.normal) == (60, "Benign")
    assert data.table.loc[0, ["duration", "orig_bytes"]].tolist() == [5.043, 29]
    assert data.table["detailed-label"].iloc[-1] == "Scan"


def test_a_header_of_spaces_fits_rows_of_tabs():
    table = read_table(INPUTS / "space-header-tab-rows.txt")
    assert list(table) == ["Reading#", "Mote-ID", "Humidity", "Temperature", "Label"]
    assert table.iloc[0].tolist() == [1, 1, 47.715, 28.677, 1]


@pytest.mark.parametrize(
    "text",
    [
        'a  "the class"\n1   "b h"\n 2.5 n\n',
        'a, the class\n1, "b h"\n2.5, n\n',
        "Survey, May\na,the class\n1,b h\n2.5,n\n",
        "# one, two\na,the class\n1,b h\n# more\n2.5,n\n",
    ],
)
def test_spaces_titles_and_comments_are_no_data(save, text):
    assert read_table(save(text)).to_dict("list") == {"a": [1, 2.5], "the class": ["b h", "n"]}


def test_one_column_is_not_split_at_its_spaces(save):
    table = read_table(save("predicted\nClass 1\nClass 2\n"))
    assert table.to_dict("list") == {"predicted": ["Class 1", "Class 2"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((INPUTS / "lfs-pointer.csv").read_bytes(), "Git LFS pointer"),
        ("\n<!DOCTYPE html>\n<p>a, b", "web page"),
        ("tcp,http,SF,3,x\nudp,dns,S0,4,y\n", "no header"),
        (ARFF + "{0 1,2 n}\n", "sparse"),
        (ARFF + "1,udp,'b h\n", "line 6 has a quote"),
        (ARFF + "1,udp,n\n1,udp\n", "line 7 has 2 cells"),
    ],
)
def test_the_real_cause_is_named(save, content, cause):
    with pytest.raises(DataError, match=cause):
        read(save(content))


@pytest.mark.parametrize(
    "rows",
    [
        "1, udp, 'b h'\n2 , ? , n\n",
        "1,udp,'b h'\n2,,n\n",
        "1\tudp\t'b h'\n2\t?\tn\n",
        "1 'udp' \"b h\"\n2 ? 'n'\n",
        "% a, b, c\n1,udp,'b h' % it's one\n% a, b, c, d\n2,?,n%two\n",
    ],
)
def test_arff_rows_are_read_as_weka_reads_them(save, rows):
    data = read(save(ARFF + rows, "a.arff"))
    assert (data.table["a"].tolist(), data.labels.tolist()) == ([1, 2], ["b h", "n"])
    assert data.table["p"].tolist() == ["udp", np.nan]


def test_arff_names_may_have_escapes_and_tabs(save):
    text = "@relation\tr\n@attribute\t'rate\\'s value'\treal\n@attribute 'loss \\%' real\n"
    table = read_table(save(text + "@attribute class{a,b}\n@data % rows\n1,2,a\n"))
    assert list(table) == ["rate's value", "loss %", "class"]


def test_a_workbook_gives_what_its_csv_gives(own, save, tmp_path):
    path = tmp_path / "book" / "a.xlsx"
    path.parent.mkdir()
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Measured in May"]}).to_excel(book, sheet_name="Notes", index=False)
        own.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Site survey"
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(path, "a.xlsx")
    for data in map(read, (path, path.parent, tmp_path / "a.zip")):
        pd.testing.assert_frame_equal(data.table, read(save(own)).table)
        assert data.labels.tolist() == own["Label"].tolist()
        assert any("'Notes'" in note for note in data.notes)
    save(own[:10], "book/b.csv")
    assert len(read(path.parent)) == 10


def test_a_workbook_with_two_tables_is_not_cut_to_one(own, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        own[:30].to_excel(book, sheet_name="Monday")
        own[30:].to_excel(book, sheet_name="Tuesday")
    with pytest.raises(DataError, match=r"2 sheets with data.*Monday.*Tuesday"):
        read(tmp_path / "a.xlsx")
