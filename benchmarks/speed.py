"""Time every feature, and check each speed target. It prints the tables of docs/speed.md."""

import argparse
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from timing import commands, prediction, simulator
from timing.bench import Bench
from timing.features import FEATURES, features


@dataclass(frozen=True)
class Part:
    run: Callable[[Bench], None]
    option: str | None = None  # that it cannot do without
    default: bool = True


def browser(bench: Bench) -> None:
    from timing.browser import in_browser  # late, since a child's peak memory starts from ours

    in_browser(bench)


def rivals(bench: Bench) -> None:
    script = Path(__file__).parent / "rivals" / "compare.py"
    subprocess.run([sys.executable, script, "--data", str(bench.data)], check=True)


PARTS = {
    "baseline": Part(simulator.against_baseline, "baseline"),
    "options": Part(simulator.options),
    "bare-model": Part(prediction.against_bare_model),
    "start-up": Part(commands.start_up),
    "first-run": Part(commands.first_run),
    "files": Part(commands.against_release, "release"),
    "browser": Part(browser),
    "workers": Part(commands.workers, default=False),
    "huge": Part(partial(commands.whole, "100,000 nodes", commands.HUGE), default=False),
    "public": Part(partial(commands.whole, "Public datasets", commands.PUBLIC), "data", False),
    "rivals": Part(rivals, "data", False),
}


def main() -> None:
    known = list(dict.fromkeys([*(feature.name for feature in FEATURES), *PARTS]))
    slow = [name for name, part in PARTS.items() if not part.default]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--baseline",
        type=existing,
        metavar="SCRIPT",
        help="takes NODES and ROUNDS, and prints its records per CPU second",
    )
    parser.add_argument("--release", metavar="PYTHON", help="a Python that has wsnlab 0.1.0")
    parser.add_argument("--data", type=existing, metavar="DIR", help="your public datasets")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=known,
        metavar="NAME",
        help=f"any of {', '.join(known)}. Default: all but {', '.join(slow)}",
    )
    given = parser.parse_args()
    names = given.only or [name for name in known if name not in slow]
    parts = {name: part for name, part in PARTS.items() if name in names}
    for name, part in list(parts.items()):
        if part.option and not getattr(given, part.option):
            if given.only:
                parser.error(f"{name} needs --{part.option}")
            print(f"Without --{part.option}, {name} is left out.", file=sys.stderr)
            del parts[name]

    start = time.perf_counter()
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), given.baseline, given.data, given.release)
        if chosen := [feature for feature in FEATURES if feature.name in names]:
            features(bench, chosen)
        for name, part in parts.items():
            with bench.carrying_on(name):
                part.run(bench)
    print(
        f"\nThis took {(time.perf_counter() - start) / 60:.1f} minutes on {psutil.cpu_count()} "
        f"cores, with {platform.system()} and Python {platform.python_version()}."
    )
    if bench.failed:
        sys.exit(f"These failed: {', '.join(bench.failed)}.")


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


if __name__ == "__main__":
    main()
