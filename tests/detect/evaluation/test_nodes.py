from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.evaluation.nodes import Caught, node_scores
from wsnlab.detect.evaluation.verdicts import Verdicts

CLASSES = ".ab"  # normal, and two attacks
# For each run and node, its labels and its verdicts in rounds 1 to 5.
NODES = {
    (0, 0): (".aaaa", "....a"),  # found after 3 rounds
    (0, 1): ("a.a..", "b...."),  # found at once, under another attack's name
    (0, 2): ("..aaa", "aa..."),  # flagged only while it did nothing: not found, and not honest
    (0, 3): (".....", "..bb."),  # accused
    (1, 0): (".....", "....."),  # honest in this run
    (1, 1): ("bbbbb", "b...."),
    (1, 2): (".....", "....."),
    (1, 3): (".....", "a...."),  # accused
}


def scored(nodes=NODES, **columns):
    run, node = np.repeat(list(nodes), 5, axis=0).T
    truth, predicted = (
        np.array([CLASSES.index(mark) for mark in "".join(side)])
        for side in zip(*nodes.values(), strict=True)
    )
    table = pd.DataFrame({"round": np.tile(np.arange(1, 6), len(nodes))})
    table = table.assign(**{name: np.repeat(values, 5) for name, values in columns.items()})
    data = Dataset(table, (), run=run, node=node, time=table["round"].to_numpy())
    return data, Verdicts(np.arange(len(run)), tuple(CLASSES), ".", predicted, None, truth)


def test_attackers_and_honest_nodes_are_counted_once_in_each_run():
    scores = node_scores(*scored())
    assert (scores.attackers, scores.attackers_found) == (4, 3 / 4)
    assert (scores.honest, scores.honest_accused) == (4, 2 / 4)
    assert (scores.rounds_until_found, scores.median_rounds_until_found) == (1, 0)
    assert scores.attacks == {
        "a": Caught(3, 2 / 3, 4, 1 / 4, 1.5, 1.5),
        "b": Caught(1, 1, 4, 1 / 4, 0, 0),
    }


def test_a_compromised_node_that_never_acted_is_neither_an_attacker_nor_honest():
    scores = node_scores(*scored(compromised=[1, 1, 1, 1, 0, 1, 0, 0]))
    assert (scores.attackers, scores.honest, scores.honest_accused) == (4, 3, 1 / 3)


def test_false_names_count_for_their_physical_node():
    nodes = {(0, 0): ("aaaaa", "....."), (0, 8): (".aaaa", "..a.."), (0, 9): ("aaaaa", ".....")}
    scores = node_scores(*scored(nodes, true_node=[0, 0, 0]))
    assert (scores.attackers, scores.attackers_found, scores.rounds_until_found) == (1, 1, 2)
    assert scores.honest_accused is None


def test_wsn_ds_counts_rounds_and_not_seconds():
    data, verdicts = scored()
    data = replace(data, format="wsn-ds", table=data.table[[]], time=50 * data.time)
    assert node_scores(data, verdicts).rounds_until_found == 1


def test_rows_without_a_run_a_node_or_a_round_have_no_such_scores():
    data, verdicts = scored()
    for missing in ({"run": None}, {"node": None}, {"table": data.table[[]]}):
        assert node_scores(replace(data, **missing), verdicts) is None
