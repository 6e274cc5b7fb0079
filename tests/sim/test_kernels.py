"""Kernels are compiled when first needed, and kept wherever that is possible."""

import os
import subprocess
import sys

from wsnlab.sim.kernels import NOTICE

# One small kernel is enough, and quick to compile.
DRAW = """
import sys
import numpy as np
from wsnlab.sim import Engine, load_scenario
dice = Engine(load_scenario("default")).network.election_dice
assert "numba" not in sys.modules
{before}
print(dice.draw(np.arange(20_000)).mean())
"""
READ_ONLY = """
from numba.core import caching
def refuse(self):
    raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
"""


def drawn(folder, before=""):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    script = DRAW.format(before=before)
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return float(done.stdout), done.stderr.count(NOTICE)


def test_only_the_first_use_compiles_and_says_so(tmp_path):
    (mean, notices), later = drawn(tmp_path), drawn(tmp_path)
    assert abs(mean - 0.5) < 0.01
    assert (notices, later) == (1, (mean, 0))


def test_with_nowhere_to_write_they_are_compiled_each_time(tmp_path):
    assert drawn(tmp_path, READ_ONLY)[1] == 1
    assert not list(tmp_path.rglob("*.nb?"))
