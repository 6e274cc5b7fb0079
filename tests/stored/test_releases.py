"""What each release stored still opens. Each folder here is as that release wrote it: add one for a
new format version, and never write an old one again."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from wsnlab import api
from wsnlab.defence.files import open_defence
from wsnlab.detect.model.storage import FORMAT
from wsnlab.sim import load_scenario

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request):
    return request.param


def having(part):
    """A later folder holds only the formats that changed."""
    folders = [folder for folder in RELEASES if (folder / part).exists()]
    return pytest.mark.parametrize("stored", folders, ids=lambda folder: folder.name)


def test_the_present_model_format_is_among_them():
    newest = json.loads((RELEASES[-1] / "tree/model/manifest.json").read_bytes())
    assert newest["format"] == FORMAT


def test_a_scenario_keeps_every_key(stored):
    path = stored / "records/scenario.toml"
    written, now = tomllib.loads(path.read_text(encoding="utf-8")), load_scenario(path).as_keys()
    for keys in written, now:
        keys["attacks"] = dict(enumerate(keys["attacks"]))
    written, now = (pd.json_normalize(json.loads(json.dumps(keys))) for keys in (written, now))
    pd.testing.assert_frame_equal(now[written.columns], written)


def test_records_keep_every_row_and_feature(stored):
    data, plain = api.read(stored / "records"), pd.read_parquet(stored / "records/records.parquet")
    manifest = json.loads((stored / "tree/model/manifest.json").read_bytes())
    features = [column["name"] for column in manifest["columns"]]
    assert list(data.features) == features
    assert list(data.labels) == list(plain["label"])
    np.testing.assert_allclose(data.table[features].to_numpy(float), plain[features], 1e-6)


@pytest.mark.parametrize("name", ["catboost", "tree"])
def test_a_model_predicts_what_it_did(stored, name, tmp_path):
    api.predict(stored / name, stored / "records", out=tmp_path)
    now, then = (pd.read_csv(folder / "predictions.csv") for folder in (tmp_path, stored / name))
    pd.testing.assert_frame_equal(now, then, atol=1e-5)


def test_a_model_knows_its_training_rows_in_another_file(stored, tmp_path):
    pd.read_parquet(stored / "records/records.parquet").to_csv(tmp_path / "copy.csv", index=False)
    summary = api.predict(stored / "tree", tmp_path / "copy.csv", out=tmp_path / "out").summary
    assert summary["rows"] == 100  # two runs of three


@having("defence.toml")
def test_a_defence_keeps_every_key(stored):
    written = tomllib.loads((stored / "defence.toml").read_text(encoding="utf-8"))
    defence = open_defence(stored / "defence.toml")
    assert {"format": 1, "kind": defence.kind, **defence.model_dump()} == written


@having("splits")
def test_a_study_and_score_take_predictions_for_exported_splits(stored, tmp_path):
    [path] = stored.glob("splits/*/*/predictions.csv")
    given = pd.read_csv(path)
    expected = pytest.approx(f1_score(given["label"], given["predicted"], average="macro"))
    scored = api.score(path, path.with_name("truth.parquet"), out=tmp_path / "score")
    assert scored.summary["macro_f1"] == expected

    api.study(stored / "study.toml", methods=stored / "splits", jobs=1, out=tmp_path / "study")
    results = pd.read_csv(tmp_path / "study/results.csv", index_col="method")
    assert results.loc["splits", "macro_f1"] == expected


@having("finished-study")
def test_a_finished_study_is_kept_whole_when_it_is_run_again(stored, command):
    def contents():
        return {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}

    shutil.copytree(stored / "finished-study", ".", dirs_exist_ok=True)
    before = contents()
    status, output, errors = command("study", "study.toml", "--out", "results", "--json")
    assert contents() == before
    if status == 0:
        assert json.loads(output) == json.loads(before[Path("results/summary.json")])
    else:
        assert status == 2
        assert "results holds a study with other" in errors
        assert "Give --out a new folder" in errors
