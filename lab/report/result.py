"""What every command gives to a caller in Python."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Result:
    """What a command did: the folder that it wrote, and the summary that --json prints."""

    folder: Path
    summary: dict[str, Any]

    def _repr_html_(self) -> str:
        from wsnlab.report.notebook import result_html

        return result_html(self.folder, self.summary)
