"""Every example in the manual. A page's examples run in order, in one empty folder."""

import doctest
import json
import re
import runpy
import shlex
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path

import pandas as pd
import pytest
import typer
from catboost import CatBoostClassifier
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from wsnlab import api
from wsnlab.commands import app
from wsnlab.detect.errors import DataError
from wsnlab.detect.search.effort import EFFORTS

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
CLI = typer.main.get_command(app)
PUBLIC = re.compile(r"WSN-DS\.csv|KDD\w+\+\.txt|--data DIR")

# The reductions: `tiny_models`, `blank_figures`, `small_public_files`, two folds at most, and
# these options, which a command does not get if its output is shown.
REDUCED = {
    "simulate": "--set rounds=8",
    "run": "--set rounds=8 --set runs=5",
    "study": "--effort quick --repeats 1 --set records=800 --set rounds=4",
    "reproduce": "--seeds 1 --no-comparisons",
}
# Servers are only parsed here. tests/lab/ starts both kinds.
SERVERS = re.compile(r"wsnlab play|--scheduler")

# What each command must leave in its folder.
WRITES = {
    "simulate": ["records.parquet", "scenario.toml"],
    "run": ["report.html", "replay.html", "replay-students.html"],
    "detect": ["report.html", "predictions.csv", "model/manifest.json"],
    "predict": ["predictions.csv"],
    "score": ["report.html"],
    "study": ["report.html", "results.csv"],
    "reproduce": ["report.html", "results.csv"],
    "unknown": ["report.html", "results.csv"],
    "export": ["export.json"],
}


def tutorial(result, **_):
    known = json.loads(Path("tree/metrics.json").read_text(encoding="utf-8"))
    [path] = Path("outputs").glob("predict-*/metrics.json")
    gentle = json.loads(path.read_text(encoding="utf-8"))
    assert gentle["classes"]["Grayhole"]["recall"] < 0.5 < known["classes"]["Grayhole"]["recall"]
    assert known["accuracy"] - gentle["accuracy"] < 0.02 < known["macro_f1"] - gentle["macro_f1"]
    assert (result.folder / "report.html").exists()


def own_detector(result, data, predicted, pipeline, **_):
    entered = pd.concat(map(pd.read_csv, Path().glob("**/results.csv")))["method"].value_counts()
    assert (entered["mine"], entered["splits"]) == (5, 5)
    assert len(result.summary["features"]) <= 6
    assert (predicted == data.labels).mean() > 0.95
    assert 2 <= pipeline[1].best_params_.get("max_depth", 2) <= 20


def attacks(**_):
    assert set(api.read(*Path("outputs").iterdir()).labels) == {"Normal", "Starvation"}


def classroom(replay, **_):
    assert len(set(replay.footage.records["node"])) == 200
    assert Path("handout/replay-students.html").exists()


def datasets(data, X, **_):
    assert (X.shape[1], set(data.excluded)) == (15, {"id", "time", "who_ch"})


def studies(**_):
    cells = [pd.read_csv(path)["cell"].nunique() for path in Path().glob("outputs/*/results.csv")]
    assert sorted(cells) == [3, 6]


def defence(scenario, round, **_):
    assert 0 < len(round.shunned) < scenario.network.nodes / 2


def optimisers(optimiser, **_):
    assert optimiser.best == pytest.approx([0.3] * 4, abs=0.1)


def simulator(run, graph, **_):
    assert (len(run.records), len(graph)) == (2000, 201)


# Each takes the variables that its page's Python left. A page with Python must have one.
CHECKS = {
    check.__name__.replace("_", "-") + ".md": check
    for check in (
        *(tutorial, own_detector, attacks, classroom),
        *(datasets, studies, defence, optimisers, simulator),
    )
}


@dataclass
class Example:
    language: str  # "sh" for one command, or "python" or "toml" for a block
    text: str
    output: str | None = None

    @property
    def file(self):
        named = re.match(r"# ([\w-]+\.(?:py|toml))\n", self.text)
        return named and named[1]


def tokens(page):
    return MarkdownIt().enable("table").parse(PAGES[page].read_text(encoding="utf-8"))


def examples(page):
    """A page's blocks. An indented one holds commands."""
    found, blocks = [], tokens(page)
    for before, block in zip([None, *blocks], blocks, strict=False):
        if block.type not in ("fence", "code_block"):
            continue
        language = block.info or "sh"
        if language == "sh":
            lines = re.split(r"\n| && ", block.content.replace("\\\n", "").strip())
            found += [Example("sh", line.removeprefix(".venv/bin/")) for line in lines]
        elif language != "text":
            found.append(Example(language, block.content))
        elif before and before.info == "sh":
            found[-1].output = block.content
        else:
            assert not re.search(r"^\s*(wsnlab|python) ", block.content, re.M), "fence it as sh"
    return found


def inline_code(page):
    parts = [part for token in tokens(page) for part in token.children or ()]
    return [part.content for part in parts if part.type == "code_inline"]


def options_of(command):
    return {name for each in command.params for name in (*each.opts, *each.secondary_opts)}


def parse(line):
    """Fail unless the program named would accept this line, without running it."""
    match shlex.split(line, comments=True):
        case ["wsnlab", word]:  # in a sentence, a command is named without its arguments
            assert word in {*CLI.commands, *options_of(CLI), "--help"}
        case ["wsnlab", name, "--help"]:
            assert name in CLI.commands
        case ["wsnlab", name, *arguments]:
            with suppress(DataError):  # its files are not there
                CLI.commands[name].make_context(name, arguments)
        case ["dask", name, *arguments]:
            pytest.importorskip(f"distributed.cli.dask_{name}").main.make_context(name, arguments)
        case ["python", script, *arguments] if script.startswith("benchmarks/"):
            sources = [ROOT / script, *(ROOT / script).parent.glob("timing/*.py")]
            source = "".join(path.read_text(encoding="utf-8") for path in sources)
            words = [word for word in arguments if re.fullmatch("[a-z-]+", word)]
            assert [word for word in words if not re.search(rf"{word}\b", source)] == []
        case ["pip", "install", *_, target]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
            extras = project["project"]["optional-dependencies"]
            assert target in {".", *(f".[{extra}]" for extra in extras)}
        case ["python3", "-m", "venv", ".venv"] | ["pytest", "-n", "auto"]:
            pass  # .ci/run runs the README's line that holds these
        case ["python", script]:
            assert Path(script).stem in api.catalogue()["lessons"]
        case _:
            pytest.fail(f"no test knows how to check: {line}")


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_blocks_and_in_sentences_are_well_formed(page):
    blocks = [example.text for example in examples(page) if example.language == "sh"]
    inline = [code for code in inline_code(page) if re.match("(wsnlab|python|pip|dask) ", code)]
    for line in blocks + inline:
        parse(line)


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"speed.md"}))  # it has the benchmarks' own
def test_options_named_in_sentences_exist(page):
    known = options_of(CLI).union(["--help"], *map(options_of, CLI.commands.values()))
    spans = " ".join(code for code in inline_code(page) if code.startswith("--"))
    assert set(re.findall(r"--[a-z-]+", spans)) - known == set()


def test_the_manual_names_every_command_and_option():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES.values())
    missing = [name for name in CLI.commands if f"wsnlab {name}" not in manual]
    for command in (CLI, *CLI.commands.values()):
        for each in command.params:
            names = (*each.opts, *each.secondary_opts)
            if not any(not name.startswith("--") or name in manual for name in names):
                missing.append(names[0])
    assert missing == []


@pytest.fixture
def tiny_models(monkeypatch):
    quick = EFFORTS["quick"]
    tiny = replace(
        quick,
        selection=replace(quick.selection, budget=4, population=3, rows=(300, 600), finalists=1),
        tuning=replace(quick.tuning, budget=1, population=3, rows=(300, 300), finalists=1),
        final_rows=0.01,
    )
    for name in EFFORTS:
        monkeypatch.setitem(EFFORTS, name, tiny)
    fit = CatBoostClassifier.fit

    @wraps(fit)
    def few_trees(model, *arguments, **keywords):
        trees = min(model.get_param("iterations"), 10)
        model.set_params(iterations=trees, learning_rate=0.7)
        return fit(model, *arguments, **keywords)

    monkeypatch.setattr(CatBoostClassifier, "fit", few_trees)


@pytest.fixture
def blank_figures(monkeypatch):
    """Figures are built, but saved blank. tests/lab/ renders them."""
    blank = Figure((0.1, 0.1)).savefig
    monkeypatch.setattr(Figure, "savefig", lambda _, *to, **keywords: blank(*to, **keywords))


def small_public_files(source):
    """The start of every fifth run of WSN-DS, and of NSL-KDD's files: here, and under DIR."""
    table = pd.read_csv(source / "wsn-ds/WSN-DS.csv")
    run = (table[" Time"].diff() < 0).cumsum()
    table = table[(run % 5 == 0) & (table.groupby(run).cumcount() < 250)]
    files = {"WSN-DS.csv": table.to_csv(index=False)}
    for name in ("KDDTrain+.txt", "KDDTest+.txt"):
        with (source / "nsl-kdd" / name).open(encoding="utf-8") as lines:
            files[name] = "".join(lines.readlines(100_000))
    Path("DIR").mkdir()
    for name, text in files.items():
        for folder in (Path(), Path("DIR")):
            (folder / name).write_text(text, encoding="utf-8", newline="")


def run_command(example, command):
    name, *arguments = shlex.split(example.text, comments=True)[1:]
    arguments += [] if example.output else REDUCED.get(name, "").split()
    arguments += ["--folds", "2"] if "--folds" in arguments else []
    if name in CLI.commands and "--jobs" in options_of(CLI.commands[name]):
        arguments += ["--jobs", "1"]
    before = set(Path().glob("*")) | set(Path().glob("outputs/*"))
    status, output, errors = command(name, *arguments)
    assert status == 0, f"{example.text}\n{errors}"
    expected = example.output or "..."
    assert output
    assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output
    if name in WRITES:
        [folder] = {*Path().glob("*"), *Path().glob("outputs/*")} - before - {Path("outputs")}
        files = ["splits.json"] if "--export" in arguments else WRITES[name]
        assert [file for file in files if not (folder / file).stat().st_size] == []
    for score in re.findall(r"Macro-F1 (\d\.\d+)", output):
        assert 0.3 < float(score) <= 1, output  # a detector that learns nothing gets about 0.2


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
@pytest.mark.usefixtures("tiny_models", "blank_figures")
def test_a_pages_examples_run(page, command, request):
    names, steps = {}, examples(page)
    for place, example in enumerate(steps):
        if PUBLIC.search(example.text) and not Path("DIR").exists():
            small_public_files(request.getfixturevalue("public_data"))
        if example.file:
            assert any(example.file in later.text for later in steps[place + 1 :]), "never used"
            Path(example.file).write_text(example.text, encoding="utf-8")
        elif example.language == "python":
            assert page in CHECKS, "add this page's check"
            exec(example.text, names)
        elif example.language != "sh":
            pytest.fail("name the block's file on its first line, and use it in a command")
        elif example.text.startswith("wsnlab ") and not SERVERS.search(example.text):
            run_command(example, command)
        elif script := re.fullmatch(r"python ([\w-]+\.py)", example.text):
            runpy.run_path(script[1], run_name="__main__")
    if page in CHECKS:
        CHECKS[page](**names)
