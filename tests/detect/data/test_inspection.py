import json

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from wsnlab.commands import app
from wsnlab.detect.data.inspection import inspect
from wsnlab.detect.data.reader import read


def findings(path, **options):
    return {finding.kind: finding for finding in inspect(read(path, **options)).findings}


def test_a_small_table_has_the_findings_counted_by_hand(save):
    rows = ["1,1,1,5,,x", "1,1,1,5,,x", "2,1,1,5,,x", "3,1,1,5,,y", "4,2,2,5,7,y"]
    found = findings(save("\n".join(["id,a,b,c,d,label", *rows])))
    assert found["duplicates"].rows == 1
    assert found["duplicate-features"].rows == 2
    assert found["conflicting-labels"].rows == 4
    assert found["constant"].columns == ("c",)
    assert found["equal-columns"].columns == ("a", "b")
    assert found["missing"].columns == ("d",)
    assert found["rare-classes"].rows == 5


def test_repeats_agree_with_pandas(save):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (200, 4)), columns=[*"abcy"])
    found = findings(save(frame), label="y")
    assert found["duplicates"].rows == frame.duplicated().sum()
    torn = frame.groupby([*"abc"])["y"].transform("nunique") > 1
    assert found["conflicting-labels"].rows == torn.sum()


def test_noise_has_no_findings(own, save):
    assert findings(save(own)) == {}


def test_a_strong_column_and_a_clock_that_is_kept_are_reported(own, save):
    noise = np.random.default_rng(0).random(60)
    own = own.assign(load=(own["Label"] != "normal") * 10 + noise, elapsed=noise.cumsum())
    found = {each.kind: each for each in inspect(read(save(own), keep=["elapsed"])).findings}
    assert (found["strong"].columns, found["ordered"].columns) == (("load",), ("elapsed",))
    assert {"load", "elapsed"} & set(read(save(own)).features) == {"load"}


def test_rows_without_labels_can_be_inspected(own, save):
    found = inspect(read(save(own.drop(columns="Label")), labelled=False))
    assert (found.rows, found.classes, found.findings) == (60, {}, ())


def test_the_command_prints_text_or_json(wsn_ds, save):
    command = ["inspect", str(save(wsn_ds)), "--binary", "--drop", "Rank", "--keep", "who CH"]
    assert "240 rows in 3 runs" in CliRunner().invoke(app, command).stdout
    summary = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (summary["rows"], summary["classes"]) == (240, {"Normal": 204, "Attack": 36})
    assert list(summary["excluded"]) == ["id", "time", "rank"]
    assert summary["features"][:2] == ["is_ch", "who_ch"]
