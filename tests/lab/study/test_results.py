import errno
import json

import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from wsnlab.detection import scoring
from wsnlab.output import OutputError
from wsnlab.sim import load_scenario, simulate_runs
from wsnlab.simulation import simulate
from wsnlab.study.design import design
from wsnlab.study.file import StudyError
from wsnlab.study.running import study

ONCE = 'methods = ["tree"]\nrepeats = 1\n'
NODES = "[sweep]\nnetwork.nodes = [20, 40]"
OWN = """
from sklearn.tree import DecisionTreeClassifier
detector = DecisionTreeClassifier(random_state=0)
"""


def test_exported_splits_give_an_outside_detector_the_studys_own_score(
    write, results, command, tmp_path
):
    (tmp_path / "mine.py").write_text(OWN)
    idle = '[sweep]\n"attacks.grayhole.drop" = [0.0]'  # in its turn as head, it does nothing
    path = write('methods = [{ file = "mine.py" }]\nrepeats = 1', idle)
    [inside] = results(path).to_dict("records")
    status, output, _ = command("study", path, "--export", "--out", "splits", "--json")
    [split] = json.loads(output)["splits"]
    folder, features = tmp_path / "splits" / split["folder"], split["features"]
    train, test = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
    assert (status, list(test)) == (0, ["run", "round", "node", *features, "label"])

    order = ["Normal", "Blackhole", "Grayhole"]
    assert train[features].isna().any(axis=None)
    # As the manual says, a study gives a missing value as a number below the column's others.
    low, high = train[features].min(), train[features].max()
    fill = low.clip(upper=0) - ((high - low) / 10).clip(lower=1)
    tree = DecisionTreeClassifier(random_state=0)
    tree.fit(train[features].fillna(fill), train.label.map(order.index))
    test["predicted"] = [order[k] for k in tree.predict(test[features].fillna(fill))]
    test[["predicted"]].to_csv(tmp_path / "said.csv", index=False)
    expected = f1_score(test["label"], test["predicted"], average="macro")
    assert expected < 1
    assert (inside["method"], inside["macro_f1"]) == ("mine", pytest.approx(expected, abs=1e-6))
    status, output, _ = command("score", "said.csv", folder / "test.csv", "--json")
    assert json.loads(output)["macro_f1"] == pytest.approx(expected)

    with pytest.raises(StudyError, match=r"there is no .*predictions\.csv"):
        study(path, methods="splits")
    test[["predicted"]].to_csv(folder / "predictions.csv", index=False)
    both = results(path, "both", methods="splits").set_index("method")
    same = both.drop(columns=["macro_auc", "features"])
    pd.testing.assert_series_equal(same.loc["splits"], same.loc["mine"], check_names=False)
    test[["predicted"]].replace("Grayhole", "Gray").to_csv(folder / "predictions.csv", index=False)
    [failure] = study(path, methods="splits", out="misspelt").summary["failures"]
    assert "predicts Gray, which neither" in failure["error"]
    with pytest.raises(StudyError, match="no such split was exported"):
        study(path, methods="splits", seed=2)

    real = test[
        (test["label"] == "Normal") | (pd.read_parquet(folder / "truth.parquet").effective > 0)
    ]
    expected = f1_score(real["label"], real["predicted"], average="macro")
    outside = scoring.score("said.csv", folder / "truth.parquet").summary["effective"]
    assert outside["rows"] == len(real) < len(test)
    assert [inside["effective_macro_f1"], outside["macro_f1"]] == pytest.approx(
        [expected] * 2, 1e-5
    )


def test_transfer_tests_each_model_everywhere_and_never_on_a_training_seed(write, results):
    keys = 'methods = ["tree"]\nrepeats = 2\nharm = false\n'
    within, across = (
        results(write(keys, NODES)),
        results(write(keys + "transfer = true", NODES), "b"),
    )
    assert len(across) == 2 * 2 * 2
    assert across["train_seed"].nunique() == across["test_seed"].nunique() == 4
    assert not set(across["train_seed"]) & set(across["test_seed"])
    diagonal = across[across["cell"] == across["trained_on"]].reset_index(drop=True)
    pd.testing.assert_frame_equal(diagonal, within)
    assert set(across[across["network.nodes"] == 40]["test_rows"]) == {2 * 6 * 40}


def test_transfer_to_and_from_a_file_uses_the_features_that_both_have(write, results, tmp_path):
    size = ["runs=5", "rounds=8", "network.nodes=30"]
    simulate("default", out=tmp_path / "real", overrides=size, formats=["wsn-ds"])
    cases = '[[cases]]\nname = "ours"\n[[cases]]\nname = "file"\ndata = "real/wsn-ds.csv"'
    found = results(write(ONCE + "transfer = true", cases)).set_index(["trained_on", "cell"])
    assert {len(names.split()) for names in found["features"]} == {15}
    assert found.loc[("file", "file"), ["train_rows", "test_rows"]].sum() == 5 * 8 * 30
    assert "Flooding" in found.loc[("ours", "file"), "not_in_training"]
    assert found.loc[("ours", "file"), "f1_Flooding"] == 0


def test_history_transfers_to_a_file_that_names_no_heads(write, results, tmp_path):
    simulate("default", out=tmp_path / "real", overrides=["runs=3", "rounds=8"], formats="wsn-ds")
    cases = '[[cases]]\nname = "ours"\n[[cases]]\nname = "file"\ndata = "real/wsn-ds.csv"'
    keys = 'methods = [{ method = "tree", history = true }]\nrepeats = 1\ntransfer = true'
    assert results(write(keys, cases))["features"].nunique() == 1


def test_a_study_refuses_or_leaves_out_test_rows_that_were_trained_on(planted, tmp_path):
    for name, rows in {"a": planted[:1000], "b": planted[900:], "c": planted[:300]}.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)

    def notes(text):
        (tmp_path / "files.toml").write_text(ONCE + text)
        return " ".join(design(tmp_path / "files.toml", {}).notes)

    case = "[[cases]]\nname = '{0}'\ndata = '{0}.csv'\n".format
    assert "a: 100 of the 600 rows repeat" in notes(case("a") + "test = 'b.csv'")
    assert "b, trained on a: 100 of the 600" in notes("transfer = true\n" + case("a") + case("b"))
    with pytest.raises(StudyError, match="c, trained on a: All rows repeat"):
        notes("transfer = true\n" + case("a") + case("c"))


def test_a_transfer_reads_another_files_spelling_of_the_classes(results, planted, tmp_path):
    planted[:750].to_csv(tmp_path / "a.csv", index=False)
    other = planted[750:].replace({"label": {"Normal": "benign", "Sink": "SINK"}})
    other.to_csv(tmp_path / "b.csv", index=False)
    cases = "".join(f"[[cases]]\nname = '{name}'\ndata = '{name}.csv'\n" for name in "ab")
    (tmp_path / "files.toml").write_text(f"{ONCE}train_on = 'a'\n{cases}")
    found = results(tmp_path / "files.toml").set_index("cell").loc["b"]
    assert found["macro_f1"] > 0.95
    assert found["false_alarm_rate"] < 0.05


def test_a_cell_is_described_by_its_exact_values_and_its_real_density(write, results):
    ring = [[x, y] for x in (-50, 0, 50) for y in (-50, -25, 0, 25, 50)]  # 15 on a hectare
    case = f"""
        [[cases]]\nname = "ring"
        set.network = {{ positions = {ring}, base_station = [0, 80], nodes = 15 }}
        sweep.radio.free_space = [1e-11]"""
    [row] = results(write(ONCE + "harm = false", case)).to_dict("records")
    assert (row["radio.free_space"], row["nodes_per_hectare"]) == (1e-11, 15)


def test_an_absent_class_has_no_score(write, results, tmp_path):
    cases = """
        [[cases]]\nname = "both"
        [[cases]]\nname = "one"\nset."attacks.grayhole.share" = 0
        [[cases]]\nname = "none"\nset.attacks = []"""
    found = results(write(ONCE + 'train_on = "both"', cases)).set_index("cell")
    one, none = found.loc["one"], found.loc["none"]
    assert pd.isna(one["f1_Grayhole"])
    assert one["absent"] == "Grayhole"
    assert one["macro_f1"] == pytest.approx((one["f1_Normal"] + one["f1_Blackhole"]) / 2, abs=1e-5)
    assert none[["macro_f1", "attack_f1", "detection_rate"]].isna().all()
    assert none["false_alarm_rate"] == pytest.approx(1 - none["accuracy"], abs=1e-5)
    assert "absent & absent" in (tmp_path / "out/tables/classes.tex").read_text()


def test_harm_is_the_change_from_the_test_runs_without_the_attack(write, results, tmp_path):
    path = write(ONCE + "test_runs = 1", '[sweep]\n"attacks.grayhole.share" = [0]')
    keys = design(path, {}).cells[0].test | {"seed": int(results(path)["test_seed"][0])}
    attacked, spared = (
        pd.DataFrame(simulate_runs(load_scenario(keys | change))[0].records)
        for change in ({}, {"attacks": []})
    )
    honest = attacked.query("not compromised")["node"]
    attacked, spared = (
        run["readings_delivered"][run["node"].isin(honest)].sum() for run in (attacked, spared)
    )
    [harm] = pd.read_csv(tmp_path / "out/harm.csv").query("attack == 'blackhole'").throughput
    assert harm == pytest.approx(attacked / spared - 1, abs=1e-5)
    assert harm < 0


def test_a_failed_cell_is_reported_and_alone_is_tried_again(write, ran, undrawn, command):
    path = write(ONCE + "harm = false", '[sweep]\n"attacks.*.share" = [0, 0.2]')
    status, _, errors = command("study", path, "--out", "out")
    assert status == 1
    assert errors.startswith("tiny: 2 jobs")
    assert "Failed: tree in attacks.*.share=0, repeat 0: Every training row is 'Normal'" in errors
    assert list(pd.read_csv("out/results.csv")["cell"]) == ["attacks.*.share=0.2"]
    ran.clear()
    assert command("study", path, "--out", "out")[0] == 1
    assert ran == ["tree in attacks.*.share=0, repeat 0"]


def test_a_study_in_which_all_fails_still_reports(write, ran, undrawn, command, tmp_path):
    assert command("study", write(ONCE, "[sweep]\nattacks = [[]]"), "--out", "out")[0] == 1
    assert "Every training row" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_changed_study_is_never_mixed_with_old_results(
    write, results, ran, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(OWN)
    keys = 'methods = [{ file = "mine.py" }]\nrepeats = 1\nharm = false\n'
    first = study(write(keys)).folder
    assert study(write(keys + "# a remark")).folder == first
    assert study(write(keys + 'description = "New words"')).folder == first
    assert "New words" in (first / "report.html").read_text(encoding="utf-8")
    assert len(ran) == 1
    for options in ({"seed": 2}, {"effort": "quick"}, {"overrides": ["rounds=5"]}):
        with pytest.raises(OutputError, match="holds a study with other"):
            study(write(keys), out=first, **options)
    (tmp_path / "mine.py").write_text(OWN.replace("=0", "=1"))
    with pytest.raises(OutputError, match="other methods"):
        study(write(keys), out=first)
    assert study(write(keys)).folder != first
    with pytest.raises(OutputError, match="already in use"):
        study(write(keys), out=tmp_path)


def test_what_is_damaged_or_lost_is_made_again(write, results, ran, tmp_path):
    before, out = results(path := write(ONCE + "harm = false", NODES)), tmp_path / "out"
    for job, text in zip((out / "jobs").iterdir(), ('{"job": ', '{"job": "a"}'), strict=True):
        job.write_text(text)
    pd.testing.assert_frame_equal(results(path), before)
    (out / "results.csv").unlink()
    pd.testing.assert_frame_equal(results(path), before)
    assert len(ran) == 4
    (out / "study.json").write_text("{")
    with pytest.raises(OutputError, match="json is damaged"):
        results(path)


@pytest.mark.parametrize("writer", ["store.Store.keep", "jobs.perform"])
def test_a_full_disk_ends_the_study_and_leaves_no_folder(writer, write, ran, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(f"wsnlab.study.{writer}", full)
    with pytest.raises(OutputError, match="No space left"):
        study(write(ONCE), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_too_many_repeats_are_not_exported(write):
    with pytest.raises(StudyError, match="the limit is"):
        study(write(), repeats=10**9, export=True)


def test_the_report_has_every_part_and_keeps_names_as_text(write, ran, tmp_path):
    keys = """
        methods = ["tree", { name = "=<i>&_", method = "tree", selector = "random", budget = 2 }]
        repeats = 2
        effort = "quick"
    """
    done = study(write(keys, "[sweep]\nrounds = [3, 4, 5, 6, 7, 8]"), out=tmp_path / "out")
    names = ["critical-difference-macro_f1", "curves-macro_f1", "features", "harm-throughput"]
    for name in names:
        assert (done.folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (done.folder / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert "<i>" not in (done.folder / "report.html").read_text(encoding="utf-8")
    assert r"=\textless{}i\textgreater{}\&\_" in (done.folder / "tables/features.tex").read_text()
    found = pd.read_csv(done.folder / "results.csv")
    assert set(found["method"]) == {"tree", "'=<i>&_"}
    board = {row["method"]: row["mean"] for row in done.summary["leaderboard"]["macro_f1"]}
    assert board["tree"] == pytest.approx(found.query("method == 'tree'").macro_f1.mean(), abs=1e-5)
    assert done.summary["rankings"]["macro_f1"]["cells"] == 6  # repeats are not cells


def test_transfer_is_drawn_for_each_method(write, ran, tmp_path):
    done = study(write(ONCE + "transfer = true\nharm = false", NODES), out=tmp_path / "out")
    assert (done.folder / "figures/transfer-1.pdf").exists()
    assert len(pd.read_csv(done.folder / "tables/transfer.csv")) == 4
    assert done.summary["rankings"] == {"macro_f1": None}


def test_scores_by_node_rank_a_detector_that_accuses_everyone_last(write, results, tmp_path):
    (tmp_path / "always.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "detector = DummyClassifier(strategy='constant', constant='Blackhole')"
    )
    keys = 'methods = [{ file = "always.py" }, "tree"]\nrepeats = 1\nharm = false\n'
    table = results(write(keys + 'scores = ["honest_accused", "rounds_until_found"]'))
    names = ["attackers_found", "honest_accused", "rounds_until_found"]
    assert table.set_index("method").loc["always", names].tolist() == [1, 1, 0]
    summary = json.loads((tmp_path / "out/summary.json").read_bytes())
    assert summary["leaderboard"]["honest_accused"][0]["method"] == "tree"


def test_tables_have_deviations_a_bold_best_and_times_and_axes_have_names(
    write, ran, undrawn, tmp_path
):
    keys = 'methods = ["tree", "naive-bayes", "broken.py"]\nrepeats = 2\nharm = false'
    (tmp_path / "broken.py").write_text("from sklearn.svm import SVC\ndetector = SVC(C=-1)")
    sweep = '[sweep]\n"attacks.grayhole.drop" = [0.5]'
    done = study(write(keys, sweep), out=tmp_path / "out")
    scores = done.tables["results"].groupby("method")["macro_f1"]
    best = scores.get_group(scores.mean().idxmax())
    tex = (done.folder / "tables/cells-macro_f1.tex").read_text(encoding="utf-8")
    assert tex.count("textbf") == 1
    assert rf"\textbf{{{best.mean():.3f} $\pm$ {best.std():.3f}}}" in tex
    assert done.tables["times"]["method"].tolist() == ["tree", "naive-bayes"]
    figure = done.figures["curves-macro_f1"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["tree", "naive-bayes"]
    assert figure.axes[0].get_xlabel() == "Grayhole drop"
    again = study(write(keys + '\nlabels.attacks.grayhole.drop = "Loss"', sweep), out=done.folder)
    assert again.figures["curves-macro_f1"].axes[0].get_xlabel() == "Loss"
