"""Positions from workbooks, and from files without a header."""

import pandas as pd
import pytest

from wsnlab.sim import ScenarioError, load_scenario


def positions(path):
    return load_scenario({"network": {"positions": str(path)}}).network.positions


@pytest.mark.parametrize(
    "text",
    [
        "1 1.5 2\n2 30 40\n",
        "gate\t1.5\t2\nbarn\t30\t40\n",
        "1.5,2\n30,40\n",
        "# y x\n2 1.5\n40 30\n",
        "Orchard, north side\nx,y\n1.5,2\n30,40\n",
        'x,y\n"1,5",2\n30,40\n',
    ],
)
def test_the_columns_are_found(tmp_path, text):
    (tmp_path / "nodes.txt").write_text(text, encoding="utf-8")
    assert positions(tmp_path / "nodes.txt") == ((1.5, 2), (30, 40))


@pytest.mark.parametrize("text", ["10 5 0\n20 5 0\n", "0,1\n1.5,2\n", "x (km) y (km)\n1 2\n3 4\n"])
def test_columns_that_could_be_others_need_a_header(tmp_path, text):
    (tmp_path / "nodes.txt").write_text(text, encoding="utf-8")
    with pytest.raises(ScenarioError, match="header row"):
        positions(tmp_path / "nodes.txt")


def test_a_workbook_is_read(tmp_path):
    table = pd.DataFrame({"Node": ["a", "b", "Total"], "X (m)": [1.5, 30, 31.5], "Y": [2, 40, 42]})
    table.to_excel(tmp_path / "nodes.xlsx", index=False, startrow=1)
    assert positions(tmp_path / "nodes.xlsx") == ((1.5, 2), (30, 40))


def test_the_intel_lab_has_54_motes(public_data):
    path = public_data / "readings/mote_locs.txt"
    expected = pd.read_csv(path, sep=" ", header=None)[[1, 2]].to_numpy().tolist()
    assert len(expected) == 54
    assert [list(point) for point in positions(path)] == expected
