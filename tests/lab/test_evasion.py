"""evade, harden, and the playing of many runs together that they rest on."""

import json
import tomllib
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest
from pydantic import Field

from wsnlab import api, sim
from wsnlab.defence import compare, guard_of
from wsnlab.defence.files import open_defence
from wsnlab.defence.ranges import position_of, ranges_of, settings_at
from wsnlab.defence.tactics import Tactics, tactics_in
from wsnlab.defence.together import Play, play_all
from wsnlab.defence.trials import try_out, under
from wsnlab.sim.defence.rules import FULL_RESPONSE, Sprt
from wsnlab.sim.records.blocks import stack

KEYS = {
    "base": "long",
    "runs": 3,
    "rounds": 20,
    "network": {"nodes": 30},
    "protocol": {"head_share": 0.1},
    "attacks": [{"kind": "grayhole", "count": 2}, {"kind": "sybil", "count": 2}],
}
SMALL = ["--set=rounds=15", "--set=network.nodes=30", "--set=protocol.head_share=0.1", "--jobs=1"]
PEAK = """
from wsnlab.sim import Attack, Share

class Peak(Attack):
    kind, label = "peak", "Peak"
    tuning: Share = 0.0
    unbounded: list[float] = [1.0]

    def forward(self, round, attackers):
        round.withhold(attackers.acting, max(1 - 3 * abs(self.tuning - 0.3), 0))
"""
SILENCE = """
from wsnlab.sim import Defence

class Silence(Defence):
    kind, needs = "silence", ("is_ch", "packets_arrived")
    ranges = {"terms": (1, 9)}
    terms: int = 5

    def evidence(self, records, memory):
        return (records["is_ch"] == 1) & (records["packets_arrived"] == 0)

    def decide(self, totals):
        return totals >= self.terms

defence = Silence()
"""

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture(scope="module")
def hardened(tmp_path_factory):
    kinds, out = ["blackhole", "scheduling", "sybil"], tmp_path_factory.mktemp("hardened")
    return api.harden(KEYS, attack=kinds, budget=14, steps=2, jobs=1, out=out)


@pytest.mark.parametrize("name", ["sprt", "model"])
def test_runs_played_together_are_those_played_alone(name, hardened):
    scenario = sim.load_scenario(KEYS, ["network.initial_energy=2.5"])  # they end apart
    defence = open_defence(hardened.folder if name == "model" else name)
    plays = [Play(scenario, run) for run in range(3)]
    together = [played for _, played in play_all([(defence, plays)], keep_records=True)]
    for run, played in enumerate(together):
        guard = guard_of(defence, scenario)
        alone = stack([block.records for block in sim.Engine(scenario, run, guard=guard).blocks()])
        pd.testing.assert_frame_equal(pd.DataFrame(played.records), pd.DataFrame(alone))
        assert list(map(list, played.flagged)) == list(map(list, guard.flagged))
    assert sum(len(names) for played in together for names in played.flagged) > 0


@pytest.mark.parametrize("keys", [[], ["network.initial_energy=1", "attacks.*.energy=1000"]])
def test_a_trial_gives_the_harm_that_a_comparison_does(keys):
    scenario = sim.load_scenario(KEYS, keys)
    [[defended], [undefended]] = try_out(
        scenario, [Sprt(), None], [(scenario.attacks, range(3))], 1
    )
    figures = compare(scenario, "sprt").summary()
    assert defended.harm == pytest.approx(figures["cases"]["defended"]["harm"])
    assert undefended.harm == pytest.approx(figures["cases"]["attack"]["harm"])
    assert defended.honest_banned == pytest.approx(figures["honest_rounds_shunned"])


def test_a_defence_pays_for_its_watchdogs_and_earns_nothing_by_mending_faults():
    quiet = sim.load_scenario(KEYS | {"attacks": [], "faults": {"dying_heads": 0.0}})
    idle = Sprt(false_alarms=1e-300, response=sim.Response())
    runs = [run.results for run in sim.simulate_runs(quiet)]
    watching = sum(r.energy_observing for r in runs) / sum(r.energy_spent for r in runs)
    assert compare(quiet, idle).summary()["cost"] == pytest.approx(watching, rel=1e-6)

    faulty = sim.load_scenario(
        KEYS, ["faults.dying_heads=0.6", "attacks.grayhole.drop=0.2", "timing.frames=30"]
    )
    mending = idle.model_copy(update={"response": sim.Response(receipt_frames=2, leave_loss=0.4)})
    comparison = compare(faulty, mending)
    sums = comparison.runs.groupby("case")["honest_delivered"].sum()
    best = sum(run.honest_delivered for run in comparison.at_peace)
    assert best > sums["no attack"]
    assert comparison.summary()["cases"]["defended"]["harm"] >= 1 - sums["defended"] / best


def test_settings_and_positions_are_each_others_inverse():
    ranges = {
        "a": (0.0, 1.0),
        "b": (1, 9),
        "c": (1e-8, 0.1),
        "d": ("x", "y", "z"),
        "e": (False, True),
    }
    assert settings_at(ranges, np.full(5, 0.5)) == {
        "a": 0.5,
        "b": 5,
        "c": 3.16e-5,
        "d": "y",
        "e": True,
    }
    for position in np.random.default_rng(0).random((200, 5)):
        settings = settings_at(ranges, position)
        assert settings_at(ranges, position_of(ranges, settings)) == settings


def test_a_plug_ins_keys_are_searched_if_their_types_bound_them():
    class Mine(sim.Attack):
        kind, label = "mine", "Mine"
        x: sim.Share | None = None
        above: float = Field(default=1, gt=0, le=2)
        either: Literal[1, 8] = 1
        endless: int = Field(default=1, ge=0)

    tactics = Tactics(Mine, sim.load_scenario("long"), 10)
    assert tactics.own == {"x": (0, 1), "above": (0, 2), "either": (1, 8, 1, 8)}
    assert (tactics.at(tactics.extremes()[0]).x, tactics.at(np.full(12, 0.5)).x) == (1, 0.5)


def test_a_defence_that_compares_records_sees_one_run_at_a_time():
    class Outliers(sim.Defence):
        kind, needs = "outliers", ("adv_s",)

        def evidence(self, records, memory):
            return records["adv_s"]

        def decide(self, totals):
            return totals > totals.mean() + 2 * totals.std()

    plays = [Play(sim.load_scenario(KEYS), run) for run in range(3)]
    alone, among = (next(play_all([(Outliers(), some)]))[1] for some in (plays[:1], plays))
    assert list(map(list, alone.flagged)) == list(map(list, among.flagged)) != [[]] * 20


def test_every_position_is_an_attack_of_the_number_asked_for():
    scenario, rng = sim.load_scenario("long"), np.random.default_rng(0)
    for tactics in tactics_in(scenario):
        for position in rng.random((20, len(tactics.ranges))).round(1):
            attacked = sim.load_scenario(under(scenario, (tactics.at(position),)).as_keys())
            assert sim.Engine(attacked).adversary.code.sum() == 10


def test_evade_finds_the_peak_of_a_users_attack_and_its_file_repeats_the_figure(command):
    Path("peak.py").write_text(PEAK)
    Path("mine.toml").write_text('base = "long"\nplugins = ["peak.py"]')
    options = ["--attack=peak", "--attack=flooding", "--budget=80", "--json", "--out=found"]
    summary = json.loads(command("evade", "none", "mine.toml", *SMALL, *options)[1])
    [attack] = summary["attacks"]
    assert (attack["kind"], attack["count"], "unbounded" in attack) == ("peak", 4, False)
    assert attack["tuning"] == pytest.approx(0.3, abs=0.08)
    assert attack["eagerness"] > 0.7

    worst = sim.load_scenario("found/worst.toml")
    assert ranges_of(type(worst.attacks[0]), sim.Attack) == {"tuning": (0, 1)}
    assert compare(worst, "sprt").summary()["cases"]["attack"]["harm"] == pytest.approx(
        summary["harm"]
    )
    assert len(pd.read_csv("found/tried.csv")) <= 80
    assert f"{summary['harm']:.2%}" in Path("found/report.html").read_text("utf-8")


def test_evade_slips_past_a_defence_that_sees_only_blackholes(command):
    Path("silence.py").write_text(SILENCE.replace("int = 5", "int = 1"))
    options = ["--attack=blackhole", "--attack=grayhole", "--budget=40", "--json"]
    summary = json.loads(command("evade", "silence.py", *SMALL, *options)[1])
    assert summary["attacks"][0]["kind"] == "grayhole"
    assert summary["harm"] > 0.6 * summary["undefended_harm"]


def test_jobs_change_no_trial():
    scenario = sim.load_scenario(KEYS)
    trials = [((attack,), range(3)) for attack in scenario.attacks]
    assert try_out(scenario, [Sprt()], trials, 2) == try_out(scenario, [Sprt()], trials, 1)


def test_a_hardened_model_keeps_its_response_and_defends_new_networks(hardened, tmp_path):
    defence, summary = open_defence(hardened.folder), hardened.summary
    assert defence.model_dump(mode="json") == summary["settings"]
    assert defence.response.channels == FULL_RESPONSE.channels
    steps = pd.read_csv(hardened.folder / "steps.csv")
    assert summary["chosen_step"] == (steps["worst_harm"] + steps["mean_harm"]).argmin() + 1

    attacked = KEYS | {"runs": 5, "attacks": [{"kind": "scheduling", "count": 4}]}
    figures = api.defend(attacked, hardened.folder, out=tmp_path).summary["defence"]
    assert (figures["seen_runs"], figures["harm_won_back"] > 0.5) == ([], True)
    again = compare(sim.load_scenario(hardened.folder / "worst.toml"), hardened.folder).summary()
    assert again["cases"]["defended"]["harm"] == pytest.approx(summary["harm"])


def test_harden_tunes_a_users_defence_and_runs_its_copy_only_when_named(command):
    Path("silence.py").write_text(SILENCE)
    options = ["--defence=silence.py", "--attack=blackhole", "--budget=40", "--steps=1", "--out=h"]
    settings = json.loads(command("harden", *SMALL, *options, "--json")[1])["settings"]
    tuned, given = (open_defence(path) for path in ("h/model/defence.py", "silence.py"))
    assert tuned.model_dump(mode="json") == settings != given.model_dump(mode="json")
    status, _, errors = command("evade", "h")
    assert (status, "If you trust it" in errors) == (2, True)


def test_a_file_of_settings_changes_only_its_keys(tmp_path):
    (tmp_path / "d.toml").write_text('kind = "SPRT"\nmisses = 0.2\nresponse.rounds = 7')
    response = Sprt().response.model_copy(update={"rounds": 7})
    assert open_defence(tmp_path / "d.toml") == Sprt(misses=0.2, response=response)


def test_a_study_sweeps_defences(command, hardened):
    Path("silence.py").write_text(SILENCE)
    defences = json.dumps(["sprt", "silence.py", str(hardened.folder)])
    Path("s.toml").write_text(
        f'scenario = "long"\ndefences = {defences}\nrepeats = 2\nharm = false\n'
        "set = { runs = 2, rounds = 15, network.nodes = 30, protocol.head_share = 0.1 }\n"
        'sweep."attacks.*.eagerness" = [0.2, 1.0]'
    )
    status, output, _ = command("study", "s.toml", "--jobs=1", "--out=s")
    table = pd.read_csv("s/defences.csv")
    assert (status, len(table), "silence.py" in output) == (0, 12, True)
    assert (table.groupby(["cell", "repeat"])["undefended_harm"].nunique() == 1).all()
    won_back = 1 - table["defended_harm"] / table["undefended_harm"]
    np.testing.assert_allclose(table["harm_won_back"], won_back, atol=1e-4)
    assert (
        tomllib.loads(Path("s.toml").read_text())["defences"] == table["defence"].unique().tolist()
    )
    Path("silence.py").write_text(SILENCE.replace("= 5", "= 2"))
    assert "other defences" in command("study", "s.toml", "--jobs=1", "--out=s")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evade sprtt", "Did you mean 'sprt'"),
        ("evade sprt --attack greyhole", "Did you mean 'grayhole'"),
        ("evade sprt --attack sybil --without sybil", "No kind of attack is left"),
        ("evade sprt --attackers 100", "--attackers must be from 1 to 99"),
        ("evade sprt --set attacks=[]", "Give --attackers"),
        ("evade sprt --optimiser gsw", "gswo"),
        ("evade sprt --budget 1000000", "--budget must be"),
        ("evade sprt textbook --attackers 3", "ideal observer does not give: watched"),
        ("harden --set observer=base", "base observer does not give"),
        ("evade empty.py", "must set `defence`"),
        ("evade typo.toml", "Did you mean 'check_links'"),
        ("simulate long --defend none", "no file and no rule"),
    ],
)
def test_bad_input_gets_one_message(command, line, message):
    Path("empty.py").touch()
    Path("typo.toml").write_text('kind = "sprt"\nresponse.check_link = true')
    status, _, errors = command(*line.split())
    assert (status, message in errors, Path("outputs").exists()) == (2, True, False), errors
