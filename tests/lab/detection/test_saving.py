import json
import shutil

import pandas as pd
import pytest

from wsnlab import api
from wsnlab.sim import load_scenario

SMALL = ["network.nodes=30", "rounds=10", "runs=5", "network.initial_energy=2"]
pytestmark = pytest.mark.usefixtures("tiny_models", "blank_figures")


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    changes = [*SMALL, 'attacks=[{kind="flooding", share=0.2}]']
    return api.simulate("default", overrides=changes, out=tmp_path_factory.mktemp("simulated"))


@pytest.mark.parametrize("history", [[], ["--history"]])
def test_collecting_only_the_chosen_features_saves_energy(history, simulated, command, tmp_path):
    options = ["--method", "tree", "--budget", 8, "--selector", "random", "--out", "out", *history]
    status, text, errors = command("detect", simulated.folder, "--front", *options)
    assert status == 0, errors
    metrics = json.loads((tmp_path / "out/metrics.json").read_bytes())
    chosen, again = metrics["front"]["chosen"], metrics["front"]["simulated_again"]
    assert pd.read_csv("out/front.csv").query("chosen")["features"].item() == " ".join(
        chosen["features"]
    )

    observer = simulated.summary["observer"]
    collected = load_scenario("out/chosen.toml").observer.features
    paid = {each for name in collected for each in observer["needs"][name]}
    assert chosen["price"] == pytest.approx(sum(observer["prices"][name] for name in paid))
    # Counting ADVs is enough to find a flooder.
    assert chosen["share"] < 0.8
    assert again["macro_f1"] > 0.9
    assert again["chosen"]["energy_share"] < again["full"]["energy_share"]
    assert again["full"]["half_death"] > again["full"]["first_death"] > 0

    assert (metrics["by_node"]["attackers"], metrics["by_node"]["honest"]) == (6, 24)
    assert "of 6 attackers" in text
    assert "Collecting only those" in text
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(words in report for words in ("figures/front.pdf", "Scores by node", "(chosen)"))


@pytest.mark.parametrize("text", ['plugins = ["mine.py"]', 'base = "other.toml"'])
def test_a_datasets_plugins_are_not_run(text, simulated, tmp_path):
    folder = shutil.copytree(simulated.folder, tmp_path / "data")
    (folder / "scenario.toml").write_text(text)
    (folder / "other.toml").write_text('plugins = ["mine.py"]')
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    result = api.detect(folder, method="tree", front=True, out=tmp_path / "out")
    assert not (tmp_path / "ran").exists()
    assert result.summary["front"]["simulated_again"] is None
    assert result.summary["front"]["chosen"]["price"] is not None
    assert any("names plug-ins" in note for note in result.summary["notes"])


@pytest.mark.parametrize("options", ["--folds 2", "--protocol paper", "--method normal-only"])
def test_what_the_front_cannot_do_is_refused(options, planted_file, command):
    status, _, errors = command("detect", planted_file, "--front", *options.split())
    assert status == 2
    assert "--front" in errors
