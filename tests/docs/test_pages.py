"""What the manual states, against the code. tests/sim/ holds the keys and the columns to it."""

import re
import tomllib
from pathlib import Path

import pytest

from wsnlab.detect.model import storage
from wsnlab.detect.model.methods import METHODS
from wsnlab.detect.search.effort import EFFORTS
from wsnlab.sim import Scenario
from wsnlab.sim.records.columns import RECORDS_FORMAT
from wsnlab.simulation import SUMMARY_FORMAT
from wsnlab.study import splits, store
from wsnlab.study.file import StudyFile

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(path):
    return (ROOT / path).read_text(encoding="utf-8")


def test_the_methods_page_has_every_method_and_the_real_efforts():
    page = text("docs/methods.md")
    assert [name for name in METHODS if f"`{name}`" not in page] == []
    for name in ("quick", "normal"):
        cells = [
            f"{step.budget}, {step.population} | {'; '.join(f'{rows:,}' for rows in step.rows)}"
            for step in (EFFORTS[name].selection, EFFORTS[name].tuning)
        ]
        assert f"| `{name}` | {' | '.join(cells)} |" in page


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text("README.md")] == []


def test_the_citation_and_the_newest_changes_are_of_this_version():
    version = tomllib.loads(text("pyproject.toml"))["project"]["version"]
    assert f"\nversion: {version}\n" in text("CITATION.cff")
    assert re.search(r"^## (.*)", text("CHANGELOG.md"), re.M)[1] == version


def test_the_changes_name_the_version_of_each_stored_format():
    versions = {
        "Scenario file": Scenario.model_fields["format"].default,
        "Records": RECORDS_FORMAT,
        "Simulation summary": SUMMARY_FORMAT,
        "Saved model": storage.FORMAT,
        "Study file": StudyFile.model_fields["format"].default,
        "Study folder": store.FORMAT,
        "Exported splits": splits.FORMAT,
    }
    rows = [f"| {name} | {version} |" for name, version in versions.items()]
    assert [row for row in rows if row not in text("CHANGELOG.md")] == []
