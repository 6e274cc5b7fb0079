"""The features of a scenario that no detector should get."""

from wsnlab.detect.data.formats import BY_NUMBER, BY_PLACE, leaks_of_site
from wsnlab.sim.scenario.provenance import site_number
from wsnlab.sim.scenario.scenario import Scenario


def leaks(scenario: Scenario) -> dict[str, str]:
    """Those that would point to its attackers even if they did nothing, and the empty ones.

    Each comes with the reason.
    """
    named = any(attack.nodes for attack in scenario.attacks)
    empty = dict.fromkeys(scenario.collection.uncollected, "was not collected")
    site = site_number(scenario)
    found = leaks_of_site(site) | (BY_NUMBER if named else {})
    if site and scenario.sensing and scenario.sensing.readings:  # each place has its own climate
        found |= dict.fromkeys(("reading", "reading_spread", "reading_gap"), BY_PLACE["rssi"])
    for feature in scenario.own_features:
        if leaking := [name for name in feature.uses if name in found]:
            found[feature.name] = found[leaking[0]]
    return found | empty
