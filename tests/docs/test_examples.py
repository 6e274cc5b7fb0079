"""Every example in the manual. A page's examples run in order, in one empty folder."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from manual import CLI, PAGES, examples, inline_code, options_of, parse, run_examples

from wsnlab import api, sim


def tutorial(result, **_):
    known = json.loads(Path("tree/metrics.json").read_text(encoding="utf-8"))
    [path] = Path("outputs").glob("predict-*/metrics.json")
    gentle = json.loads(path.read_text(encoding="utf-8"))
    assert gentle["classes"]["Grayhole"]["recall"] < 0.5 < known["classes"]["Grayhole"]["recall"]
    assert known["accuracy"] - gentle["accuracy"] < 0.02 < known["macro_f1"] - gentle["macro_f1"]
    assert (result.folder / "report.html").exists()


def own_detector(result, data, predicted, pipeline, scores, chances, model, **_):
    entered = pd.concat(map(pd.read_csv, Path().glob("**/results.csv")))["method"].value_counts()
    assert (entered["mine"], entered["splits"], entered["graph"]) == (5, 5, 5)
    assert scores.min() > 0.3
    assert (model.probabilities(data.table) == chances.round(12)).all()
    assert len(result.summary["features"]) <= 6
    assert (predicted == data.labels).mean() > 0.95
    assert 2 <= pipeline[1].best_params_.get("max_depth", 2) <= 20


def attacks(**_):
    assert set(api.read(*Path("outputs").iterdir()).labels) == {"Normal", "Starvation"}


def classroom(replay, **_):
    assert len(set(replay.footage.records["node"])) == 200
    assert Path("handout/replay-students.html").exists()


def datasets(data, X, **_):
    assert (X.shape[1], set(data.excluded)) == (15, {"id", "time", "who_ch"})


def studies(**_):
    cells = [pd.read_csv(path)["cell"].nunique() for path in Path().glob("outputs/*/results.csv")]
    assert sorted(cells) == [3, 4, 6]


def protocols(**_):
    def table(kind, *overrides):
        keys = {"base": "long", "plugins": ["wary.py", "optimised.py"], "protocol": kind}
        return sim.simulate_runs(sim.load_scenario(keys, ["runs=1", *overrides]))[0].records

    holes = ("rounds=40", 'attacks=[{kind="blackhole", count=5}]')
    wary, plain = (table(kind, *holes)["victim"].sum() for kind in ("wary", "leach"))
    assert wary < plain / 2
    optimised, plain = (table(kind, "rounds=8", "attacks=[]") for kind in ("optimised", "leach"))
    near, far = (
        each["true_dist_to_ch"][each["true_dist_to_ch"] > 0] for each in (optimised, plain)
    )
    assert (near**2).mean() < 0.9 * (far**2).mean()  # what the example minimises


def records(**_):
    assert api.read(*Path("outputs").iterdir()).table["adv_repeats"].max() > 1


def defence(scenario, round, **_):
    assert 0 < len(round.shunned) < scenario.network.nodes / 2


def optimisers(optimiser, **_):
    assert optimiser.best == pytest.approx([0.3] * 4, abs=0.1)


def simulator(run, graph, **_):
    assert (len(run.records), len(graph)) == (2000, 201)


def radio(keys, site, **_):
    assert keys["path_loss_exponent"] == pytest.approx(site.channel.path_loss_exponent, abs=0.3)


# Each takes the variables that its page's Python left. A page with Python must have one.
CHECKS = {
    check.__name__.replace("_", "-") + ".md": check
    for check in (
        *(tutorial, own_detector, attacks, classroom),
        *(datasets, studies, defence, optimisers, simulator, radio, protocols, records),
    )
}


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_blocks_and_in_sentences_are_well_formed(page):
    blocks = [example.text for example in examples(PAGES[page]) if example.language == "sh"]
    inline = [
        code for code in inline_code(PAGES[page]) if re.match("(wsnlab|python|pip|dask) ", code)
    ]
    for line in blocks + inline:
        parse(line)


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"speed.md"}))  # it has the benchmarks' own
def test_options_named_in_sentences_exist(page):
    known = options_of(CLI).union(["--help"], *map(options_of, CLI.commands.values()))
    spans = " ".join(code for code in inline_code(PAGES[page]) if code.startswith("--"))
    assert set(re.findall(r"--[a-z-]+", spans)) - known == set()


def test_the_manual_names_every_command_and_option():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES.values())
    missing = [name for name in CLI.commands if f"wsnlab {name}" not in manual]
    for command in (CLI, *CLI.commands.values()):
        for each in command.params:
            names = (*each.opts, *each.secondary_opts)
            if not any(not name.startswith("--") or name in manual for name in names):
                missing.append(names[0])
    assert missing == []


@pytest.mark.parametrize("page", [page for page in PAGES if examples(PAGES[page])])
@pytest.mark.usefixtures("tiny_models", "blank_figures", "ran")
def test_a_pages_examples_run(page, command, request):
    steps = examples(PAGES[page])
    programs = [step for step in steps if step.language == "python" and not step.file]
    assert page in CHECKS or not programs, "add this page's check"
    names, printed = run_examples(steps, command, request)
    for score in re.findall(r"Macro-F1 (\d\.\d+)", printed):
        assert 0.3 < float(score) <= 1, printed  # a detector that learns nothing gets about 0.2
    if page in CHECKS:
        CHECKS[page](**names)
