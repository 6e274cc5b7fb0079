"""A study's splits as files, for a detector that runs elsewhere."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import Progress
from wsnlab.report.result import Result
from wsnlab.study.cells import fingerprint
from wsnlab.study.design import Design, slug
from wsnlab.study.sides import TEST, TRAIN, Side, side
from wsnlab.study.splits import FORMAT, SPLITS, Split
from wsnlab.tables import write_csv

PLACES = ("run", "round", "node")


def export_splits(design: Design, out: str | Path | None, progress: Progress) -> Result:
    """Write the very rows that the study's own methods are trained and tested on."""
    study, splits = design.study, []
    with output_folder(out, f"{design.name}-splits") as output:
        for number, cell in enumerate(design.cells):
            for repeat in range(study.repeats):
                name = f"{number:02}-{slug(cell.name)}/repeat-{repeat}"
                (folder := output.draft / name).mkdir(parents=True)
                train, test = (
                    side(cell, which, study.seed, repeat, design.datasets, design.features)
                    for which in (TRAIN, TEST)
                )
                features = train.data.features
                offered = [*(c for c in PLACES if c in train.data.excluded), *features]
                for file, each in (("train.csv", train), ("test.csv", test)):
                    write_csv(_labelled(each, offered), folder / file, exact=True)
                _labelled(test, list(test.data.table)).to_parquet(folder / "truth.parquet")
                split = Split(
                    cell.name,
                    repeat,
                    name,
                    features,
                    train.data.label,
                    *(train.seed, test.seed),
                    *(len(train.rows), len(test.rows)),
                    fingerprint(study.seed, cell, repeat),
                )
                splits.append(asdict(split))
                progress("Exporting", len(splits), len(design.cells) * study.repeats)
        summary = {"format": FORMAT, "study": design.name, "seed": study.seed, "splits": splits}
        summary |= {"notes": design.notes, "versions": versions()}
        write_json(output.draft / SPLITS, summary)
    return Result(output.folder, summary)


def _labelled(side: Side, columns: list[str]) -> pd.DataFrame:
    data = side.data.take(side.rows)
    table = data.table[[name for name in columns if name in data.table]].reset_index(drop=True)
    return table.assign(**{str(data.label): data.known_labels.tolist()})
