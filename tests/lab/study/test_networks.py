"""Studies without methods."""

import pandas as pd
import pytest
from scipy import stats

from wsnlab import sim
from wsnlab.study.file import StudyError
from wsnlab.study.running import study

PROTOCOLS = """
repeats = 2
[set]
runs = 4
rounds = 40
observer = "ideal"
attacks = []
network = { nodes = 20, initial_energy = 0.4 }
protocol.head_share = 0.2
[sweep]
protocol = ["leach", "direct"]
"""


@pytest.fixture
def run(ran, undrawn, tmp_path):
    def done(text=PROTOCOLS, **options):
        (tmp_path / "nets.toml").write_text(text, encoding="utf-8")
        result = study(tmp_path / "nets.toml", **{"out": tmp_path / "out"} | options)
        assert result.summary["failures"] == []
        return result

    return done


def test_rows_means_curves_and_tests_are_those_of_the_same_runs_played_alone(run):
    result = run()
    table = pd.read_csv(result.folder / "results.csv")
    assert len(table) == 2 * 2 * 4
    assert table.groupby("repeat")["seed"].nunique().tolist() == [1, 1]  # so the runs are pairs
    keys = {"base": "default", "runs": 4, "rounds": 40, "observer": "ideal", "attacks": []}
    keys["network"] = {"nodes": 20, "initial_energy": 0.4, "min_alive": 1}
    runs = {
        kind: [
            each
            for seed in table["seed"].unique().tolist()
            for each in sim.simulate_runs(
                sim.load_scenario(keys | {"protocol": {"kind": kind, "head_share": 0.2}}, seed=seed)
            )
        ]
        for kind in ("leach", "direct")
    }
    delivered = {kind: [r.results.readings_delivered for r in runs[kind]] for kind in runs}
    assert table.query("protocol == 'direct'")["readings_delivered"].tolist() == delivered["direct"]

    means = pd.DataFrame(result.summary["networks"]).set_index(["network", "score"])
    deaths = [each.results.last_death for each in runs["leach"]]
    expected = stats.t.interval(0.95, 7, sum(deaths) / 8, stats.sem(deaths))
    assert means.loc[("leach", "last_death"), ["low", "high"]].tolist() == pytest.approx(expected)

    curves = pd.read_csv(result.folder / "curves.csv").query("cell == 'protocol=leach'")
    curves = curves.set_index(["quantity", "round"])
    alive = [(each.records.query("round == 2")["energy_left"] > 0).sum() for each in runs["leach"]]
    expected = stats.t.interval(0.95, 7, sum(alive) / 8, stats.sem(alive))
    assert curves.loc[("alive", 2), ["low", "high"]].tolist() == pytest.approx(expected, rel=1e-5)
    last = curves.xs(40, level="round")["mean"]
    assert last.tolist() == pytest.approx([0, 0, sum(delivered["leach"]) / 8], rel=1e-5)

    tests = pd.read_csv(result.folder / "tables/tests.csv").set_index("score")
    paired = stats.wilcoxon(delivered["leach"], delivered["direct"]).pvalue
    assert tests.loc["readings_delivered", "p"] == pytest.approx(paired)
    assert r"\toprule" in (result.folder / "tables/networks.tex").read_text(encoding="utf-8")


def test_a_death_that_never_came_gives_a_bound_and_no_mean_of_the_others(run):
    result = run(PROTOCOLS.replace("rounds = 40", "rounds = 2"))
    means = pd.DataFrame(result.summary["networks"]).set_index(["network", "score"])
    assert means.loc[("direct", "last_death"), ["mean", "lower_bound"]].tolist() == [2, True]
    assert "over 2.00" in (result.folder / "report.html").read_text(encoding="utf-8")


def test_it_resumes(run, ran):
    first = run()
    before = (first.folder / "results.csv").read_bytes()
    next((first.folder / "jobs").iterdir()).unlink()
    ran.clear()
    assert (run().folder / "results.csv").read_bytes() == before
    assert len(ran) == 1
    finished = run()
    assert len(ran) == 1
    assert finished.tables["results"].equals(first.tables["results"])
    assert len(finished.figures["rounds"].axes) == 3


def test_it_sweeps_densities_attacks_and_defences(run, write):
    sweep = '[sweep]\n"network.density" = [30, 60]\n"attacks.blackhole.share" = [0.1, 0.3]'
    result = run(write('defences = ["sprt"]\nrepeats = 1', sweep).read_text(encoding="utf-8"))
    means = pd.DataFrame(result.summary["networks"]).query("score == 'delivery_ratio'")
    wide = means.pivot(index="setting", columns="network", values="mean")
    assert (wide.shape, list(wide)) == ((4, 2), ["no defence", "sprt"])
    assert (wide["sprt"] > wide["no defence"]).all()
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("Across the sweep", "Harm", "Defences"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('scores = ["first_deth"]', "Did you mean 'first_death'"),
        ('scores = ["macro_f1"]', "macro_f1 needs `methods`"),
        ('scores = ["error"]', "needs readings that have values"),
        ('methods = ["tree"]\nscores = ["delay"]', "delay is a result of a network"),
        ('baseline = "leech"', "Did you mean 'leach'"),
        ("transfer = true", "transfer needs `methods`"),
    ],
)
def test_a_mistake_gets_one_message(run, keys, message):
    with pytest.raises(StudyError, match=message):
        run(keys + PROTOCOLS)
