"""Heavy libraries load only when they are needed. Module names are checked, never time."""

import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from wsnlab import api
from wsnlab.commands import app
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings, train

HEAVY = {
    "pandas",
    "pyarrow",
    "scipy",
    "sklearn",
    "catboost",
    "matplotlib",
    "networkx",
    "joblib",
    "numba",
}
COMMANDS = """
import sys
from wsnlab.commands import main
for line in {lines}:
    sys.argv = ["wsnlab", *line.split()]
    try:
        main()
    except SystemExit as stop:
        assert stop.code == {status}, line
"""


def loaded_by(script, folder=None):
    script += "\nimport sys; print('\\n', *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_loads_no_numerical_library():
    names = [each.name or each.callback.__name__ for each in app.registered_commands]
    lines = ["--version", *(f"{name} --help" for name in ["", *names])]
    assert not (HEAVY | {"numpy"}) & loaded_by(COMMANDS.format(lines=lines, status=0))


def test_list_and_copy_load_no_heavy_library(tmp_path):
    assert not HEAVY & loaded_by(
        COMMANDS.format(lines=["list", "copy default"], status=0), tmp_path
    )


def test_what_can_be_refused_unread_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").touch()
    lines = [
        *(f"{name} default --set network.nodes=1000000000" for name in ("simulate", "run")),
        *(f"{name} missing.csv" for name in ("inspect", "detect", "unknown", "export")),
        *(f"{name} --out ." for name in ("detect a.csv", "score a.csv a.csv", "run")),
        *("predict missing a.csv", "score missing.csv a.csv", "reproduce --data missing"),
        *("detect a.csv --method wrong", "run --method wrong", "detect a.csv --folds 101"),
    ]
    assert not HEAVY & loaded_by(COMMANDS.format(lines=lines, status=2), tmp_path)


def test_simulate_is_imported_without_the_detectors_or_the_plots():
    assert not HEAVY & loaded_by("from wsnlab.api import simulate")


def test_a_catboost_model_predicts_unlabelled_rows_without_scikit_learn(
    planted, planted_file, tmp_path
):
    data, method = api.read(planted_file), recipe("catboost").fixed({"iterations": 3})
    rows = np.arange(len(data))
    train(data, rows, rows, method, Settings()).detector.save(tmp_path / "model")
    planted.drop(columns="label").to_csv(tmp_path / "new.csv", index=False)
    script = "from wsnlab import api; api.predict('model', 'new.csv')"
    assert not {"sklearn", "matplotlib", "joblib"} & loaded_by(script, tmp_path)


def test_type_checkers_see_the_names_that_the_api_has():
    imports = ast.walk(ast.parse(Path(api.__file__).read_text(encoding="utf-8")))
    declared = [node.asname for node in imports if isinstance(node, ast.alias) and node.asname]
    assert sorted(declared) == dir(api)
    assert all(getattr(api, name).__name__ == name for name in declared)
    with pytest.raises(AttributeError, match="'simulat'"):
        _ = api.simulat
