"""The programs in each release's manual and lessons still run. Their output may differ.

manual/ has each page's blocks, and the commands in its sentences. lessons/ has the whole lessons.
"""

import ast
import runpy
from pathlib import Path
from pkgutil import resolve_name

import pytest
from manual import PAGES, ROOT, examples, inline_code, parse, run_examples

from wsnlab import api

STORED = Path(__file__).parent
OLD_PAGES = sorted(STORED.glob("*/manual/*.md"))
OLD_LESSONS = sorted(STORED.glob("*/lessons/*.py"))
# Named in the sentences of the 0.1.0 manual, or inside the models that it saves.
NAMED = (
    "wsnlab.defence.compare",
    "wsnlab.detect.classifiers.elm.ExtremeLearningMachine",
    "wsnlab.detect.classifiers.normal_only.NormalOnly",
    "wsnlab.detect.classifiers.svm.SampledSVM",
    "wsnlab.detect.classifiers.weighted_forest.WeightedForest",
    "wsnlab.detect.fitted.Fitted",
    "wsnlab.detect.search.Trace",
    "wsnlab.detect.selector.Selector",
    "wsnlab.detect.space.Range",
    "wsnlab.detect.tuner.Tuner",
    "wsnlab.sim.Protocol",
    "wsnlab.simulation.simulate",
)


def named(path):
    return f"{path.parents[1].name}-{path.stem}"


def programs(page):
    return [(example.language, example.text) for example in examples(page)]


def code(lesson):
    """Without its comments."""
    return ast.dump(ast.parse(lesson.read_bytes()))


@pytest.mark.parametrize("page", OLD_PAGES, ids=named)
def test_commands_are_still_accepted(page):
    blocks = [example.text for example in examples(page) if example.text.startswith("wsnlab ")]
    for line in blocks + inline_code(page):
        parse(line)


@pytest.mark.parametrize("page", [page for page in OLD_PAGES if examples(page)], ids=named)
@pytest.mark.usefixtures("tiny_models", "blank_figures", "ran")
def test_a_page_runs_unless_it_is_the_start_of_todays(page, command, request):
    """tests/docs/ runs today's pages."""
    then, now = programs(page), programs(PAGES[page.name]) if page.name in PAGES else []
    if then != now[: len(then)]:
        run_examples(examples(page), command, request)


@pytest.mark.parametrize("lesson", OLD_LESSONS, ids=named)
@pytest.mark.usefixtures("tiny_models", "blank_figures", "command")
def test_a_lesson_runs_unless_it_is_todays(lesson, capsys):
    """tests/lab/ runs today's lessons."""
    today = ROOT / "lab/classroom/lessons" / lesson.name
    if not today.exists() or code(lesson) != code(today):
        runpy.run_path(str(lesson))
        assert "Picture: " in capsys.readouterr().out


def imported():
    """Each dotted name that the old programs import from wsnlab, or take from `api`."""
    sources = [text for page in OLD_PAGES for kind, text in programs(page) if kind == "python"]
    sources += [lesson.read_text(encoding="utf-8") for lesson in OLD_LESSONS]
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        match node:
            case ast.ImportFrom(module, names) if module.partition(".")[0] == "wsnlab":
                yield from (f"{module}.{alias.name}" for alias in names)
            case ast.Attribute(ast.Name("api"), name):
                yield f"wsnlab.api.{name}"


@pytest.mark.parametrize("path", sorted({*NAMED, *imported()}))
def test_a_published_name_is_still_defined_where_it_was(path):
    """`api` and `sim` gather names from many files. Any other module must hold the definition."""
    home, _, name = path.rpartition(".")
    found = resolve_name(path)
    if home == api.__name__:
        assert name in api.__all__
    elif home == "wsnlab.sim":
        assert found.__module__.startswith("wsnlab.sim.")
    elif callable(found):
        assert found.__module__ == home
    elif home != "wsnlab":
        source = ast.parse(Path(resolve_name(home).__file__).read_bytes())
        names = [node for node in ast.walk(source) if isinstance(node, ast.Name)]
        assert name in {node.id for node in names if isinstance(node.ctx, ast.Store)}
