"""Which files the user's paths stand for, and their checksums."""

import hashlib
import lzma
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

import pyarrow as pa

from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.errors import DataError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
TABLES = (".csv", ".tsv", ".txt", ".arff", ".parquet", ".pq")
PUBLISHED = {name: sum_ for known in FORMATS.values() for name, sum_ in known.checksums.items()}


@dataclass(frozen=True)
class Source:
    """One table: a file, or a member of a zip archive."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else str(self.path)

    def open(self) -> pa.NativeFile:
        """Its bytes, uncompressed."""
        if self.member:
            with zipfile.ZipFile(self.path) as archive:
                return pa.BufferReader(archive.read(self.member))
        if self.path.suffix == ".xz":
            return pa.BufferReader(lzma.decompress(self.path.read_bytes()))
        return pa.input_stream(str(self.path))


def find(paths: Iterable[str | Path], notes: list[str]) -> list[Source]:
    """The tables at these paths, each once, with a folder's in the order of their names."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise DataError(f"{path} does not exist. Give a data file or a folder of them.")
        found = _in_folder(path, notes) if path.is_dir() else [path]
        if not found:
            raise DataError(f"{path} holds no data file ({', '.join(TABLES)} or .zip).")
        files |= {file.resolve(): file for file in found}
    if not files:
        raise DataError("No data was given. Name a data file or a folder of them.")
    return [source for file in files.values() for source in _in_file(file)]


def checksums(sources: list[Source], notes: list[str]) -> dict[str, str]:
    """Each file's SHA-256, with a note on any that is, or is named as, a published file."""
    sums = {}
    whole = [Source(path) for path in dict.fromkeys(source.path for source in sources)]
    for source in whole:
        with source.path.open("rb") as file:
            sums[str(source)] = hashlib.file_digest(file, "sha256").hexdigest()
    for source in dict.fromkeys(whole + sources):
        name = _uncompressed(PurePath(source.member or source.path)).name
        same = [key for key, sum_ in PUBLISHED.items() if sum_ == f"sha256:{sums.get(str(source))}"]
        if same or (name in PUBLISHED and _has_checksum(source, PUBLISHED[name])):
            notes.append(f"{source} has the checksum of the published {(*same, name)[0]}.")
        elif name in PUBLISHED:
            notes.append(f"{source} is not the published {name}: its checksum differs.")
    return sums


def is_data_file(path: Path) -> bool:
    return path.is_file() and (_is_table(path) or path.suffix.lower() == ".zip")


def _has_checksum(source: Source, expected: str) -> bool:
    algorithm, digest = expected.split(":")
    state = hashlib.new(algorithm, usedforsecurity=False)
    with source.open() as stream:
        while block := stream.read(1 << 20):
            state.update(block)
    return state.hexdigest() == digest


def _uncompressed(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix in COMPRESSED else path


def _is_table(path: PurePath) -> bool:
    aside = path.name.lower().startswith((".", "~$", "readme", "license", "licence"))
    return _uncompressed(path).suffix.lower() in TABLES and not aside


def _in_folder(folder: Path, notes: list[str]) -> list[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = [entry for entry in entries if is_data_file(entry)]
    if records := _simulated(files):
        return [folder / records.name]
    if (folder / "rounds.csv").exists() and (folder / "scenario.toml").exists():
        raise DataError(f"{folder} has no records. Run simulate again with another --format.")
    inner = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
    if not files:
        return [file for entry in inner for file in _in_folder(entry, notes)]
    if left := [entry.name for entry in entries if entry not in files]:
        notes.append(f"Not read in {folder}: {', '.join(left)}.")
    return files


def _simulated(files: Iterable[PurePath]) -> PurePath | None:
    """The fullest record file, if these are what `simulate` writes. Its others repeat the rows."""
    named = {_uncompressed(file).name: file for file in files}
    if "rounds.csv" not in named and not {"records.parquet", "wsn-ds.csv"} <= set(named):
        return None
    preferred = ("records.parquet", "records.csv", "wsn-ds.csv")
    return next((named[name] for name in preferred if name in named), None)


def _in_file(file: Path) -> list[Source]:
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise DataError(f"{file} is a workbook. Save its sheet as CSV UTF-8.")
    if file.suffix.lower() != ".zip":
        return [Source(file)]
    try:
        with zipfile.ZipFile(file) as archive:
            names = [PurePosixPath(name) for name in sorted(archive.namelist())]
    except zipfile.BadZipFile as error:
        raise DataError(f"{file} is damaged ({error}). Obtain it again.") from error
    # pandas stores x.zip's one table as x, with no suffix.
    members = names if len(names) == 1 else [name for name in names if _is_table(name)]
    if not members:
        raise DataError(f"{file} holds no data file ({', '.join(TABLES)}).")
    records = _simulated(members)
    return [Source(file, str(member)) for member in ([records] if records else members)]
