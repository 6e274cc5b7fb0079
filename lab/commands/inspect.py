"""`wsnlab inspect`, and the options of every command that reads a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wsnlab.commands.options import AsJson, finish

if TYPE_CHECKING:
    from wsnlab.detect.data.inspection import Inspection

Data = Annotated[
    list[Path], typer.Argument(help="Files, folders of files, or the output folder of simulate.")
]
Label = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column with the classes.")]
Normal = Annotated[str | None, typer.Option(metavar="CLASS", help="The class that is no attack.")]
Binary = Annotated[bool, typer.Option("--binary", help="Two classes: Normal and Attack.")]
Observable = Annotated[
    bool, typer.Option("--observable", help="Only the features that others can see.")
]
Drop = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Make an excluded column a feature. Repeatable."),
]
Merge = Annotated[
    bool, typer.Option(help="Gather the labels of NSL-KDD and CICIDS2017 into 5 and 7 classes.")
]


def inspect(
    data: Data,
    label: Label = None,
    normal: Normal = None,
    binary: Binary = False,
    observable: Observable = False,
    drop: Drop = None,
    keep: Keep = None,
    merge: Merge = True,
    as_json: AsJson = False,
) -> None:
    """Show what a dataset holds, and what in it would leak."""
    from wsnlab.detect.data import inspection
    from wsnlab.detect.data.reader import read

    dataset = read(
        data,
        label=label,
        normal=normal,
        binary=binary,
        observable=observable,
        drop=drop or (),
        keep=keep or (),
        merge=merge,
    )
    found = inspection.inspect(dataset)
    finish(found.to_json(), _text(found), as_json)


def _text(found: "Inspection") -> str:
    width = max(map(len, [*found.classes, *found.excluded]))
    sections = {
        f"Classes, from {found.label}": [
            f"{name:{width}}  {count:9,}  {count / found.rows:7.2%}"
            for name, count in found.classes.items()
        ],
        f"Features ({len(found.features)})": [", ".join(found.features)],
        "Not features (--keep restores one)": [
            f"{name:{width}}  {reason}" for name, reason in found.excluded.items()
        ],
        "Findings": [finding.message for finding in found.findings] or ["None."],
        "Notes": list(found.notes),
    }
    runs = f" in {found.runs:,} run{'s' * (found.runs > 1)}" if found.runs else ""
    parts = [f"{found.rows:,} rows{runs}. Format: {found.format}."]
    parts += ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join(parts)
