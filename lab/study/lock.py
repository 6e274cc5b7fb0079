"""One process at a time in a study's folder."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from wsnlab.output import OutputError

LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold `folder`, or refuse. The system frees the lock when a process ends, even if killed."""
    path = folder / LOCK
    with path.open("ab") as file:
        if not _take(file) or not _is_at(file, path):
            raise OutputError(
                f"{folder} is in use: another study is running in it. Wait for that one to end, "
                "or give --out another folder."
            )
        try:
            yield
        finally:
            if sys.platform == "win32":  # which deletes no open file
                file.close()
            with suppress(OSError):
                path.unlink()


def _take(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other error is from a network disk that has no locks
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True


def _is_at(file: BinaryIO, path: Path) -> bool:
    """The last holder may have deleted the file just after it was opened here."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
