"""What one command or library call costs, in a fresh process. For Linux and macOS."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

import psutil

SAMPLE_S = 0.25  # a sample costs 3 ms
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    """CPU and memory include workers. `output` is what a command printed, or a call gave."""

    wall_s: float
    cpu_s: float
    peak_mib: float
    output: str


def command(line: str, folder: Path, status: int = 0, program: object = sys.executable) -> Cost:
    """`wsnlab LINE`, from the start of Python to its end."""
    return python(["-m", "wsnlab", *shlex.split(line)], folder, status, program)


def call(setup: str, expression: str, folder: Path) -> Cost:
    """The times of `expression` alone, after `setup`, and the memory of the whole process."""
    cost = python([__file__, setup, expression], folder)
    return replace(cost, **json.loads(cost.output.splitlines()[-1]))


def python(
    arguments: list[str], folder: Path, status: int = 0, program: object = sys.executable
) -> Cost:
    """Run Python in `folder`, and remove what it wrote to outputs/."""
    environment = dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    with TemporaryFile() as out, TemporaryFile() as errors, ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        child = psutil.Popen(
            [str(program), *arguments], cwd=folder, env=environment, stdout=out, stderr=errors
        )
        ending, sampled = pool.submit(os.wait4, child.pid, 0), 0
        while not wait([ending], SAMPLE_S).done:
            with suppress(psutil.Error):  # a worker has just ended
                family = [child, *child.children(recursive=True)]
                sampled = max(sampled, sum(each.memory_info().rss for each in family))
        wall_s = time.perf_counter() - start
        _, ended, used = ending.result()
        child.wait()
        out.seek(0)
        errors.seek(0)
        if (code := os.waitstatus_to_exitcode(ended)) != status:
            raise subprocess.CalledProcessError(code, arguments, stderr=errors.read().decode())
        output = out.read().decode()
    shutil.rmtree(folder / "outputs", ignore_errors=True)
    # The kernel's peak misses no moment, but is of one process. The samples add up the workers.
    peak = max(sampled, used.ru_maxrss * MAXRSS_BYTES)
    return Cost(wall_s, used.ru_utime + used.ru_stime, peak / 2**20, output)


def _cpu_s() -> float:
    """Of this process and its workers, living or ended."""
    workers = psutil.Process().children(recursive=True)
    living = sum(sum(worker.cpu_times()[:4]) for worker in workers)
    return time.process_time() + sum(os.times()[2:4]) + living


def _time(setup: str, expression: str) -> None:
    names: dict[str, object] = {}
    exec(setup, names)
    cpu_s, wall_s = _cpu_s(), time.perf_counter()
    value = eval(expression, names)
    wall_s, cpu_s = time.perf_counter() - wall_s, _cpu_s() - cpu_s
    output = str(value) if isinstance(value, int | float) else ""
    print(json.dumps({"wall_s": wall_s, "cpu_s": cpu_s, "output": output}))


if __name__ == "__main__":
    _time(*sys.argv[1:])
