"""The largest run that the playground takes."""

from wsnlab.sim import Scenario, ScenarioError

MOST_RECORDS = 2_000_000


def checked(scenario: Scenario) -> Scenario:
    """Refuse a run that is too large to play at each turn of a control."""
    if (records := scenario.network.nodes * scenario.rounds) > MOST_RECORDS:
        raise ScenarioError(
            f"nodes x rounds is {records:,}, and the playground takes {MOST_RECORDS:,}. "
            "Lower one of them, or use simulate --replay."
        )
    return scenario
