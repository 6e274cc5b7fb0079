from pathlib import Path

import pytest

from wsnlab.commands.shipped import catalogue, copy
from wsnlab.sim import ATTACKS
from wsnlab.study.cells import seeds
from wsnlab.study.design import design
from wsnlab.study.file import SCORES, StudyError, StudyFile

TREE = 'methods = ["tree"]\n'
SHIPPED = ["attack-mix", "benchmark", "density", "optimisers", "stealth", "transfer"]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_copy_of_a_shipped_study_is_the_same_study(name, tmp_path):
    assert catalogue()["studies"][name]
    assert design(copy(name, tmp_path), {}).identity == design(name, {}).identity


def test_density_is_five_by_three_by_five_and_says_what_quick_changes():
    normal, quick = design("density", {}), design("density", {"effort": "quick"})
    assert sum(job.method is not None for job in normal.jobs) == 75
    assert normal.notes == []
    assert "repeats = 3" in quick.notes[0]
    assert quick.cells[0].train["records"] < normal.cells[0].train["records"]


def test_each_level_of_the_benchmark_has_its_ten_attacks():
    ten = set(ATTACKS) - {"vampire", "false-data"}  # it is fixed, so it gains no attack
    for cell in design("benchmark", {}).cells:
        assert {attack["kind"] for attack in cell.test["attacks"]} == ten


def test_seeds_are_the_same_in_every_release():
    benchmark = design("benchmark", {})
    assert seeds(benchmark.study.seed, benchmark.cells[0], 0) == (849946344, 849946345)


def test_sweeps_are_crossed_and_density_can_come_from_the_field(write):
    sweep = '[sweep]\nnetwork.density = [30, 120]\n"protocol" = ["leach", "sep"]'
    cells = design(write(TREE, sweep), {}, ["rounds=4"]).cells
    assert cells[3].name == "network.density=120, protocol=sep"
    assert [cell.train["network"]["field"][0] for cell in cells] == [100, 100, 50, 50]
    assert [cell.train["protocol"]["kind"] for cell in cells] == ["leach", "sep"] * 2
    assert {(cell.train["network"]["nodes"], cell.train["rounds"]) for cell in cells} == {(30, 4)}


def test_whole_lists_of_attacks_can_be_swept(write):
    sweep = '[sweep]\nattacks = [[{ kind = "sybil", count = 2 }], []]'
    cells = design(write(TREE, sweep), {}).cells
    assert [len(cell.train["attacks"]) for cell in cells] == [1, 0]


def test_a_public_dataset_is_left_out_visibly_without_its_folder():
    transfer = design("transfer", {})
    assert "real WSN-DS was left out" in transfer.notes[0]
    assert len(transfer.cells) == 4


@pytest.mark.parametrize(
    ("keys", "tables", "message"),
    [
        ("methods = [", "", "not valid TOML"),
        ('methods = ["trea"]', "", "no method called 'trea'"),
        ('methods = ["tree", "tree"]', "", "two methods are called tree"),
        ('methods = [{ file = "none.py" }]', "", "none.py: FileNotFoundError"),
        ('methods = "none.py"', "", "none.py: FileNotFoundError"),
        ('methods = [{ predictions = "." }]', "", "no sound splits.json"),
        ("methods = [3]", "", "methods.0 should be a table, not 3"),
        ('methods = ["normal-only", "tree"]', "", "binary = true"),
        (TREE + "repeat = 2", "", "Did you mean 'repeats'"),
        (TREE + "repeats = 0", "", "repeats should be greater"),
        (TREE + "format = 2", "", "later wsnlab"),
        (TREE + 'train_on = "here"', "", "'here' is no cell"),
        (TREE + 'baseline = "forest"', "", "baseline is none"),
        (TREE + 'scores = ["macro-f1"]', "", "Did you mean 'macro_f1'"),
        (TREE + "repeats = 1_000_000_000", "", "jobs, and the limit"),
        (TREE, "[quick]\nrepeat = 1", "quick.repeat is not a key"),
        (TREE, "[sweep]\nnetwork.node = [9]", "network.node is not a key"),
        (TREE, "[sweep]\nrounds = []", "sweep.rounds is empty"),
        (TREE, "[sweep]\nrounds = [5, 5]", "two cells are called rounds=5"),
        (TREE, "[sweep]\nrounds = [5, -1]", "cell rounds=-1"),
        (TREE, "[sweep]\nseed = [1, 2]", "seeds from the study's"),
        (TREE, "[sweep]\nruns = [1_000_000]", "rows, and the limit"),
        (TREE, f"[sweep]\nruns = {[*range(99)]}\nrounds = {[*range(99)]}", "9,801 cells"),
        (TREE, '[[cases]]\nname = "a"\ndataset = "wsnds"', "Did you mean 'wsn-ds'"),
    ],
)
def test_a_faulty_study_is_refused_before_any_work(write, keys, tables, message):
    with pytest.raises(StudyError, match=message):
        design(write(keys, tables), {})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\nimport no_such_library", r"No module named 'no_such_library' .*line 2"),
        ("import sys\nsys.exit(0)", "SystemExit"),
        ("detector = (", "SyntaxError"),
        ("model = 1", "must set `detector`"),
    ],
)
def test_a_detectors_file_that_fails_is_refused_with_its_line(write, tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(StudyError, match=message):
        design(write(), {}, added=[tmp_path / "mine.py"])


def test_quick_effort_keeps_a_users_own_detector(tmp_path):
    source = "from sklearn.svm import SVC\ndetector = SVC()"
    (tmp_path / "mine.py").write_text(source)
    path = copy("density", tmp_path)
    path.write_text(path.read_text().replace('["catboost",', '["mine.py", "catboost",'))
    quick = design(path, {"effort": "quick"}, added=["knn"])
    assert [each.name for each in quick.methods] == ["gswo-tree", "forest", "tree", "mine", "knn"]


def test_set_cannot_hide_a_sweep():
    with pytest.raises(StudyError, match="is swept"):
        design("density", {}, ["network.nodes=10"])


def test_one_file_cannot_be_two_cases_and_so_test_its_own_model(write, planted_file):
    cases = "".join(f"[[cases]]\nname = '{name}'\ndata = '{planted_file}'\n" for name in "ab")
    with pytest.raises(StudyError, match="share a file"):
        design(write(TREE, cases), {})


def test_the_manual_has_every_key_and_score():
    page = (Path(__file__).parents[3] / "docs/studies.md").read_text(encoding="utf-8")
    assert [key for key in (*StudyFile.model_fields, *SCORES) if f"`{key}`" not in page] == []


def test_the_last_of_rival_keys_wins_even_if_it_was_set_before(write):
    [cell] = design(write(tables="records = 900"), {}, ["runs=3"]).cells
    assert (cell.train["runs"], cell.train.get("records")) == (3, None)
