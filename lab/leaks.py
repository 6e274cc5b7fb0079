"""The features of a scenario that no detector should get."""

from wsnlab.detect.data.formats import BY_NUMBER, leaks_of_site
from wsnlab.sim.scenario.provenance import site_number
from wsnlab.sim.scenario.scenario import Scenario


def leaks(scenario: Scenario) -> dict[str, str]:
    """Those that would point to its attackers even if they did nothing, and the empty ones.

    Each comes with the reason.
    """
    named = any(attack.nodes for attack in scenario.attacks)
    empty = dict.fromkeys(scenario.collection.uncollected, "was not collected")
    return leaks_of_site(site_number(scenario)) | (BY_NUMBER if named else {}) | empty
