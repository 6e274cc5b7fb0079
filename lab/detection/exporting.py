"""`export`: write a saved model as one C99 file, and say how large it is on a mote."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.storage import UntrustedError
from wsnlab.detect.mote.c_source import c_source
from wsnlab.detect.mote.c_tables import CODE_BYTES, tables, unexportable
from wsnlab.output import output_folder, versions, write_json
from wsnlab.report.result import Result

COMPILER, SIZER = "arm-none-eabi-gcc", "arm-none-eabi-size"
FLAGS = ("-std=c99", "-Os", "-mcpu=cortex-m0", "-mthumb", "-ffreestanding")


def export(
    model: str | Path | Detector, *, name: str = "wsnlab", out: str | Path | None = None
) -> Result:
    """Write `<name>.c`, which defines `<name>_predict`, and export.json.

    `most_bytes` is the size on a Cortex-M0 at the most. `measured_bytes` is None unless
    arm-none-eabi-gcc is installed.
    """
    with output_folder(out, "export") as output:
        try:
            detector = model if isinstance(model, Detector) else Detector.load(model)
        except UntrustedError:
            raise unexportable("class from outside wsnlab") from None
        parts = tables(detector)
        source, file = c_source(detector, parts, name), output.draft / f"{name}.c"
        file.write_text(source, encoding="utf-8")
        summary = {
            "format": 1,
            "method": detector.method,
            "file": file.name,
            "function": f"{name}_predict",
            "features": detector.features,
            "categories": {c.name: c.categories for c in detector.columns if c.categories},
            "classes": list(detector.classes),
            "table_bytes": parts.bytes,
            "most_bytes": parts.bytes + CODE_BYTES,
            "measured_bytes": measured_bytes(file),
            "versions": versions(detector.modules),
        }
        write_json(output.draft / "export.json", summary)
    return Result(output.folder, summary, model=detector)


def measured_bytes(file: Path) -> int | None:
    """The code and data that a C file comes to on a Cortex-M0, if there is a compiler for one."""
    compiler, sizer = shutil.which(COMPILER), shutil.which(SIZER)
    if not compiler or not sizer:
        return None
    with TemporaryDirectory() as folder:
        compiled = Path(folder, "model.o")
        if subprocess.run([compiler, *FLAGS, "-c", file.resolve(), "-o", compiled]).returncode:
            return None  # it has said why, and the file is of use without its size
        listing = subprocess.run([sizer, compiled], check=True, capture_output=True, text=True)
    return sum(map(int, listing.stdout.splitlines()[1].split()[:3]))
