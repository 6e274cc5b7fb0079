"""The methods of a study: ours, a user's own file, or predictions that were made elsewhere."""

from dataclasses import dataclass, field
from pathlib import Path

from wsnlab.detect.model.libraries import versions_of
from wsnlab.detect.model.methods import METHODS, Method, recipe
from wsnlab.detect.optimisers.choice import is_file, name_of, optimiser_in, source_of
from wsnlab.detect.own_code import described
from wsnlab.detection.imports import CHECKSUM, forget_edited, imports_of
from wsnlab.detection.own_method import detector_in
from wsnlab.study import splits
from wsnlab.study.cells import digest
from wsnlab.study.file import Entry, Keys, StudyError

STEPS = ("selector", "tuner")


@dataclass(frozen=True)
class Contender:
    """A method as text, which any worker can build."""

    name: str
    method: str | None
    source: str | None  # of the user's own file
    changes: Keys
    searches: int = 0  # selection and tuning, which make a job long
    predictions: str | None = None  # the folder of splits, for a detector that ran elsewhere
    checksum: str | None = None  # of its predictions
    imports: dict[str, str] = field(default_factory=dict)  # as `imports_here` gave them
    optimisers: dict[str, str] = field(default_factory=dict)  # the text of each step's own file

    def build(self) -> Method:
        changes = dict(self.changes)
        for step, text in self.optimisers.items():
            changes[step] = optimiser_in(text, file=changes[step])
        if self.source is None:
            return recipe(self.method, **changes)
        module = f"wsnlab_detector_{digest(self.source)[:12]}"
        return recipe(detector_in(self.source, module, "its file"), **changes)

    def imports_here(self, built: Method) -> dict[str, str]:
        """The versions of its libraries, and the checksums of its local modules and optimisers."""
        texts = {name_of(each): text for each in built.optimisers if (text := source_of(each))}
        sums = {f"{name}.py": CHECKSUM + digest(text)[:16] for name, text in texts.items()}
        return versions_of(built.modules) | imports_of([self.source or "", *texts.values()]) | sums


def entry_for(name: str) -> Entry:
    """What --method means by a name."""
    if Path(name).is_dir() and name not in METHODS:
        return Entry(predictions=name)
    return Entry(file=name) if name.endswith(".py") else Entry(method=name)


def contender(entry: Entry, folder: Path, binary: bool) -> Contender:
    if sum(part is not None for part in (entry.method, entry.file, entry.predictions)) != 1:
        raise StudyError("each of methods needs one of `method`, `file` and `predictions`.")
    kinds = {"name", "method", "file", "predictions"}
    changes = entry.model_dump(exclude=kinds, exclude_none=True)
    if entry.predictions is not None:
        if changes:
            raise StudyError(f"methods: predictions take no {', '.join(changes)}. Remove that.")
        path = folder / entry.predictions
        checksum = digest(splits.checksums(path))
        return Contender(entry.name or path.resolve().name, None, None, {}, 0, str(path), checksum)
    try:
        source = (folder / entry.file).read_text(encoding="utf-8-sig") if entry.file else None
        files = {step: changes[step] for step in STEPS if is_file(changes.get(step))}
        texts = {step: (folder / file).read_text("utf-8-sig") for step, file in files.items()}
        changes |= {step: Path(file).name for step, file in files.items()}
        forget_edited()
        plain = Contender("", entry.method, source, changes, optimisers=texts)
        built = plain.build()
        imports = plain.imports_here(built)
    except (OSError, ValueError) as error:
        raise StudyError(f"methods: {entry.file or entry.method}: {described(error)}") from None
    if built.normal_only and not binary:  # its two-class scores would be ranked against harder ones
        raise StudyError(f"methods: {built.name} cannot name an attack. Add binary = true.")
    name = entry.name or (Path(entry.file).stem if entry.file else built.name)
    searches = bool(built.selector) + bool(built.tuner)
    return Contender(
        name, entry.method, source, changes, searches, imports=imports, optimisers=texts
    )
