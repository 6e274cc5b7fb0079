"""Find the examples on a page of the manual, and run them at a reduced size."""

import doctest
import re
import runpy
import shlex
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import typer
from markdown_it import MarkdownIt

from wsnlab import api
from wsnlab.commands import app
from wsnlab.detect.errors import DataError

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
CLI = typer.main.get_command(app)
PUBLIC = re.compile(r"WSN-DS\.csv|KDD\w+\+\.txt|--data DIR")

# The reductions: `tiny_models`, `blank_figures`, `small_public_files`, two folds at most, and
# these options, which a command does not get if its output is shown. `ran` keeps a study's jobs in
# this process, since a worker would not have the tiny models.
REDUCED = {
    "simulate": "--set rounds=8",
    "run": "--set rounds=8 --set runs=5",
    "study": "--effort quick --repeats 1 --set records=800 --set rounds=4",
    "evade": "--budget 10 --set rounds=5 --set network.nodes=30",
    "harden": "--budget 10 --steps 1 --set rounds=5 --set network.nodes=30",
    "reproduce": "--seeds 1 --no-comparisons",
    "optimisers": "--seeds 1 --budget 15 --no-exact --rows 300",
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
    "optimisers": ["report.html", "results.csv"],
    "unknown": ["report.html", "results.csv"],
    "evade": ["report.html", "worst.toml", "tried.csv"],
    "harden": ["report.html", "model/defence.toml", "steps.csv"],
    "export": ["export.json"],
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
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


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
        case ["pip", "install", "jupyterlab"]:
            pass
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
    return output


def run_examples(steps, command, request):
    """Run a page's examples in order. Give its Python's variables, and its commands' output."""
    names, printed = {}, ""
    for index, example in enumerate(steps):
        if PUBLIC.search(example.text) and not Path("DIR").exists():
            small_public_files(request.getfixturevalue("public_data"))
        if example.file:
            assert any(example.file in later.text for later in steps[index + 1 :]), "never used"
            Path(example.file).write_text(example.text, encoding="utf-8")
        elif example.language == "python":
            exec(example.text, names)
        elif example.language != "sh":
            pytest.fail("name the block's file on its first line, and use it in a command")
        elif example.text.startswith("wsnlab ") and not SERVERS.search(example.text):
            printed += run_command(example, command)
        elif script := re.fullmatch(r"python ([\w-]+\.py)", example.text):
            runpy.run_path(script[1], run_name="__main__")
    return names, printed
