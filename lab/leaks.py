"""The features that would point to a scenario's attackers even if they did nothing."""

from wsnlab.detect.data.formats import BY_NUMBER, leaks_of_site
from wsnlab.sim.scenario.provenance import site_number
from wsnlab.sim.scenario.scenario import Scenario


def leaks(scenario: Scenario) -> dict[str, str]:
    """Each such feature, with the reason."""
    named = any(attack.nodes for attack in scenario.attacks)
    return leaks_of_site(site_number(scenario)) | (BY_NUMBER if named else {})
