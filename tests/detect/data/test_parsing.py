"""Files as people save them give the clean file's result, or an error that names the cause."""

import csv
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError
from wsnlab.tables import delimited

shared_folder = settings(
    max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def assert_is(data, own):
    assert data.features == ("packet rate", "bytes", "radio")
    assert data.table[list(data.features)].to_numpy().tolist() == own.iloc[:, :3].values.tolist()
    assert data.labels.tolist() == own["Label"].tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("a.tsv", {"sep": "\t"}),
        ("a.csv", {"sep": "|"}),
        ("a.csv", {"sep": ";", "decimal": ","}),
        ("a.csv", {"encoding": "utf-8-sig", "lineterminator": "\r\n"}),
        ("a.csv", {"lineterminator": "\r"}),
        ("a.csv", {"quoting": csv.QUOTE_ALL}),
        ("a.csv", {"index": True}),
        ("a.csv.gz", {}),
        ("a.csv.bz2", {}),
        ("a.csv.xz", {}),
        ("a.zip", {}),
        ("a.parquet", {}),
    ],
)
def test_every_way_of_saving_gives_the_same_rows(own, save, name, options):
    assert_is(read(save(own, name, **options)), own)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "Site survey, May\n\n" + text,
        lambda text: "Site survey,,,\n,,,\n" + text,
        lambda text: text.replace("sybil\n", "sybil\n,,,\n\n  \n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace(",", " , "),
        lambda text: text.replace("Packet Rate", "PACKET  rate").replace("lora", "LoRa", 2),
        lambda text: text.replace("jam\n", "Jam.\n", 1),
        lambda text: text.replace("jam\n", "jam\nPacket Rate,Bytes,Radio,Label\n", 1),
        lambda text: text.replace("Label\n", "Label\nHz,B,,\n") + "Total,27000,,\n",
    ],
)
def test_untidy_text_gives_the_same_rows(own, save, edit):
    assert_is(read(save(edit(own.to_csv(index=False, lineterminator="\n")))), own)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,label\n", "no rows"),
        ("a:label\n1:x\n", "one column"),
        ("1,2,x\n3,4,y\n", "no header"),
        ("a,label\n1,x\n2,y\n3\n", "line 4 has 1 cells"),
        ('a,label\n1,x\n2,"y\n3,x\n4,y\n', "quote that is not closed"),
        ("a,label\n1,x\n2,y\nabout 3,x\n", "data row 3: column 'a'.*'about 3'"),
        ('a,label\n1,x\n"1,200",y\n', "'1,200'"),
        ("a;b;label\n1,5;1.200;x\n2,5;3;y\n", "'1.200'.*decimal commas"),
        ("a,label\n1,x\n".encode("utf-16"), "CSV UTF-8"),
        (b"PAR1 and no more", "cannot be read"),
        ("@relation r\n@attribute a real\n", "@data"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(save, content, message):
    with pytest.raises(DataError, match=rf"data\.csv.*{message}"):
        read(save(content))


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.xz", "a.zip", "a.xlsx"])
def test_a_cut_archive_is_refused(own, save, name):
    with pytest.raises(DataError, match=name):
        read(save(gzip.compress(own.to_csv().encode())[:200], name))


def test_infinities_and_empty_cells_are_missing_and_their_rows_stay(save):
    data = read(save("a,b,label\nInfinity,x,n\n-inf,,n\nNaN,y,m\n,None,m\n?,x,m\n2.5,x,m\n"))
    np.testing.assert_array_equal(data.table["a"], [np.nan] * 5 + [2.5])
    assert data.table["b"].isna().tolist() == [False, True, False, False, False, False]
    assert "2 infinite values were read as missing." in data.notes


def test_labels_in_another_encoding_stay_apart(save):
    data = read(save("a,label\n1,атака\n2,норма\n".encode("cp1251")))
    assert len(set(data.labels)) == 2


@pytest.mark.parametrize("quote", ["'", '"'])
def test_arff_has_quotes_comments_and_missing_values(save, quote):
    text = "% c\n@RELATION r\n@attribute 'a b' real\n@attribute class {z,'x, \\'y'}\n@data\n"
    text += "1.5,'x, \\'y'\n% more\n?,z\n"
    data = read(save(text.replace("'", quote), "a.arff"))
    np.testing.assert_array_equal(data.table["a b"], [1.5, np.nan])
    assert data.labels.tolist() == [f"x, {quote}y", "z"]


def test_a_column_may_change_its_look_between_blocks(save, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 64)
    rows = ["1,7,x"] * 30 + ["2.5,gre,y"] * 40 + ["3000000000,7,x", "n/a,gre,y"]
    data = read(save("\n".join(["size,kind,label", *rows])))
    np.testing.assert_array_equal(data.table["size"], [1] * 30 + [2.5] * 40 + [3e9, np.nan])
    assert data.table["kind"].value_counts().to_dict() == {"gre": 41, "7": 31}


@shared_folder
@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
)
def test_numbers_come_back_exactly(save, values, separator):
    data = read(save(pd.DataFrame({"size": values, "label": "x"}), sep=separator))
    assert data.table["size"].tolist() == values


@shared_folder
@given(st.lists(st.sampled_from([b",", b";", b"\n", b'"', b"1", b".", b"x", b"\x96", b" "])))
def test_any_text_gives_a_dataset_or_our_error(save, marks):
    try:
        data = read(save(b"a,label\n1,x\n" + b"".join(marks)))
    except DataError:
        return
    assert len(data) == len(data.labels) > 0


def test_a_folder_and_its_zip_give_the_files_in_name_order(own, save, tmp_path):
    parts = [save(own[:30], "days/1.csv"), save(own[30:].iloc[:, ::-1], "days/2.parquet")]
    parts.append(save("About these files", "days/README.txt"))
    with zipfile.ZipFile(tmp_path / "days.zip", "w") as archive:
        for part in parts:
            archive.write(part, f"days/{part.name}")
    for paths in (tmp_path / "days", tmp_path / "days.zip", [tmp_path / "days", parts[0]]):
        data = read(paths)
        assert_is(data, own)
        assert data.table.index.tolist() == list(range(60))


def test_an_excerpt_beside_its_whole_is_refused_except_for_prediction(own, save):
    paths = [save(own, "all.csv"), save(own[:12], "part.parquet")]
    with pytest.raises(DataError, match=r"Every row of .*part\.parquet is also in .*all\.csv"):
        read(paths)
    assert len(read(paths, labelled=False)) == 72


def test_files_of_two_layouts_are_refused(own, save):
    with pytest.raises(DataError, match="only one has bytes"):
        read([save(own, "a.csv"), save(own.drop(columns="Bytes"), "b.csv")])


def test_a_path_without_data_is_refused(tmp_path):
    with pytest.raises(DataError, match="does not exist"):
        read(tmp_path / "none.csv")
    with pytest.raises(DataError, match="no data file"):
        read(tmp_path)
