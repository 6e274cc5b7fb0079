import re
from pathlib import Path

import pytest
from manual import CLI, options_of

from wsnlab import api, detect
from wsnlab.detect.errors import DataError
from wsnlab.output.flags import KEYWORD, with_flags


def test_one_fault_names_the_keyword_in_python_and_the_flag_in_a_command(command, planted_file):
    with pytest.raises(DataError, match=r"`max_features=` needs a selector.*`selector='gswo'`"):
        api.recipe("tree", max_features=3)
    errors = command("detect", planted_file, "--method", "tree", "--max-features", 3)[2]
    assert "--max-features needs a selector. Add, for example, --selector gswo." in errors


def test_other_text_in_backticks_is_left_alone():
    text = '`binary=True`, `normal=""`, `trusted=`, `row`, `runs=5`'
    assert with_flags(text) == '--binary, --normal "", --trust, `row`, `runs=5`'


def test_every_keyword_in_a_message_of_detect_becomes_a_flag_that_exists():
    paths = Path(detect.__file__).parent.rglob("*.py")
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    messages = re.sub(r'(?s)""".*?"""|# [^\n]*', "", source)
    flags = {with_flags(found[0]).split()[0] for found in KEYWORD.finditer(messages)}
    assert "--label" in flags
    assert flags <= set().union(*map(options_of, CLI.commands.values()))
    assert re.findall(r"--[a-z]+", messages) == []
