import re
from pathlib import Path

import pytest

from wsnlab.detect.effort import EFFORTS
from wsnlab.detect.methods import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_python_examples_of_detection_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text("detection.md"), re.S)), names)
    assert len(names["result"].summary["features"]) <= 6
    assert 2 <= names["pipeline"][1].best_params_.get("max_depth", 2) <= 20


def test_the_methods_page_has_every_method_and_the_real_efforts():
    page = text("methods.md")
    assert [name for name in METHODS if f"`{name}`" not in page] == []
    for name in ("quick", "normal"):
        cells = [
            f"{step.budget}, {step.population} | {'; '.join(f'{rows:,}' for rows in step.rows)}"
            for step in (EFFORTS[name].selection, EFFORTS[name].tuning)
        ]
        assert f"| `{name}` | {' | '.join(cells)} |" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
