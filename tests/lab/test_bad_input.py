"""What people get wrong ends with one message, exit status 2, and nothing written."""

import errno
import gzip
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from wsnlab import api
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings, train

READERS = ("inspect {}", "detect {}", "detect ok.csv --test {}", "unknown {}", "predict model {}")
READERS += ("score {} ok.csv", "score predicted.csv {}")
WRITERS = ("detect ok.csv --method tree", "predict model ok.csv", "score predicted.csv ok.csv")
WRITERS += ("export model", "simulate default --set runs=1 --set rounds=3")
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@pytest.fixture(scope="module")
def inputs(planted, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("inputs"), planted[:200]
    text, parquet = table.to_csv(index=False).encode(), table.to_parquet()
    files = {
        "ok.csv": text,
        "empty.csv": b"",
        "header.csv": text.splitlines(keepends=True)[0],
        "cut.csv": text[: text.rindex(b"\n", 0, 5000) + 9],
        "cut-label.csv": text[: text.rindex(b"Flood") + 3],
        "cut.csv.gz": gzip.compress(text)[:500],
        "cut.parquet": parquet[:500],
        "picture.png": PICTURE,
        "picture.csv": PICTURE,
        "scenario.toml": b"seed = 1",
        "one-class.csv": table.assign(label="Normal").to_csv(index=False).encode(),
        "no-b.csv": table.drop(columns="b").to_csv(index=False).encode(),
        "predicted.csv": b"predicted\n" + b"Normal\n" * 200,
        "broken.py": b"detector = (",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / "folder").mkdir()
    with zipfile.ZipFile(folder / "locked.zip", "w") as archive:
        archive.writestr("ok.csv", text)
        archive.infolist()[0].flag_bits |= 1  # encrypted
    data = api.read(folder / "ok.csv")
    for name, rows in (("model", np.arange(200)), ("other", np.arange(50))):
        train(data, rows, np.arange(200), recipe("tree"), Settings()).detector.save(folder / name)
    return folder


@pytest.fixture
def refusal(command, inputs, tmp_path):
    """The one line with which a command ends, among a copy of the inputs that it leaves alone."""
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)

    def run(line, status=2):
        before = set(tmp_path.rglob("*"))
        ended, output, errors = command(*line.split())
        assert (ended, output, errors.count("\n")) == (status, "", 1), errors
        assert set(tmp_path.rglob("*")) - before <= {tmp_path / "outputs"}
        return errors

    return run


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("missing.csv", "does not exist"),
        ("empty.csv", "is empty"),
        ("header.csv", "has no rows"),
        ("cut.csv", "cut off"),
        ("cut.csv.gz", "cannot be read"),
        ("cut.parquet", "cannot be read"),
        ("locked.zip", "Unzip it"),
        ("picture.png", "is no table"),
        ("picture.csv", "neither UTF-8"),
        ("scenario.toml", "simulate it"),
        ("folder", "holds no data file"),
    ],
)
def test_every_reader_names_a_bad_file(refusal, file, cause):
    for line in READERS:
        message = refusal(line.format(file))
        assert message.startswith(f"Error: {file}")
        assert cause in message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model cut-label.csv", "cut-label.csv seems cut off: it ends with 'Flo'"),
        ("detect one-class.csv", "one-class.csv: column 'label' is 'Normal' in every row"),
        ("predict model no-b.csv", "no-b.csv: The model needs columns that this data lacks: b."),
        ("detect ok.csv --test no-b.csv", "no-b.csv lacks features that the training data has: b."),
        ("score ok.csv ok.csv", "ok.csv: it has no column `predicted`"),
        ("predict ok.csv model", "ok.csv is not a folder"),
        ("detect ok.csv --method broken.py", "broken.py failed with SyntaxError"),
        ("simulate picture.png", "picture.png is not valid TOML"),
        ("run --set network.nodes=1000000000", "network.nodes should be"),
        ("simulate default --set runs=1000000000", "runs should be"),
        ("simulate default --set rounds=-1", "rounds should be"),
        ("simulate default --jobs 1000000000", "--jobs must be from 1 to 4096"),
        ("predict model ok.csv --jobs -1", "--jobs must be from 1"),
        ("unknown ok.csv --folds 1000000000", "--folds must be from 1 to 100"),
        ("detect ok.csv --seed 4294967296", "--seed must be from 0"),
        ("detect ok.csv --budget 1000000000", "--budget must be from 1"),
        ("reproduce --data . --seeds 1000000000", "--seeds must be from 1"),
        ("detect ok.csv --out ok.csv/out", "ok.csv is no folder"),
        ("copy default ok.csv", "ok.csv: "),
    ],
)
def test_a_mistake_is_named(refusal, line, message):
    assert message in refusal(line)


@pytest.mark.parametrize("name", ["manifest.json", "model.skops"])
def test_a_model_with_a_file_missing_cut_or_foreign_is_refused(refusal, name):
    file = Path("model", name)
    whole = file.read_bytes()
    for content in (b"", whole[: len(whole) // 2], Path("other", name).read_bytes(), None):
        file.unlink() if content is None else file.write_bytes(content)
        for line in ("predict model ok.csv", "export model", "simulate default --defend model"):
            assert name in refusal(line)


def test_a_manifest_with_any_key_missing_or_changed_is_refused(refusal):
    file = Path("model/manifest.json")
    whole = json.loads(file.read_text(encoding="utf-8"))
    for key in whole:
        rest = {name: value for name, value in whole.items() if name != key}
        for manifest in (rest, rest | {key: [[]]}):
            file.write_text(json.dumps(manifest), encoding="utf-8")
            assert "manifest.json is damaged" in refusal("predict model ok.csv")
    file.write_text(json.dumps(whole | {"format": 99}), encoding="utf-8")
    assert "newer wsnlab" in refusal("predict model ok.csv")


@pytest.mark.parametrize("line", WRITERS)
def test_a_read_only_folder_is_refused(refusal, monkeypatch, line):
    # The superuser may write anywhere, so a folder's mode would not do.
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    assert "Cannot write to out: . is read-only" in refusal(f"{line} --out out")


@pytest.mark.parametrize("line", [*WRITERS, "copy lesson-1"])
@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (OSError(errno.ENOSPC, "full"), 2, "No space left on device. Make room"),
        (MemoryError(), 2, "Memory ran out"),
        (KeyboardInterrupt(), 130, "Stopped."),
    ],
    ids=["full", "memory", "interrupt"],
)
def test_a_fault_while_writing_leaves_nothing(refusal, monkeypatch, line, fault, status, message):
    def write_text(path, text, **options):
        path.write_bytes(b"half")
        raise fault

    monkeypatch.setattr(Path, "write_text", write_text)
    assert message in refusal(line, status)
