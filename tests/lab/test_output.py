from contextlib import ExitStack, suppress

import pytest

from wsnlab.output import OutputError, output_folder


@pytest.mark.parametrize("existed", [False, True])
def test_an_interruption_leaves_nothing(tmp_path, existed):
    out = tmp_path if existed else tmp_path / "out"
    with suppress(KeyboardInterrupt), output_folder(out, "x") as output:
        (output.draft / "half.csv").write_text("a")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_two_commands_that_share_a_folder_lose_nothing(tmp_path):
    out = tmp_path / "out"
    running = ExitStack()
    slow = running.enter_context(output_folder(out, "x"))
    (slow.draft / "result").write_text("slow")
    with output_folder(out, "x") as quick:
        (quick.draft / "result").write_text("quick")
    with pytest.raises(OutputError, match="They are in"):
        running.close()
    assert [(folder / "result").read_text() for folder in (slow.draft, out)] == ["slow", "quick"]


def test_a_folder_that_looks_empty_is_refused_with_what_it_holds(tmp_path):
    (tmp_path / ".hidden").touch()
    with pytest.raises(OutputError, match=r"holds \.hidden"), output_folder(tmp_path, "x"):
        pass
