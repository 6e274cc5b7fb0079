"""A replay as one HTML file."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from wsnlab.output import OutputError
from wsnlab.replay.footage import MOST_ROUNDS, Footage, film
from wsnlab.replay.tables import listed, packed, tables_of, totals
from wsnlab.sim import Scenario, load_scenario
from wsnlab.sim.defence import Guard
from wsnlab.sim.records.blocks import Columns

if TYPE_CHECKING:
    from wsnlab.detect.model.detector import Detector
    from wsnlab.replay.judging import Judgement

TEACHERS_FILE, STUDENTS_FILE = "replay.html", "replay-students.html"
SCRIPTS = (
    "data.js",
    "view.js",
    "labels.js",
    "field.js",
    "schedule.js",
    "witnesses.js",
    "record.js",
    "verdict.js",
    "guesses.js",
    "curves.js",
    "controls.js",
)


@dataclass(frozen=True)
class Replay:
    """A run to watch. In a notebook, it shows itself."""

    footage: Footage
    judgement: Judgement | None = None
    training: str = ""  # what the detector had seen of this run
    beside: Mapping[str, Columns] = field(default_factory=dict)  # other runs, for the curves

    def html(self, answers: bool = True) -> str:
        """The page. Without `answers` it holds no label, ground truth, verdict, name or seed."""
        footage, scenario = self.footage, self.footage.scenario
        tables, columns = tables_of(footage, answers), listed(footage, answers)
        (left, bottom, *sides), (x, y) = scenario.network.bounds, scenario.network.base
        data: dict[str, Any] = {
            "columns": [
                (c.name, c.role, c.unit, c.observable, c.meaning.replace("`", "")) for c in columns
            ],
            "observer": scenario.observer.kind,
            "field": sides,
            "base": (x - left, y - bottom),
            "last_round": len(footage.rounds["round"]),
            "size": scenario.network.nodes,
            "slot_s": scenario.timing.slot_s,
            "spare_slots": scenario.timing.spare_slots,
        }
        about = f"{scenario.network.nodes:,} nodes running {scenario.protocol.kind.upper()}"
        if answers:
            about += f". Run {footage.run} of seed {scenario.seed}"
            data |= {"labels": scenario.labels, "beside": list(self.beside)}
            if footage.shunned is not None:
                about += ", defended"
            for k, rounds in enumerate(self.beside.values()):
                step = max(footage.step, -(-len(rounds["round"]) // MOST_ROUNDS))
                tables[f"beside_{k}"] = totals(rounds, step)
        if answers and (judged := self.judgement):
            tables["verdicts"] = judged.table
            names = ("method", "classes", "normal", "features", "typical")
            data["detector"] = {name: getattr(judged, name) for name in names}
        return _template().render(
            title=f"Replay: {scenario.name}" if answers else "Replay: find the attackers",
            about=about,
            description=scenario.description if answers else "",
            part=footage.part,
            answers=answers,
            training=self.training if "detector" in data else "",
            data=data | packed(tables),
        )

    def save(self, folder: str | Path) -> Path:
        """Write the page and the students' copy into a folder, and return the page."""
        folder = Path(folder)
        pages = {folder / TEACHERS_FILE: self.html(), folder / STUDENTS_FILE: self.html(False)}
        if taken := [path for path in pages if path.exists()]:
            raise OutputError(f"{taken[0]} exists. Move it, or save to another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, page in pages.items():
            path.write_text(page, encoding="utf-8")
        return folder / TEACHERS_FILE

    def _repr_html_(self) -> str:
        return framed(self.html())


def replay(
    scenario: str | Path | Scenario | Mapping[str, Any] = "default",
    run: int = 0,
    *,
    overrides: Iterable[str] = (),
    last: int | None = None,
    detector: Detector | None = None,
    training: str | None = None,
    guard: Guard | None = None,
) -> Replay:
    """Simulate one run of a scenario, up to round `last`, to watch or to save.

    With a `detector`, the page says whether it learned from this network; `training` adds a
    sentence of yours if it did not. With a `guard`, the base station shuns suspects.
    """
    whole = bool(detector and detector.history)
    footage = film(load_scenario(scenario, overrides), run, last=last, whole=whole, guard=guard)
    if detector is None:
        return Replay(footage)
    from wsnlab.replay.judging import acquaintance, judge

    return Replay(footage, judge(detector, footage), acquaintance(detector, footage, training))


def replay_of(scenario: Scenario, summary: Mapping[str, Any], run: int, **judging: Any) -> Replay:
    """A run of a finished simulation, ending where its records do."""
    scenario.check_run(run, summary["runs"])
    return replay(scenario, run, last=summary["results"][run]["rounds"], **judging)


def framed(page: str) -> str:
    """A whole page as an element of a notebook, walled off from the notebook's own scripts."""
    style = "width:100%;height:820px;border:0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


@cache
def _template() -> jinja2.Template:
    def text(name: str) -> str:
        return (files(__package__) / name).read_text(encoding="utf-8")

    engine = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    parts = {"css": Markup(text("page.css")), "script": Markup("\n".join(map(text, SCRIPTS)))}
    return engine.from_string(text("page.html"), parts)
