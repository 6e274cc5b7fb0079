import pandas as pd
import pytest

from wsnlab.sim import load_scenario, simulate_runs

EXACT = {"observer": "ideal"}  # these tests are about what happened


@pytest.fixture(scope="session")
def play():
    """Simulate a scenario given as keys, and return its first run."""
    return lambda **keys: simulate_runs(load_scenario(EXACT | keys))[0]


@pytest.fixture(scope="session")
def records():
    """Simulate a scenario given as keys, and return the records of all its runs."""

    def simulate(**keys):
        runs = simulate_runs(load_scenario(EXACT | keys))
        return pd.concat([run.records for run in runs], ignore_index=True)

    return simulate
