# %% [markdown]
# # Why rotate heads?
#
# A radio's cost grows with the square of the distance, and the base station is far away. So LEACH
# lets a few *heads* collect their neighbours' readings and make the long hop for all of them.
#
# **Question.** Why not choose five heads once, and keep them? Write down which network you expect
# to lose its first node soonest: no heads, fixed heads, or rotating heads.

# %%
import numpy as np
import pandas as pd

from wsnlab.classroom.kit import chart, experiment, show
from wsnlab.replay.page import replay
from wsnlab.sim import Protocol, Round, load_scenario

# %% [markdown]
# ## Experiment
#
# This is the network of the first LEACH paper: 100 nodes, each sending one reading a round.
# A protocol is a rule for choosing heads, so fixed heads take three lines.

# %%
HEAD_SHARE = 0.05
BASE_STATION = [25, -100]  # the field runs from (0, 0) to (50, 50)


class FixedHeads(Protocol):
    kind = "fixed"

    def elect(self, round: Round) -> np.ndarray:
        return round.network.nodes < self.head_share * round.network.size


leach = load_scenario(
    {
        "base": "textbook",
        "runs": 2,
        "network": {"initial_energy": 0.25, "base_station": BASE_STATION},
        "protocol": {"head_share": HEAD_SHARE},
    }
)
fixed = FixedHeads(head_share=HEAD_SHARE)
networks = {
    "No heads": experiment(leach, "protocol=direct"),
    "Fixed heads": experiment(leach.model_copy(update={"protocol": fixed})),
    "Rotating heads": experiment(leach),
}

# %% [markdown]
# The round of the first death, of the 50th and of the last, as means over the runs:

# %%
measures = ["first_death", "half_death", "last_death", "readings_delivered"]
lifetimes = pd.DataFrame({name: one.results[measures].mean() for name, one in networks.items()}).T
show(lifetimes)

with chart("Round", "Living nodes") as axes:
    for name, one in networks.items():
        axes.plot("round", "alive", data=one.rounds.query("run == 0"), label=name)

# %% [markdown]
# What one round costs under LEACH, in millijoules:

# %%
records = networks["Rotating heads"].records.query("head >= 0")
role = records["is_ch"].map({0: "Member", 1: "Head"}).rename("role")
costs = (1000 * records["expended_energy"]).groupby(role).mean().to_frame("mJ a round")
show(costs)

# %% [markdown]
# Now watch it. Step through the six phases of one round, then press Play at the fast speed.

# %%
show(replay(leach))

# %% [markdown]
# ## Exercises
#
# 1. A battery holds 250 mJ. From the costs, predict how many rounds a fixed head lasts, and how
#    many a node lasts if it is head in one round of 20. Check both against the first table.
# 2. Set `HEAD_SHARE` to 0.01, then to 0.3. Why do both shorten the life of LEACH?
# 3. Move the base station to the middle of the field. Are heads still worth having?
# 4. A node elects *itself*, and nobody checks. What could a dishonest node gain from that?
