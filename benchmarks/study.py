"""How much faster a study runs on two workers than on one. It needs two idle cores.

Usage: python benchmarks/study.py [--repeats N]

The time is that of the whole command, with the start of the workers and the report.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

TARGET = 1.7
STUDY = """
methods = ["catboost"]
harm = false
set = { records = 24_000, rounds = 20 }
sweep = { "network.nodes" = [50, 200] }
"""


def seconds(study: Path, repeats: int, jobs: int) -> float:
    options = ["--repeats", repeats, "--jobs", jobs, "--out", study.with_name(str(jobs))]
    line = [sys.executable, "-m", "wsnlab", "study", study, *options]
    start = time.perf_counter()
    subprocess.run([*map(str, line)], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4, help="of each of two cells")
    repeats = parser.parse_args().repeats
    with TemporaryDirectory() as folder:
        (study := Path(folder, "speed.toml")).write_text(STUDY, encoding="utf-8")
        one, two = (seconds(study, repeats, jobs) for jobs in (1, 2))
        same = len({Path(folder, jobs, "results.csv").read_bytes() for jobs in "12"}) == 1
    print(f"{2 * repeats} jobs: {one:.1f} s on one worker, {two:.1f} s on two")
    print(f"Ratio {one / two:.2f} (target {TARGET}). Identical results: {same}")
    sys.exit(not same or one / two < TARGET)


if __name__ == "__main__":
    main()
