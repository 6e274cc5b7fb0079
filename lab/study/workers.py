"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import os
import re
import signal
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path
from tempfile import gettempdir
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from wsnlab.detect.own_code import described
from wsnlab.output import OutputError, full_disk_in
from wsnlab.study.cells import Loaded
from wsnlab.study.design import Job
from wsnlab.study.file import StudyError
from wsnlab.study.outcomes import Failure, Outcome

Finished = Generator[tuple[Job, Outcome | Failure], None, None]
T = TypeVar("T")

ONE_THREAD = {"VECLIB_MAXIMUM_THREADS": "1"} | {
    f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA")
}
CONNECT_SECONDS = 10


def attempt(job: Job, datasets: Mapping[str, Loaded]) -> Outcome | Failure:
    try:
        from wsnlab.study.jobs import perform  # only workers need to load the classifiers

        start = time.perf_counter()
        with full_disk_in(Path(gettempdir())):
            return replace(perform(job, datasets), seconds=time.perf_counter() - start)
    except OutputError:  # every other job would meet it too
        raise
    except (Exception, SystemExit) as error:
        return _failure(job, error)


def run(
    jobs: Sequence[Job], datasets: Mapping[str, Loaded], cores: int, scheduler: str | None
) -> Finished:
    """Yield jobs as they finish. Those that read a user's predictions stay on this machine."""
    if sent := [job for job in jobs if scheduler and not job.predictions]:
        yield from on_dask(sent, datasets, str(scheduler))
    kept = [job for job in jobs if not scheduler or job.predictions]
    yield from locally(kept, datasets, cores)


def locally(jobs: Sequence[Job], datasets: Mapping[str, Loaded], count: int) -> Finished:
    """Run jobs in `count` processes of one thread each, and yield them as they finish."""
    waiting = deque(jobs)
    lifeline, held = Pipe(duplex=False)
    # A process that dies breaks its whole pool, so each has a pool to itself.
    idle: list[Any] = []
    busy: dict[Future[Outcome | Failure], tuple[Job, Any]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                job = waiting.popleft()
                pool = idle.pop() if idle else None
                pool = pool or ProcessPoolExecutor(
                    1, initializer=_follow_parent, initargs=(lifeline,), env=ONE_THREAD
                )
                busy[pool.submit(attempt, job, _needed(job, datasets))] = job, pool
            # Windows delivers Ctrl-C only between waits.
            for future in wait(busy, timeout=1, return_when=FIRST_COMPLETED).done:
                job, pool = busy.pop(future)
                if error := future.exception():
                    pool.shutdown(kill_workers=True)
                    if isinstance(error, OutputError):
                        raise error
                    yield job, _failure(job, error)
                else:
                    idle.append(pool)
                    yield job, future.result()
    finally:
        for pool in idle + [pool for _, pool in busy.values()]:
            pool.shutdown(kill_workers=True)
        held.close()
        lifeline.close()


def on_dask(jobs: Sequence[Job], datasets: Mapping[str, Loaded], address: str) -> Finished:
    """Run jobs on the workers of a scheduler. Jobs and outcomes travel over the network."""
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError as error:
        raise StudyError('--scheduler needs Dask. Run: pip install "dask[distributed]"') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StudyError(
            f"No Dask scheduler answers at {address}. Give --scheduler tcp://HOST:PORT."
        ) from error
    with client, warnings.catch_warnings():
        # Scattered data is lost with its worker. As a task, the scheduler can send it again.
        warnings.filterwarnings("ignore", "Sending large graph")
        sent = {name: client.submit(_same, data, pure=False) for name, data in datasets.items()}
        futures = {client.submit(attempt, job, _needed(job, sent), pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = _failure(job, error)
            yield job, outcome


def _needed(job: Job, datasets: Mapping[str, T]) -> dict[str, T]:
    names = {job.cell.name, *(cell.name for cell in job.tests)}
    return {name: data for name, data in datasets.items() if name in names}


def _same(data: T) -> T:
    return data


def _failure(job: Job, error: BaseException) -> Failure:
    trace = "".join(traceback.format_exception(error))
    # The summary may be published, so it does not say where this machine keeps its files.
    return Failure(str(job), described(error), re.sub(r'File ".*[/\\]', 'File "', trace))


def _follow_parent(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        try:
            lifeline.recv_bytes()  # nothing is ever sent, so this ends when the pipe closes
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
