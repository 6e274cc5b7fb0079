"""The classical defences, and how any defence is applied."""

import numpy as np
import pytest

from wsnlab.sim import Defence, Response, ScenarioError
from wsnlab.sim.defence.base import Judge
from wsnlab.sim.defence.rules import Reputation, Sprt

SHUN = {"response": Response()}


def heard(forwarded, watched=10):
    forwarded = np.atleast_1d(forwarded) / watched
    return {"node": np.arange(len(forwarded)), "watched": watched, "forwarded": forwarded}


def flags(defence, *counts):
    judge = Judge(defence)
    return [bool(judge(heard(count))[0]) for count in counts]


def test_reputation_is_the_mean_of_a_beta_distribution():
    """Trust after each term: 11/12, 11/12, 16/22, 21/32 = 0.656, and then 6/12 from the start."""
    rule = Reputation(prior=1, keep=1, least_trust=0.66, **SHUN)
    assert flags(rule, 10, np.nan, 5, 5, 10) == [False, False, False, True, False]
    assert not any(flags(Reputation(prior=1, keep=1, least_trust=0.65, **SHUN), 10, 5, 5))


def test_ageing_forgives_what_is_long_past():
    terms = [0, *[np.nan] * 30, 0]  # trust: 21/32 after one, and 21/42 after two at once
    assert flags(Reputation(prior=21, keep=1, least_trust=0.6, **SHUN), *terms)[-1]
    assert not any(flags(Reputation(prior=21, keep=0.9, least_trust=0.6, **SHUN), *terms))


def test_sprt_decides_at_walds_limits():
    """Each miss adds ln 5 = 1.61 and each forward -0.59. The limits are +-ln 99 = 4.60."""
    rule = Sprt(honest_loss=0.1, attack_loss=0.5, false_alarms=0.01, misses=0.01, **SHUN)
    assert flags(rule, 6, 6) == [False, True]  # 2.91, 5.82
    assert flags(rule, 9, 5) == [False, False]  # -3.68, 1.43
    assert flags(rule, 10, 5) == [False, True]  # -5.88 clears it, so 5.11


def test_sprt_keeps_to_its_error_rates():
    rule = Sprt(honest_loss=0.1, attack_loss=0.4, false_alarms=0.05, misses=1e-9, **SHUN)
    judge, rng = Judge(rule), np.random.default_rng(0)
    loss = np.repeat([0.1, 0.4], 4000)
    flagged = np.any([judge(heard(rng.random(8000) > loss, 1)) for _ in range(60)], axis=0)
    assert 0.015 < flagged[:4000].mean() <= 0.05
    assert flagged[4000:].mean() > 0.98


def test_a_name_that_stays_close_to_another_is_flagged():
    judge = Judge(Sprt(response=Response(twin_db=0.7)))
    seen = heard([np.nan] * 3) | {"twin_db": np.array([0.0, 0.8, np.nan])}
    assert [judge(seen).tolist() for _ in range(5)][3:] == [[False] * 3, [True, False, False]]


def test_runs_that_are_judged_together_share_no_evidence():
    judge = Judge(
        Sprt(false_alarms=0.01, misses=0.01, honest_loss=0.1, attack_loss=0.5, **SHUN), runs=2
    )
    seen = heard([6, 10]) | {"node": np.array([4, 4])}
    assert [judge(seen, np.arange(2)).tolist() for _ in range(2)] == [[False] * 2, [True, False]]


@pytest.mark.parametrize(
    ("evidence", "decide", "message"),
    [
        (lambda r: r["nothing"], lambda t: t > 0, "failed in evidence.*KeyError"),
        (lambda r: r["watched"], lambda t: t > 0, "reads 'watched'. Add that to its `needs`"),
        (lambda r: [1], lambda t: t > 0, "a number for each of the 2 records"),
        (lambda r: r["forwarded"], lambda t: t, "failed in decide.*true or false"),
    ],
)
def test_a_faulty_defence_is_named(evidence, decide, message):
    class Mine(Defence):
        kind, needs = "mine", ("forwarded",)

        def evidence(self, records, memory):
            return evidence(records)

        def decide(self, totals):
            return decide(totals)

    with pytest.raises(ScenarioError, match=message):
        Judge(Mine())(heard([1, 2]))
