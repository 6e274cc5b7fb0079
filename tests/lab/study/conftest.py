import pandas as pd
import pytest

from wsnlab.study.running import study

TINY = """
[set]
runs = 2
rounds = 6
network.nodes = 30
attacks = [{ kind = "blackhole", share = 0.2 }, { kind = "grayhole", share = 0.2, drop = 0.05 }]
"""


@pytest.fixture
def write(tmp_path):
    """Write a study of a tiny network: its top-level keys, then any tables."""

    def write(keys='methods = ["tree"]', tables=""):
        path = tmp_path / "tiny.toml"
        path.write_text(f"{keys}\n{TINY}\n{tables}", encoding="utf-8")
        return path

    return write


@pytest.fixture
def undrawn(monkeypatch):
    """Reports have their text and tables, but figures are left blank."""
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")


@pytest.fixture
def results(ran, undrawn, tmp_path):
    """Run a study in this process, and give its results.csv."""

    def run(path, out="out", **options):
        done = study(path, out=tmp_path / out, **options)
        assert done.summary["failures"] == []
        return pd.read_csv(done.folder / "results.csv")

    return run
