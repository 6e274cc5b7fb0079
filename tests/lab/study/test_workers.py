"""Real processes: killed studies, dying workers, and a Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from wsnlab.study import workers
from wsnlab.study.cells import seeds
from wsnlab.study.design import design
from wsnlab.study.file import StudyError
from wsnlab.study.running import study

psutil = pytest.importorskip("psutil")

# A tree that, while the file `gate` exists, says which process it is in and waits there.
GATED = """
import os, time
from pathlib import Path
from sklearn.tree import DecisionTreeClassifier

class Gated(DecisionTreeClassifier):
    def fit(self, X, y):
        gate = Path({gate!r})
        while gate.exists():
            gate.with_name(f"held-{{os.getpid()}}").touch()
            time.sleep(0.1)
        return super().fit(X, y)

detector = Gated()
"""
KEYS = 'methods = ["tree", { file = "gated.py" }]\nrepeats = 2\n'


def until(found, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


@pytest.fixture
def gate(tmp_path):
    (gate := tmp_path / "gate").touch()
    (tmp_path / "gated.py").write_text(GATED.format(gate=str(gate)))
    yield gate
    gate.unlink(missing_ok=True)


def held(gate):
    return [int(path.name[5:]) for path in gate.parent.glob("held-*")]


def ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def start(tmp_path):
    """Start `python -m ...` in a folder of its own. It is ended with the test."""
    started = []

    def start(*arguments):
        (folder := tmp_path / f"process-{len(started)}").mkdir()
        with (folder / "log").open("w") as log:
            line = [sys.executable, "-m", *map(str, arguments)]
            started.append(subprocess.Popen(line, cwd=folder, stdout=log, stderr=log))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_a_stopped_study_leaves_no_worker_and_resumes_to_the_same_results(
    how, write, gate, start, results, ran, tmp_path
):
    if how == "ctrl-c" and os.name == "nt":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    path = write(KEYS)
    process = start("wsnlab", "study", path, "--jobs", 1, "--out", tmp_path / "out")
    [worker] = until(lambda: held(gate))
    process.kill() if how == "kill" else process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130 or how == "kill"
    until(lambda: ended(worker), 30)
    gate.unlink()
    resumed = results(path)
    assert [name.split()[0] for name in ran] == ["gated", "gated", "harm", "harm"]
    pd.testing.assert_frame_equal(resumed, results(path, "fresh"))


def test_a_worker_has_one_thread_and_its_death_costs_one_job(write, tmp_path):
    (tmp_path / "fatal.py").write_text(
        """
import os
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_info

class Fatal(DummyClassifier):
    def fit(self, X, y):
        if self.random_state == SEED:
            os._exit(3)
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        return super().fit(X, y)

detector = Fatal()
""".replace("SEED", str(seeds(1, design(write(), {}).cells[0], 0)[0]))
    )
    jobs = design(write('methods = [{ file = "fatal.py" }]\nrepeats = 2\nharm = false'), {}).jobs
    (_, first), (_, second) = workers.locally(jobs, {}, 1)
    assert "TerminatedWorkerError" in first.error
    assert second.tests


def test_dask_gives_the_same_results_without_our_files_though_a_worker_is_killed(
    write, gate, start, results, planted_file, tmp_path
):
    pytest.importorskip("distributed")
    (data := tmp_path / "data.csv").write_bytes(planted_file.read_bytes())
    (plugin := tmp_path / "mute.py").write_text(
        "from wsnlab.sim.attacks.blackhole import Blackhole\n"
        "class Mute(Blackhole):\n    kind = 'mute'\n    label = 'Mute'\n"
    )
    cases = """
        [[cases]]\nname = "ours"
        set = { plugins = ["mute.py"], attacks = [{ kind = "mute", share = 0.2 }] }
        [[cases]]\nname = "file"\ndata = "data.csv"
    """
    path, contact = write(KEYS, cases), tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("dask", "scheduler", *local, "--port", 0, "--scheduler-file", contact)
    gate.unlink()
    results(path, "local")
    gate.touch()
    address = json.loads(until(lambda: contact.exists() and contact.read_text()))["address"]

    with ThreadPoolExecutor(1) as background:
        running = background.submit(study, path, scheduler=address, out=tmp_path / "dask")
        until((tmp_path / "dask/jobs").exists)
        for file in (data, plugin, tmp_path / "gated.py", path):
            file.unlink()
        pair = [
            start("dask", "worker", address, *local, "--nthreads", 1, "--no-nanny") for _ in "ab"
        ]
        try:
            victim = until(lambda: running.done() or held(gate))[0]
            assert victim in [worker.pid for worker in pair] or os.name == "nt"
            psutil.Process(victim).kill()
        finally:
            gate.unlink()
        assert running.result(180).summary["failures"] == []
    networks = write("repeats = 1\nharm = false", '[sweep]\nprotocol = ["leach", "teen"]')
    assert results(networks, "far", scheduler=address).equals(results(networks, "near"))
    for name in ("results.csv", "classes.csv", "harm.csv"):
        assert (tmp_path / "dask" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()


def test_an_address_that_is_none_is_refused(write):
    pytest.importorskip("distributed")
    with pytest.raises(StudyError, match="No Dask scheduler answers"):
        list(workers.on_dask(design(write(), {}).jobs, {}, "nonsense://127.0.0.1:1"))
