"""A study of a user's own detector or attack."""

import sys
from dataclasses import replace

import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detection import scoring
from wsnlab.output import OutputError
from wsnlab.study.design import design
from wsnlab.study.running import study
from wsnlab.study.store import open_store
from wsnlab.study.workers import attempt

ONCE = "repeats = 1\nharm = false\n"
MINE = """
from sklearn.dummy import DummyClassifier
from own_outer import ANSWER
detector = DummyClassifier(strategy="constant", constant=ANSWER)
"""
PLUGIN = """
from wsnlab.sim import Attack

class Starve(Attack):
    kind = "starve"
    label = "Starve"
    blames: bool = False

    def join(self, round, attackers):
        links = round.links
        starved = round.among(attackers.acting)[links.head] & (links.head % 2 == 0)
        links.chance[starved] = 0
        if self.blames:
            round.blame(links.head[starved], victims=links.sender[starved])
"""


@pytest.fixture
def inner(tmp_path, monkeypatch):
    """The file of a local module, which own_outer imports."""
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_outer.py").write_text("from own_inner import ANSWER")
    (tmp_path / "own_inner.py").write_text("ANSWER = 0")
    yield tmp_path / "own_inner.py"
    for name in ("own_outer", "own_inner"):
        sys.modules.pop(name, None)


def test_an_edit_to_an_imported_module_gives_the_new_score(
    inner, write, ran, undrawn, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    path, rates = write(ONCE + 'methods = ["mine.py"]'), []
    for answer in (0, 1):
        inner.write_text(f"ANSWER = {answer}")
        rates += pd.read_csv(study(path).folder / "results.csv")["detection_rate"].tolist()
    assert rates == [0, 1]


def test_an_edit_to_a_plugins_module_is_another_study_and_fails_an_old_job(inner, write, tmp_path):
    (tmp_path / "starve.py").write_text("import own_outer\n" + PLUGIN)
    path = write(ONCE + 'methods = ["tree"]', 'plugins = ["starve.py"]')
    before = design(path, {})
    inner.write_text("ANSWER = 1")
    assert design(path, {}).identity != before.identity
    assert "own_inner is not the one" in attempt(before.jobs[0], {}).error


def test_a_worker_with_another_version_of_a_methods_library_fails(write):
    version = pytest.importorskip("lightgbm").__version__
    plan = design(write(ONCE + 'methods = ["lightgbm"]'), {})
    assert plan.identity["versions"]["lightgbm"] == version
    [job] = plan.jobs
    job = replace(job, method=replace(job.method, imports={"lightgbm": "0.1"}))
    assert "Install lightgbm 0.1" in attempt(job, {}).error


def test_a_second_study_is_told_that_the_folder_is_in_use(write, tmp_path):
    path = write()
    with open_store(design(path, {}), tmp_path / "out") as store, store.draft() as draft:
        with pytest.raises(OutputError, match="is in use"):
            study(path, out=tmp_path / "out")
        assert draft.is_dir()


@pytest.mark.parametrize(
    ("keys", "binary", "why"),
    [
        ("eagerness = 0", False, "none is effective"),
        ("eagerness = 0", True, "none is effective"),
        ("eagerness = 0.2", False, "out of turn"),
        ("eagerness = 0.2, blames = true", False, None),
    ],
)
def test_effective_scores_are_known_only_if_the_attack_says_when_it_acted(
    keys, binary, why, ran, undrawn, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "write_report", lambda *_: None)
    (tmp_path / "starve.py").write_text(PLUGIN)
    (tmp_path / "net.toml").write_text(
        'runs = 1\nrounds = 20\nplugins = ["starve.py"]\nnetwork.nodes = 60\nattacks = ['
        f'{{ kind = "blackhole", share = 0.1 }}, {{ kind = "starve", share = 0.2, {keys} }}]'
    )
    (path := tmp_path / "own.toml").write_text(
        ONCE + f'scenario = "net.toml"\nmethods = ["tree"]\nbinary = {str(binary).lower()}'
    )
    done, records = study(path), api.simulate("net.toml").folder
    pd.DataFrame({"predicted": api.read(records).labels}).to_csv("said.csv", index=False)
    scored = api.score("said.csv", records, binary=binary).summary
    [figure] = pd.read_csv(done.folder / "results.csv")["effective_macro_f1"]
    assert pd.isna(figure) == (scored["effective"] is None) == bool(why)
    for notes in (done.summary["notes"], scored["notes"]):
        assert [why in note for note in notes if "not known" in note] == [True] * bool(why)


FIRST_FEATURE = """
import numpy as np
from wsnlab.api import Optimiser
class First(Optimiser):
    def search(self):
        while True:
            yield np.eye(self.dimensions)[:1]
optimiser = First
"""
SEARCHES = """
harm = false
scores = ["selection_fitness"]
methods = [
    { name = "mine", method = "tree", selector = "mine.py", budget = 2 },
    { name = "random", method = "tree", selector = "random", budget = 3 },
]
"""


def test_an_optimisers_file_travels_with_its_job_and_an_edit_makes_another_study(write, tmp_path):
    (tmp_path / "mine.py").write_text(FIRST_FEATURE)
    plan = design(write(SEARCHES), {})
    (tmp_path / "mine.py").write_text(FIRST_FEATURE.replace("[:1]", "[1:2]"))
    assert design(write(SEARCHES), {}).identity != plan.identity
    (tmp_path / "mine.py").unlink()  # as on another machine
    [costs] = attempt(plan.jobs[0], {}).traces.values()
    assert costs == [costs[0]] * 2


def test_an_edit_to_an_optimiser_that_a_detector_names_is_noticed(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "from wsnlab import api\ndetector = api.recipe('tree', selector='mine.py')"
    (tmp_path / "own.py").write_text(source)
    (tmp_path / "mine.py").write_text(FIRST_FEATURE)
    plan = design(write(ONCE + 'methods = ["own.py"]'), {})
    (tmp_path / "mine.py").write_text(FIRST_FEATURE.replace("[:1]", "[1:2]"))
    assert "mine.py is not the one that the study began with" in attempt(plan.jobs[0], {}).error


@pytest.mark.usefixtures("ran", "blank_figures")
def test_one_cell_is_tested_over_its_repeats_and_keeps_its_traces(write, tmp_path):
    (tmp_path / "mine.py").write_text(FIRST_FEATURE)
    done = study(write(SEARCHES), repeats=6, effort="quick", out=tmp_path / "out")
    [test] = done.summary["rankings"]["selection_fitness"]["comparisons"]
    assert (test["first"], test["wins"], test["p"]) == ("random", 6, pytest.approx(2 / 2**6))
    traces, scores = (pd.read_csv(done.folder / f"{name}.csv") for name in ("traces", "results"))
    last = traces.groupby(["method", "repeat"])["best"].last()
    assert len(traces) == 6 * (2 + 3)
    assert last.tolist() == scores.sort_values(["method", "repeat"])["selection_fitness"].tolist()
    assert (done.folder / "figures/convergence-selection.pdf").exists()
