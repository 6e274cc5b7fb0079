"""A user's detector and plug-in, run by the real command."""

import json
import subprocess
import sys

import pytest

DETECTOR = """
import os
from sklearn.tree import DecisionTreeClassifier

class Talker(DecisionTreeClassifier):
    def fit(self, X, y):
        os.write(1, b"from C\\n")
        return super().fit(X, y)

print("from Python")
detector = Talker()
"""
PLUGIN = """
import os
from wsnlab.sim import Attack

class Talker(Attack):
    kind = "talker"
    label = "Talker"

    def elect(self, round, attackers):
        os.write(1, b"from C\\n")

print("from Python")
"""
SCENARIO = 'runs = 1\nrounds = 2\nplugins = ["plugin.py"]\nattacks = [{ kind="talker", count=1 }]'
STUDY = """
methods = ["talker.py"]
repeats = 1
harm = false
set = { runs = 2, rounds = 10, network.nodes = 40 }
"""


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("detect table.csv --method talker.py", "macro_f1"),
        ("study study.toml", "leaderboard"),
        ("simulate scenario.toml", "records"),
    ],
)
def test_what_they_print_stays_out_of_the_json(line, key, planted, tmp_path):
    files = {"talker.py": DETECTOR, "plugin.py": PLUGIN, "table.csv": planted.to_csv(index=False)}
    for name, text in (files | {"scenario.toml": SCENARIO, "study.toml": STUDY}).items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "wsnlab", *line.split(), "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)[key]
    assert "from Python" in done.stderr
    assert "from C" in done.stderr


def test_a_detectors_file_that_exits_is_refused_with_its_line(command, planted_file, tmp_path):
    (tmp_path / "leaver.py").write_text("import sys\nsys.exit(0)")
    status, _, errors = command("detect", planted_file, "--method", "leaver.py")
    assert status == 2
    assert "leaver.py failed with SystemExit: 0 (<your detector>, line 2)" in errors
