# %% [markdown]
# # Choosing features with a swarm
#
# A record has 26 features, and a mote pays to measure and send each one. There are 67 million
# subsets, too many to try. A *swarm* keeps a few candidate subsets, scores them, and moves them
# towards the best so far.
#
# **Question.** How few features does a detector need, and does a swarm find them sooner than luck?

# %%
import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from wsnlab.classroom.kit import FEATURES, chart, experiment, show
from wsnlab.detect.selector import Selector

# %% [markdown]
# ## Experiment
#
# Two whole runs are set aside for the test, and the search never sees them. It lowers a *fitness*:
# a tree's error, plus a price for the share of features kept. Every optimiser gets the same budget.
# The records come from the ideal observer, so they are exact and no value is missing.

# %%
PRICE = 0.1  # the weight of size in the fitness
BUDGET = 80  # subsets that each optimiser may score
SEED = 0

heads = experiment("default", "runs=6", "observer=ideal").records.query("is_ch == 1")
train, test = heads.query("run < 4"), heads.query("run >= 4")
tree = DecisionTreeClassifier(max_depth=6, random_state=0)

searches = {
    name: Selector(
        tree, optimiser=name, budget=BUDGET, population=8, size_weight=PRICE, random_state=SEED
    ).fit(train[FEATURES], train["label"], train["run"])
    for name in ("gswo", "particle-swarm", "random")
}

with chart("Subsets scored", "Best fitness so far") as axes:
    for name, search in searches.items():
        best = np.minimum.accumulate(search.trace_.costs)
        axes.step(np.arange(1, len(best) + 1), best, where="post", label=name)

# %% [markdown]
# Macro-F1 is the mean of the five classes' F1 scores, so a rare attack counts as much as Normal.


# %%
def tested(features: list[str]) -> dict:
    predicted = tree.fit(train[features], train["label"]).predict(test[features])
    macro_f1 = f1_score(test["label"], predicted, average="macro")
    return {"features": len(features), "macro_f1": macro_f1}


subsets = {name: list(search.get_feature_names_out()) for name, search in searches.items()}
rivals = {"all features": FEATURES, **subsets, "yours": ["adv_s", "sch_s"]}
scores = pd.DataFrame([tested(features) for features in rivals.values()], list(rivals))
show(scores)
show(pd.DataFrame({name: dict.fromkeys(kept, "x") for name, kept in subsets.items()}).fillna(""))

# %% [markdown]
# ## Exercises
#
# 1. With what you know of the attacks, improve the subset called `yours`. Use at most five.
# 2. Try three other values of `SEED`. Does the same optimiser always win? What would a paper need
#    to show before it claims that one is better?
# 3. Set `PRICE` to 0, then to 0.5. What do you buy, and what do you pay?
# 4. The optimisers keep different features and score alike. What does that say about reading
#    "the important features" off one search?
