"""`wsnlab inspect`."""

from typing import TYPE_CHECKING, Any

from wsnlab.commands.options import READING, AsJson, Data, finish, taking

if TYPE_CHECKING:
    from wsnlab.detect.data.inspection import Inspection


@taking(f"binary {READING}")
def inspect(data: Data, as_json: AsJson = False, **options: Any) -> None:
    """Show what a dataset holds, and what in it would leak."""
    from wsnlab.detect.data import inspection
    from wsnlab.detect.data.reader import read

    found = inspection.inspect(read(data, **options))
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
