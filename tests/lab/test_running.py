import ast
import json
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from wsnlab import api

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return api.simulate("wsn-ds", overrides=["runs=24"], out=tmp_path_factory.mktemp("sim")).folder


def test_run_writes_the_records_the_model_and_one_report(command):
    status, output, _ = command("run", "--set=runs=3", "--method=tree", "--out=out", "--json")
    summary, records = json.loads(output), pd.read_parquet("out/records.parquet")
    tested = records.iloc[pd.read_csv("out/predictions.csv")["row"]]
    assert status == 0
    assert summary["simulation"]["classes"] == records["label"].value_counts().to_dict()
    assert len(tested) == records["run"].isin(tested["run"]).sum()  # whole runs
    assert not {"compromised", "effective", "victim", "node", "x"} & set(summary["features"])
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert all(f"figures/{name}.pdf" in page for name in ("network", "alive", "delivery", "roc"))


def test_run_without_attacks_reports_the_network_alone(command):
    status, _, _ = command("run", "textbook", "--set=rounds=5", "--out=out")
    assert status == 0
    assert "nothing to detect" in Path("out/report.html").read_text(encoding="utf-8")


def test_models_cross_between_simulated_and_real_records(simulated, public_data, tmp_path):
    real = public_data / "wsn-ds" / "WSN-DS.csv"
    for k, (source, target) in enumerate([(simulated / "wsn-ds.csv", real), (real, simulated)]):
        model = api.detect(source, method="tree", out=tmp_path / f"model{k}").folder
        scores = api.predict(model, target, out=tmp_path / f"scores{k}").summary
        assert set(scores["classes"]) == {"Normal", "Blackhole", "Grayhole", "Flooding", "TDMA"}
        assert scores["macro_f1"] > 0.5  # calling every row Normal scores under 0.2


def test_what_list_shows_can_be_copied_once_and_simulated(command):
    kinds = json.loads(command("list", "--json")[1])
    assert len(kinds["attacks"]) == 12
    assert "kaggle" in kinds["datasets"]["wsn-ds"]
    for name in kinds["scenarios"]:
        assert command("copy", name)[0] == 0
        assert command("simulate", f"{name}.toml", "--set=runs=1", "--set=rounds=30")[0] == 0
        assert "exists" in command("copy", name)[2]


def test_the_simulator_and_the_detectors_import_neither_each_other_nor_the_lab():
    shared = ("wsnlab.scenarios", "wsnlab.tables")
    for folder, allowed in (
        ("sim", ("wsnlab.sim", *shared)),
        ("detect", ("wsnlab.detect", *shared)),
        ("lab/tables", ("wsnlab.tables",)),
    ):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                    for name in (start + alias.name for alias in node.names):
                        assert not name.startswith("wsnlab") or name.startswith(allowed), path


def test_every_package_is_in_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"][
        "setuptools"
    ]
    found = {
        ".".join([name, *path.parent.relative_to(ROOT / folder).parts])
        for name, folder in settings["package-dir"].items()
        for path in (ROOT / folder).rglob("__init__.py")
    }
    assert found == set(settings["packages"])
