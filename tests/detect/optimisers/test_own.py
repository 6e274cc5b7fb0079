"""A user's optimiser: from a file, through an adapter, and when it breaks the contract."""

import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from wsnlab import api
from wsnlab.detect.errors import DataError
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.optimisers.choice import optimiser_class, short_search, try_out

HEAD = "import numpy as np\nfrom wsnlab.api import Optimiser\nclass Mine(Optimiser):\n"
FOREVER = " def search(self):\n  while True: yield {}\noptimiser = Mine"
A_AND_B = FOREVER.format("np.isin(np.arange(self.dimensions), [1, 4])[None]")


def written(folder, body):
    (folder / "mine.py").write_text(HEAD + body, encoding="utf-8")
    return str(folder / "mine.py")


def test_a_file_selects_in_a_recipe_and_in_a_selector(tmp_path, planted):
    file = written(tmp_path, A_AND_B)
    method = recipe("tree", selector=file, tuner=optimiser_class(file))
    assert method.name == "tree (selector mine, tuner mine)"
    selector = api.Selector(DecisionTreeClassifier(), optimiser=file, budget=2)
    selector.fit(planted[list("uavwbxy")], planted["label"])
    assert selector.get_feature_names_out().tolist() == ["a", "b"]


@pytest.mark.usefixtures("blank_figures")
def test_a_file_selects_in_detect(command, tmp_path, planted_file):
    options = ["--method=tree", "--selector", written(tmp_path, A_AND_B), "--budget=1"]
    assert "Features: a, b\n" in command("detect", planted_file, *options)[1]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (FOREVER.format("self.scatter() + 1"), r"not from 0 to 1\. Yield self\.confine"),
        (FOREVER.format("self.scatter() * np.nan"), "yielded nan"),
        (FOREVER.format("self.scatter()[0]"), r"the shape \(4,\)"),
        (FOREVER.format("self.scatter()[:0]"), r"the shape \(0, 4\)"),
        (FOREVER.format("1 / 0"), r"ZeroDivisionError: .* \(<your optimiser>, line 5\)"),
        (FOREVER.format("np.random.rand(3, 4)"), "two different searches for one seed"),
        (" def search(self): yield self.scatter()\noptimiser = Mine", "after 10 of 30 evaluations"),
        (" def search(self): return self.scatter()\noptimiser = Mine", "no `yield`"),
        (" def __init__(self): pass\n" + FOREVER.format("0"), "cannot be made"),
        (" pass\noptimiser = Mine", "needs a method `search`"),
        (" pass\noptimiser = dict", "a subclass of wsnlab.api.Optimiser"),
        (FOREVER.format("0") + "(3, 3)", "without brackets"),
        (" pass", "must set `optimiser`"),
        (" def", "failed with SyntaxError"),
    ],
)
def test_breaking_the_contract_gets_one_message(tmp_path, body, message):
    with pytest.raises(DataError, match=message):
        recipe("tree", selector=written(tmp_path, body))


@pytest.mark.parametrize("line", ["evade none", "harden", "optimisers a.csv"])
def test_a_broken_file_stops_a_command_before_any_work(command, tmp_path, line):
    (tmp_path / "a.csv").touch()
    status, _, errors = command(*line.split(), "--optimiser", written(tmp_path, " pass"))
    assert (status, errors.count("\n")) == (2, 1)
    assert "must set `optimiser`" in errors


def test_an_optuna_sampler_proposes_what_it_would_in_its_own_study():
    optuna = pytest.importorskip("optuna")
    ours = short_search(api.from_optuna(optuna.samplers.RandomSampler), binary=False)
    seed = int(np.random.default_rng(0).integers(2**32))
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
    trials = [study.ask() for _ in ours]
    assert ours.tolist() == [[t.suggest_float(f"x{k}", 0, 1) for k in range(4)] for t in trials]


class LikeMealpy:
    """It has mealpy's interface, and like some of its algorithms ignores its seed."""

    told = []

    def __init__(self, epoch, pop_size):
        self.calls = epoch * pop_size  # fewer than the budget, so it must be started again

    def solve(self, problem, seed):
        for _ in range(self.calls):
            x = np.random.uniform(problem["bounds"].lb, problem["bounds"].ub)  # noqa: NPY002
            self.told.append((x, problem["obj_func"](x)))


@pytest.fixture
def like_mealpy(monkeypatch):
    monkeypatch.setitem(sys.modules, "mealpy", SimpleNamespace(FloatVar=SimpleNamespace))
    monkeypatch.setattr(LikeMealpy, "told", [])
    return api.from_mealpy(LikeMealpy)


def test_a_mealpy_algorithm_gets_each_cost_within_the_budget_and_leaves_no_thread(like_mealpy):
    before = threading.active_count()
    asked = short_search(like_mealpy, binary=False)
    assert asked.shape == (30, 4)
    assert len(LikeMealpy.told) == 29  # it is stopped at the last
    for position, (x, cost) in zip(asked, LikeMealpy.told, strict=False):
        assert position == pytest.approx((x + 1) / 2)
        assert cost == pytest.approx(np.abs(position - 0.3).sum())
    for _ in range(500):
        time.sleep(0.01 * (threading.active_count() > before))
    assert threading.active_count() <= before


def test_a_mealpy_algorithm_follows_our_seed_and_leaves_the_global_one_alone(like_mealpy):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    try_out(like_mealpy)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_an_adapter_wants_a_class():
    with pytest.raises(DataError, match="without brackets"):
        api.from_mealpy(LikeMealpy(1, 5))
