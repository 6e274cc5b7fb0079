import os
from dataclasses import replace
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from wsnlab.commands import main
from wsnlab.detect.search.effort import EFFORTS

pytest.register_assert_rewrite("manual")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """No test reads or leaves the costs that a user's searches keep."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WSNLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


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


@pytest.fixture
def tiny_models(monkeypatch):
    """Searches of a few steps, and CatBoost with ten trees at most."""
    from catboost import CatBoostClassifier

    quick = EFFORTS["quick"]
    tiny = replace(
        quick,
        selection=replace(quick.selection, budget=4, population=3, rows=(300, 600), finalists=1),
        tuning=replace(quick.tuning, budget=1, population=3, rows=(300, 300), finalists=1),
        final_rows=0.01,
    )
    for name in EFFORTS:
        monkeypatch.setitem(EFFORTS, name, tiny)
    fit = CatBoostClassifier.fit

    @wraps(fit)
    def few_trees(model, *arguments, **keywords):
        trees = min(model.get_param("iterations"), 10)
        model.set_params(iterations=trees, learning_rate=0.7)
        return fit(model, *arguments, **keywords)

    monkeypatch.setattr(CatBoostClassifier, "fit", few_trees)


@pytest.fixture
def blank_figures(monkeypatch):
    """Figures are built, but saved blank. tests/lab/ renders them."""
    from matplotlib.figure import Figure

    blank = Figure((0.1, 0.1)).savefig
    monkeypatch.setattr(Figure, "savefig", lambda _, *to, **keywords: blank(*to, **keywords))


@pytest.fixture
def ran(monkeypatch):
    """Jobs run in this process, which has its imports already. Gives the list of those run."""
    from wsnlab.study import workers

    names = []

    def here(jobs, datasets, count):
        for job in jobs:
            names.append(str(job))
            yield job, workers.attempt(job, datasets)

    monkeypatch.setattr(workers, "locally", here)
    return names
