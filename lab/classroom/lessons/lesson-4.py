# %% [markdown]
# # How 99% accuracy can mislead
#
# Papers on intrusion detection often report 99%. Here we reach it three times, with
# detectors that are of no use.
#
# **Question.** What must you ask before you believe a score?

# %%
from typing import Any

import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, f1_score
from sklearn.tree import DecisionTreeClassifier

from wsnlab.classroom.kit import FEATURES, chart, experiment, show

# %% [markdown]
# ## Experiment
#
# Eight networks, each with one attacker of each kind among its 100 nodes. We train on six, and test
# on the other two. Macro-F1 is the mean of the five classes' F1 scores.

# %%
ATTACKERS = 1  # of each kind

records = experiment("default", "runs=8", "rounds=40", f"attacks.*.count={ATTACKERS}").records
new_networks = records["run"] >= 6
show(records["label"].value_counts().to_frame())


def score(features: list[str], held_out: pd.Series, model: Any = None) -> dict:
    train, test = records[~held_out], records[held_out]
    model = model or DecisionTreeClassifier(random_state=0)
    predicted = model.fit(train[features], train["label"]).predict(test[features])
    return {
        "accuracy": accuracy_score(test["label"], predicted),
        "macro_f1": f1_score(test["label"], predicted, average="macro"),
        "attacks_flagged": (predicted != "Normal")[test["label"] != "Normal"].mean(),
    }


# %% [markdown]
# **Imbalance.** This detector says Normal whatever it sees.

# %%
results = {"Always Normal": score(FEATURES, new_networks, DummyClassifier())}
show(pd.DataFrame(results).T)

# %% [markdown]
# **A leak.** Someone filed each incident under a ticket, and the ticket's queue stayed in the
# table. It is filled in after the attack is known, so in the field it is still empty.

# %%
records["queue"] = pd.factorize(records["label"], sort=True)[0]
results["Leak, in the lab"] = score(["queue"], new_networks)
records.loc[new_networks, "queue"] = records["queue"].mode()[0]  # no ticket yet
results["Leak, in the field"] = score(["queue"], new_networks)
show(pd.DataFrame(results).T.tail(2))

# %% [markdown]
# **The split.** This detector knows only where a node stands and whether it is head. We test it on
# a random quarter of the rows, as many papers do, and then on networks that it has never seen.

# %%
place = ["x", "y", "is_ch"]
random_rows = records.index.isin(records.sample(frac=0.25, random_state=0).index)
results["Place, random rows"] = score(place, random_rows)
results["Place, new networks"] = score(place, new_networks)
show(pd.DataFrame(results).T.tail(2))

# %% [markdown]
# Last, a fair detector: it sees what was reported of each node, and is tested on new networks.

# %%
results["Behaviour, new networks"] = score(FEATURES, new_networks)
scores = pd.DataFrame(results).T
show(scores)

with chart("Score", "") as axes:
    scores[["accuracy", "macro_f1"]].iloc[::-1].plot.barh(ax=axes, xlim=(0, 1.3))

# %% [markdown]
# ## Exercises
#
# 1. Work out the accuracy and the macro-F1 of *Always Normal* by hand, from the class counts.
# 2. Why does *Place* do so well on random rows? What has it learned?
# 3. Score `FEATURES` on random rows. Why does it gain, and why so much less than *Place*?
# 4. A detector flags 95% of attack records and 1% of normal ones. With these class counts, what
#    share of its alarms is false?
