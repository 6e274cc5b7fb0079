"""Find the public datasets anywhere under a folder, by their columns."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wsnlab.detect.data.files import datasets_folder, is_data_file
from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError
from wsnlab.detect.notes import note


@dataclass(frozen=True)
class Copy:
    """The files of one dataset. `rows` and `checksums` cover the test file too."""

    paths: tuple[Path, ...]
    rows: int
    checksums: dict[str, str]
    test: tuple[Path, ...] = ()  # the publisher's test file


def discover(folder: Path) -> dict[str, Copy]:
    """For each format, its largest copy: one file, or one folder's files that add up."""
    parts: dict[tuple[str, Path], list[Copy]] = defaultdict(list)
    tests: dict[tuple[str, Path], list[tuple[int, Copy]]] = defaultdict(list)
    for path in sorted(path for path in datasets_folder(folder).rglob("*") if is_data_file(path)):
        try:
            data = read(path, labelled=False)
        except DataError as error:
            note(f"Not read: {error}".replace(str(path), str(path.relative_to(folder))))
            continue
        group, file = (data.format, path.parent), Copy((path,), len(data), data.checksums)
        if data.labels is not None and "kddtest" in path.name.lower():
            tests[group].append((len(set(data.labels)), file))
        elif data.labels is not None:
            parts[group].append(file)

    found: dict[str, Copy] = {}
    for group, files in parts.items():
        copy = _together(files)
        if tests[group]:  # the one with the most classes, since the ARFF has only two
            _, test = max(tests[group], key=lambda pair: (pair[0], pair[1].rows))
            checksums = copy.checksums | test.checksums
            copy = Copy(copy.paths, copy.rows + test.rows, checksums, test.paths)
        if group[0] not in found or copy.rows > found[group[0]].rows:
            found[group[0]] = copy
    return found


def _together(files: list[Copy]) -> Copy:
    if len(files) > 1:
        paths = tuple(file.paths[0] for file in files)
        with suppress(DataError):  # they repeat each other's rows, or differ in layout
            data = read(paths)
            return Copy(paths, len(data), data.checksums)
    return max(files, key=lambda file: file.rows)
