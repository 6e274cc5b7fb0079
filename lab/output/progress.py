"""Progress bars on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wsnlab.output.flags import with_flags

Progress = Callable[[str, int, int], None]
"""Told the name of a stage, the steps done and the steps in all."""


def announce(text: str) -> None:
    """Tell the user something at once, before or during the work."""
    print(with_flags(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bars(shown: bool = True) -> Iterator[Progress]:
    """Yield a function that keeps one bar for each stage that it is told of."""
    if not shown:
        yield lambda stage, done, total: None
        return

    from rich import progress
    from rich.console import Console

    stages: dict[str, progress.TaskID] = {}
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
    )

    def report(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            bars.start()
            stages[stage] = bars.add_task(stage)
        bars.update(stages[stage], completed=done, total=total)

    try:
        yield report
    except BaseException:
        bars.live.transient = True  # so that the error stands alone
        bars.live.stop()
        raise
    if stages:
        bars.stop()
