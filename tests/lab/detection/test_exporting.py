import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.errors import DataError
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings, train

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
needs_arm = pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs an Arm gcc")

DRIVER = """#include <stdio.h>
#include "wsnlab.c"
int main(int argc, char **argv) {
    float x[COUNT];
    FILE *rows = fopen(argv[argc - 1], "rb");
    while (fread(x, sizeof x, 1, rows)) printf("%d\\n", wsnlab_predict(x));
    return fclose(rows);
}
"""
CATBOOST = recipe("catboost").fixed({"iterations": 30, "depth": 4})
METHODS = {
    "tree": recipe("tree"),
    "scaled tree": replace(m := recipe("tree"), classifier=replace(m.classifier, scaled=True)),
    "small tree": recipe("tree", max_bytes=600),
    "catboost": CATBOOST,
    "small catboost": recipe("catboost", max_bytes=1500),
}


@pytest.fixture(scope="module")
def data(planted, tmp_path_factory):
    """Noisy labels, negative numbers, gaps, and names that could end a comment."""
    rng, table = np.random.default_rng(0), planted.rename(columns={"u": "u */ ??/"})
    table["label"] = table["label"].where(rng.random(len(table)) > 0.15, "Odd */ é\\")
    table.loc[table["kind"].eq("udp") & table["v"].gt(0.5), "label"] = "Sink"
    table["a"] = (table["a"] - 0.6) * 1000
    table["b"] = table["b"].where(rng.random(len(table)) > 0.1)
    path = tmp_path_factory.mktemp("noisy") / "noisy.csv"
    table.to_csv(path, index=False)
    return api.read(path)


def exported(data, method, tmp_path):
    rows = np.arange(0, len(data), 2)
    detector = train(data, rows, np.arange(len(data)), method, Settings("quick")).detector
    detector.save(tmp_path / "model")
    return detector, api.export(tmp_path / "model", out=tmp_path / "c")


def classes_in_c(result, table):
    """What the compiled file answers, given each row as its header asks."""
    summary, folder = result.summary, result.folder
    columns = {name: table[name] for name in summary["features"]}
    for name, known in summary["categories"].items():
        columns[name] = table[name].astype(object).map({c: k for k, c in enumerate(known)})
    pd.DataFrame(columns).to_numpy(np.float32).ravel().tofile(folder / "rows")
    (folder / "main.c").write_text(DRIVER)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-DCOUNT={len(columns)}"]
    subprocess.run(["gcc", *flags, folder / "main.c", "-o", folder / "main"], check=True)
    answers = subprocess.check_output([folder / "main", folder / "rows"]).split()
    return [summary["classes"][int(k)] for k in answers]


@needs_gcc
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", METHODS)
def test_c_gives_the_class_that_python_gives_on_every_row(data, name, binary, tmp_path):
    if binary:
        data = replace(data, labels=np.where(data.labels == "Normal", "Normal", "X").astype(object))
    detector, result = exported(data, METHODS[name], tmp_path)
    strange = data.table.copy()
    rng = np.random.default_rng(1)
    for column in ("a", "b", "v"):
        odd = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0, 3e38, -3e38, 1e-45], len(strange))
        strange[column] = strange[column].where(rng.random(len(strange)) > 0.3, odd)
    strange["kind"] = strange["kind"].cat.rename_categories({"tcp": "never seen"})
    table = pd.concat([data.table, strange]).astype({"kind": "category"})
    assert classes_in_c(result, table) == detector.predict(table).tolist()


@needs_gcc
@pytest.mark.parametrize("name", ["tree", "catboost"])
def test_values_on_a_border_and_beside_it_go_the_same_way(data, name, tmp_path):
    detector, result = exported(data, METHODS[name], tmp_path)
    model, k = detector.fitted.model, detector.features.index("a")
    borders = model.tree_.threshold[model.tree_.feature == k] if name == "tree" else None
    borders = np.float32(model.get_borders()[k] if borders is None else borders)
    values = np.concatenate(
        [borders, *(np.nextafter(borders, np.float32(to)) for to in (-9e9, 9e9))]
    )
    table = data.table.iloc[np.arange(100).repeat(len(values))].assign(a=np.tile(values, 100))
    assert classes_in_c(result, table) == detector.predict(table).tolist()


@needs_gcc
def test_a_tree_with_no_split_compiles(data, tmp_path):
    result = exported(data, recipe("tree").fixed({"min_samples_leaf": 999}), tmp_path)[1]
    assert set(classes_in_c(result, data.table)) == {"Normal"}


@needs_arm
@pytest.mark.parametrize("name", METHODS)
def test_on_a_cortex_m0_it_needs_no_library_and_is_no_larger_than_said(data, name, tmp_path):
    result = exported(data, METHODS[name], tmp_path)[1]
    summary = result.summary
    assert summary["table_bytes"] <= summary["measured_bytes"] + 16 <= summary["most_bytes"] + 16
    flags = ["-Os", "-mcpu=cortex-m0", "-mthumb", "-ffreestanding", "-nostdlib", "-ewsnlab_predict"]
    link = ["arm-none-eabi-gcc", *flags, result.folder / "wsnlab.c", "-o", tmp_path / "alone"]
    assert subprocess.run(link).returncode == 0


@pytest.mark.parametrize("classifier", ["tree", "catboost"])
def test_a_search_keeps_within_its_size(data, classifier, tmp_path):
    method = recipe(classifier, tuner="random", budget=3, max_bytes=700)
    assert 500 < exported(data, method, tmp_path)[1].summary["most_bytes"] <= 700


def test_the_command_writes_the_file_or_says_why_not(command, data, tmp_path):
    detector, result = exported(data, METHODS["tree"], tmp_path)
    assert "wsnlab_predict" in result._repr_html_()
    status, out, _ = command("export", "model", "--name", "ids", "--out", "ids", "--json")
    assert (status, json.loads(out)["function"]) == (0, "ids_predict")
    assert "int ids_predict(const float x[8])" in (tmp_path / "ids/ids.c").read_text()
    assert "cannot start a name in C" in command("export", "model", "--name", "../ids")[2]
    replace(detector, history=("a.mean",)).save("remembers")
    status, _, error = command("export", "remembers")
    assert (status, "needs history" in error) == (2, True)


def test_what_cannot_go_on_a_mote_is_refused(data, tmp_path):
    with pytest.raises(DataError, match="this model is a GaussianNB"):
        exported(data, recipe("naive-bayes"), tmp_path / "a")
    with pytest.raises(DataError, match="symmetric trees"):
        exported(data, CATBOOST.fixed({"grow_policy": "Depthwise"}), tmp_path / "b")
    for method, size in (("forest", 4096), ("tree", 100), ("history-catboost", 4096)):
        with pytest.raises(DataError, match="`max_bytes=`"):
            recipe(method, max_bytes=size)


@needs_gcc
def test_a_four_kib_model_of_wsn_ds_gives_pythons_class_on_every_row(public_data, tmp_path):
    data = api.read(public_data / "wsn-ds")
    detector, result = exported(data, recipe("catboost", max_bytes=4096), tmp_path)
    assert (result.summary["measured_bytes"] or 0) <= result.summary["most_bytes"] <= 4096
    assert classes_in_c(result, data.table) == detector.predict(data.table).tolist()
