"""Prediction against the saved CatBoost model alone."""

from timing.bench import LARGE, USUAL, Bench, heading, row, seconds, verdict
from timing.measuring import call, command, python

MOST_COST = 1.5
# The bare model is given its rows as it wants them, an array of numbers, at no charge.
IN_MEMORY = """
from wsnlab.api import Detector, read
from wsnlab.detect.model.encoding import encode
detector, table = Detector.load('model'), read('table.csv', labelled=False).table
model, X = detector.fitted.model, encode(table, detector.columns)
"""
# It writes classes alone. The command also checks the file, scores it and writes probabilities.
BARE_SCRIPT = """
import json
import pandas as pd
from catboost import CatBoostClassifier
manifest = json.load(open('model/manifest.json'))
table = pd.read_csv('table.csv', sep=';')
table.columns = table.columns.str.lower()
for column in manifest['columns']:
    if column['categories']:
        table[column['name']] = pd.Categorical(table[column['name']], column['categories']).codes
X = table[[column['name'] for column in manifest['columns']]].to_numpy('float32')
model = CatBoostClassifier().load_model('model/model.cbm')
pd.Series(pd.Index(manifest['classes'])[model.predict(X).ravel()]).to_csv('bare.csv')
"""
WAYS = {  # ours, then the bare model's
    "`Detector.predict`, against CatBoost's `predict`": (
        lambda folder: call(IN_MEMORY, "detector.predict(table, threads=1)", folder),
        lambda folder: call(IN_MEMORY, "model.predict(X, thread_count=1)", folder),
    ),
    "`wsnlab predict`, against a script on pandas and CatBoost": (
        lambda folder: command("predict model table.csv", folder),
        lambda folder: python(["-c", BARE_SCRIPT], folder),
    ),
}


def against_bare_model(bench: Bench) -> None:
    columns = ("Work", "Size", "CPU s", "Bare", "Ratio", f"At most {MOST_COST}")
    heading("Prediction against the bare model", *columns)
    for name, ways in WAYS.items():
        for scale in (USUAL, LARGE):
            folder = bench.folder(["model", "table.csv"], scale)
            ours, bare = (way(folder).cpu_s for way in ways)
            met = verdict(ours / bare <= MOST_COST)
            row(name, f"{scale} x", seconds(ours), seconds(bare), f"{ours / bare:.2f}", met)
