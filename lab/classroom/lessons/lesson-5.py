# %% [markdown]
# # Detection and defence as density changes
#
# A detector can run at the base station after every round. The nodes that it flags are *shunned*:
# for a time, nobody takes them as head. But a detector is trained once, and networks differ.
#
# **Question.** We train at 100 nodes a hectare. Does the defence still work at 25, and at 400?

# %%
import pandas as pd
from sklearn.metrics import f1_score

from wsnlab.classroom.kit import chart, experiment, quick_detector, show
from wsnlab.defence import compare, guard_of
from wsnlab.replay.page import replay
from wsnlab.sim import Scenario, load_scenario
from wsnlab.sim.defence import Shunning

# %% [markdown]
# ## Experiment
#
# The field stays one hectare, and a tenth of the nodes attack. The detector sees what witnesses
# report of a node and what reaches the base, but not what the node says of itself. It is tested on
# another seed, so on networks that are new to it.

# %%
TRAINED_AT = 100  # nodes
FLAGS = 1  # it takes this many to be shunned
ATTACKS = ["blackhole", "grayhole"]


def network(nodes: int, seed: int, runs: int) -> Scenario:
    attacks = [{"kind": kind, "share": 0.1 / len(ATTACKS)} for kind in ATTACKS]
    keys = {"seed": seed, "runs": runs, "rounds": 40, "network": {"nodes": nodes}}
    return load_scenario({"base": "default", "attacks": attacks, **keys})


detector = quick_detector(network(TRAINED_AT, seed=1, runs=8))
shunning = Shunning(flags=FLAGS)

# %% [markdown]
# Each network is played three times with the same luck: without attack, attacked, and defended.
# Those three columns are the shares of readings delivered. The last is the share of their rounds
# that honest nodes spent shunned.


# %%
def measure(nodes: int) -> dict:
    scenario = network(nodes, seed=2, runs=3)
    records = experiment(scenario).records
    summary = compare(scenario, detector, shunning).summary()
    return {
        "macro_f1": f1_score(records["label"], detector.predict(records), average="macro"),
        **{case: figures["delivery_ratio"] for case, figures in summary["cases"].items()},
        "honest_shunned": summary["honest_rounds_shunned"],
    }


densities = [25, 50, 100, 200, 400]
table = pd.DataFrame([measure(nodes) for nodes in densities], pd.Index(densities, name="nodes"))
show(table)

with chart("Nodes in the hectare", "Share of readings delivered") as axes:
    for case in ("no attack", "attack", "defended"):
        axes.plot(table[case], marker="o", label=case)

# %% [markdown]
# Watch the attackers being caught one by one, and the delivery climb.

# %%
scenario = network(100, seed=2, runs=1)
guard = guard_of(detector, scenario, shunning)
show(replay(scenario, detector=detector, guard=guard))

# %% [markdown]
# ## Exercises
#
# 1. Set `TRAINED_AT` to 25. Delivery hardly moves. What does, and who pays for it?
# 2. Even a perfect detector could not win back all the lost delivery. Why not?
# 3. Set `FLAGS` to 3. Who gains, and who loses?
# 4. Set `ATTACKS` to `["jamming"]`. Is it detected? Is it stopped? Explain.
