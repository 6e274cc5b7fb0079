"""The speed benchmark still runs, and still names commands and functions that exist."""

import inspect
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import pytest
import typer

from wsnlab import api
from wsnlab.commands import app

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture
def timing(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return lambda name: import_module(f"timing.{name}")


@pytest.mark.skipif(sys.platform == "win32", reason="it measures through wait4")
def test_it_prints_a_row_for_the_command_and_one_for_the_call():
    line = [sys.executable, BENCHMARKS / "speed.py", "--only", "copy"]
    lines = subprocess.check_output(line, text=True).splitlines()
    rows = [line.split(" | ") for line in lines if line.startswith("| `")]
    assert [row[0].split()[1] for row in rows] == ["`wsnlab", "`copy('lesson-1',"]
    assert all(float(row[3].replace(",", "")) > 0 for row in rows)


def test_each_timed_command_parses(timing):
    commands = typer.main.get_command(app).commands
    lines = [feature.line for feature in timing("features").FEATURES if feature.line]
    lines += [*timing("commands").HUGE, *timing("commands").PUBLIC]
    for name, *words in map(shlex.split, lines):
        commands[name].make_parser(typer.Context(commands[name])).parse_args(words)
    assert {line.split()[0] for line in lines} == set(commands) - {"play"}


def test_each_timed_call_fits_its_function_and_has_its_inputs(timing):
    def stand_in(name):
        def bound(*arguments, **keywords):
            inspect.signature(getattr(api, name)).bind(*arguments, **keywords)
            return Mock()

        return bound

    makers = timing("inputs").Inputs(1, Path()).makers
    for feature in timing("features").FEATURES:
        assert set(feature.needs.split()) <= set(makers)
        if not feature.prelude:
            eval(feature.call, {name: stand_in(name) for name in api.__all__})
