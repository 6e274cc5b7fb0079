import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from wsnlab.commands import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public datasets, named by WSNLAB_DATA."""
    folder = os.environ.get("WSNLAB_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set WSNLAB_DATA to the folder of public datasets")
    return Path(folder)


@pytest.fixture(scope="session")
def planted():
    """A table whose class is set by `a` and `b` alone. The other columns are noise."""
    rng = np.random.default_rng(7)
    table = pd.DataFrame(rng.random((1500, 7)).round(4), columns=list("uavwbxy"))
    table["kind"] = rng.choice(["tcp", "udp", "icmp"], len(table))
    table["label"] = np.select([table["a"] > 0.8, table["b"] > 0.85], ["Flood", "Sink"], "Normal")
    return table


@pytest.fixture(scope="session")
def planted_file(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "planted.csv"
    planted.to_csv(path, index=False)
    return path


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run `wsnlab ...` in an empty folder, and give its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["wsnlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run
