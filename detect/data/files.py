"""Which tables the user's paths and DataFrames stand for, and their checksums."""

import hashlib
import os
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, TypeAlias, TypeVar, Union

from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.errors import DataError
from wsnlab.detect.notes import note

if TYPE_CHECKING:
    import pandas as pd

    from wsnlab.detect.data.dataset import Dataset

Table: TypeAlias = Union[Path, "pd.DataFrame", "Dataset"]
Paths: TypeAlias = str | Table | Iterable[str | Table]
P = TypeVar("P", bound=PurePath)

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".txt", ".arff", ".parquet", ".pq", ".labeled", *WORKBOOKS)
# What is given as data by mistake, and what to do about it.
MISTAKEN = {
    **dict.fromkeys(
        (".json", ".html", ".pdf", ".png", ".jpg", ".jpeg", ".pkl", ".py", ".ipynb"),
        "is no table. Give a CSV file, a workbook, ARFF or Parquet.",
    ),
    ".toml": "is no table. If it is a scenario, simulate it, and give the folder that is written.",
}
PUBLISHED = {name: sum_ for known in FORMATS.values() for name, sum_ in known.checksums.items()}


@dataclass(frozen=True)
class Source:
    """One table: a file, a member of a zip archive, or a DataFrame."""

    path: Path
    short_name: str
    member: str | None = None
    frame: "pd.DataFrame | None" = field(default=None, compare=False)

    def __str__(self) -> str:
        """For an error, which only the user sees."""
        return f"{self.path}:{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        """For a note, which is published with the results."""
        return f"{self.short_name}:{self.member}" if self.member else self.short_name


def listed(paths: Paths | None) -> list[Table]:
    """Names become paths. A DataFrame and a Dataset stay as they are."""
    if paths is None:
        return []
    if isinstance(paths, str | os.PathLike):
        return [Path(paths)]
    if type(paths).__name__ == "Dataset" or hasattr(paths, "iloc"):
        return [paths]
    if (
        not isinstance(paths, Iterable)
        or hasattr(paths, "shape")
        or isinstance(paths, bytes | Mapping)
    ):
        raise DataError(
            f"Data is a path, a pandas DataFrame or a Dataset, not {type(paths).__name__}."
        )
    return [table for each in paths for table in listed(each)]


def find(paths: Paths) -> list[Source]:
    """The tables at these paths, each once, with a folder's in the order of their names."""
    files: dict[Path, Path] = {}
    frames: list[Source] = []
    for path in listed(paths):
        if not isinstance(path, Path):
            if not hasattr(path, "columns"):
                raise DataError(f"A {type(path).__name__} cannot be read here. Give DataFrames.")
            name = "DataFrame" + f" {len(frames) + 1}" * bool(frames)
            frames.append(Source(Path(name), name, frame=path))
            continue
        if not path.exists():
            raise DataError(f"{path} does not exist. Give a data file or a folder of them.")
        found = _in_folder(path) if path.is_dir() else [path]
        if not found:
            raise DataError(f"{path} holds no data file. Give one of {', '.join(TABLES)} or .zip.")
        files |= {file.resolve(): file for file in found}
    if not files and not frames:
        raise DataError("No data was given. Name a data file or a folder of them.")
    names = _short_names(files.values())
    return [source for file, name in names.items() for source in _in_file(file, name)] + frames


def datasets_folder(folder: Path) -> Path:
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Give `data=` the folder of your datasets.")
    return folder


def without_folders(sums: Mapping[str, str]) -> dict[str, str]:
    """Checksums as a result gives them: by names that do not tell where the files were kept."""
    files = {Path(path): digest for path, digest in sums.items()}
    return {name: files[path] for path, name in _short_names(files).items()}


def checksums(sources: list[Source]) -> dict[str, str]:
    """Each file's SHA-256, with a note on any that is, or is named as, a published file."""
    sums = {str(each): _of_frame(each.frame) for each in sources if each.frame is not None}
    sources = [source for source in sources if source.frame is None]
    whole = list(dict.fromkeys(Source(source.path, source.short_name) for source in sources))
    for source in whole:
        with source.path.open("rb") as file:
            sums[str(source)] = hashlib.file_digest(file, "sha256").hexdigest()
    for source in dict.fromkeys(whole + sources):
        name = _uncompressed(PurePath(source.member or source.path)).name
        same = [key for key, sum_ in PUBLISHED.items() if sum_ == f"sha256:{sums.get(str(source))}"]
        if same or (name in PUBLISHED and _has_checksum(source, PUBLISHED[name])):
            note(f"{source.name} has the checksum of the published {(*same, name)[0]}.")
        elif name in PUBLISHED:
            note(f"{source.name} is not the published {name}: its checksum differs.")
    return sums


def is_data_file(path: Path) -> bool:
    return path.is_file() and (_is_table(path) or path.suffix.lower() == ".zip")


def _short_names(paths: Collection[Path]) -> dict[Path, str]:
    """Each file's name, with only as many of its folders as tell it from the others."""
    names: dict[Path, str] = {}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        tails = {path: PurePath(*path.parts[-depth:]).as_posix() for path in paths}
        counts = Counter(tails.values())
        names = {path: tail for path, tail in tails.items() if counts[tail] == 1} | names
    return {path: names[path] for path in paths}


def _of_frame(frame: "pd.DataFrame") -> str:
    """Of its cells, as pandas hashes them."""
    import pandas as pd

    return hashlib.sha256(pd.util.hash_pandas_object(frame, index=False).to_numpy()).hexdigest()


def _has_checksum(source: Source, expected: str) -> bool:
    from wsnlab.tables import opened  # only now, so that a wrong path is refused without pandas

    algorithm, digest = expected.split(":")
    state = hashlib.new(algorithm, usedforsecurity=False)
    with opened(source.path, source.member) as stream:
        return hashlib.file_digest(stream, lambda: state).hexdigest() == digest


def _uncompressed(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix in COMPRESSED else path


def _is_table(path: PurePath) -> bool:
    aside = path.name.lower().startswith((".", "~$", "readme", "license", "licence"))
    return _uncompressed(path).suffix.lower() in TABLES and not aside


def _in_folder(folder: Path) -> list[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = _before_workbooks([entry for entry in entries if is_data_file(entry)])
    if records := _simulated(files):
        return [folder / records.name]
    if (folder / "rounds.csv").exists() and (folder / "scenario.toml").exists():
        raise DataError(f"{folder} has no records. Run simulate again with another `formats=`.")
    inner = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
    if all(file.suffix.lower() in WORKBOOKS for file in files):
        below = [file for entry in inner for file in _in_folder(entry)]
        files = _before_workbooks(files + below)
    read = {folder / file.relative_to(folder).parts[0] for file in files}
    if files and (left := [entry.name for entry in entries if entry not in read]):
        note(f"Not read in {folder.resolve().name}: {', '.join(left)}.")
    return files


def _before_workbooks(files: list[P]) -> list[P]:
    """A workbook beside other tables is usually their description, or a copy."""
    return [file for file in files if file.suffix.lower() not in WORKBOOKS] or files


def _simulated(files: Iterable[PurePath]) -> PurePath | None:
    """The fullest record file, if these are what `simulate` writes. Its others repeat the rows."""
    named = {_uncompressed(file).name: file for file in files}
    if "rounds.csv" not in named and not {"records.parquet", "wsn-ds.csv"} <= set(named):
        return None
    preferred = ("records.parquet", "records.csv", "wsn-ds.csv")
    return next((named[name] for name in preferred if name in named), None)


def _in_file(file: Path, short_name: str) -> list[Source]:
    if file.suffix.lower() in MISTAKEN:
        raise DataError(f"{file} {MISTAKEN[file.suffix.lower()]}")
    if file.suffix.lower() != ".zip":
        return [Source(file, short_name)]
    try:
        with zipfile.ZipFile(file) as archive:
            names = [PurePosixPath(name) for name in sorted(archive.namelist())]
    except zipfile.BadZipFile as error:
        raise DataError(f"{file} is damaged ({error}). Obtain it again.") from error
    # pandas stores x.zip's one table as x, with no suffix.
    members = names if len(names) == 1 else [name for name in names if _is_table(name)]
    members = _before_workbooks(members)
    if not members:
        raise DataError(f"{file} holds no data file. Give one of {', '.join(TABLES)}.")
    records = _simulated(members)
    return [Source(file, short_name, str(member)) for member in ([records] if records else members)]
