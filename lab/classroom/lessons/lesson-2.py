# %% [markdown]
# # What each attack leaves in the records
#
# Every round, each node leaves a *record*: the packets that it sent and received, and the energy
# that it spent. The four attacks of the WSN-DS dataset are all made by a dishonest head.
#
# | Label | What the head does |
# |---|---|
# | Blackhole | Forwards nothing |
# | Grayhole | Drops some of its packets |
# | Flooding | Sends many loud advertisements (ADVs) |
# | TDMA | Gives all its members the same slot |
#
# **Question.** Which numbers in a record give each one away, and which attack hides best?

# %%
import pandas as pd

from wsnlab.classroom.kit import chart, experiment, show
from wsnlab.replay.page import replay

# %% [markdown]
# ## Experiment
#
# We compare heads with heads: beside a member, even an honest head looks odd. We start with the
# *ideal* observer, whose records are exact. A real base station knows only what it is told.

# %%
DROP = 0.5  # the share that a grayhole drops
OBSERVER = "ideal"

settings = ["runs=4", f"observer={OBSERVER}", f"attacks.grayhole.drop={DROP}"]
heads = experiment("default", *settings).records.query("is_ch == 1 and join_r > 0")
clues = ["adv_s", "join_r", "sch_s", "data_r", "data_sent_to_bs", "expended_energy"]
medians = heads.groupby("label")[clues].median()
show(medians)

# %% [markdown]
# Medians hide the overlap. Here, each mark is one head in one round.

# %%
with chart("Members (join_r)", "Packets sent to the base") as axes:
    honest, attackers = heads.query("label == 'Normal'"), heads.query("label != 'Normal'")
    axes.scatter(honest["join_r"], honest["data_sent_to_bs"], 70, "silver", label="Normal")
    for (label, group), marker in zip(attackers.groupby("label"), "xs^+", strict=False):
        axes.scatter(group["join_r"], group["data_sent_to_bs"], 14, marker=marker, label=label)

# %% [markdown]
# A first detector, written by hand. Rows are the truth, and columns are its verdicts.


# %%
def verdict(head: pd.Series) -> str:
    if head.adv_s > 1:
        return "Flooding"
    if head.data_sent_to_bs == 0:
        return "Blackhole"
    return "Normal"


confusion = pd.crosstab(heads["label"], heads.apply(verdict, axis=1).rename("verdict"))
show(confusion)

# %% [markdown]
# Untick *Show attackers*, move to any round, and mark your suspects before you tick it again.

# %%
show(replay("default", overrides=settings))

# %% [markdown]
# ## Exercises
#
# 1. The detector calls TDMA attackers blackholes. Why? Mend it with one more rule.
# 2. Add a rule for grayholes. A head should send one packet a frame, and `data_r / join_r` is
#    about the number of frames. How many honest heads does your rule accuse?
# 3. Set `DROP` to 0.05. What happens to your rule, and to the harm that the attack does?
# 4. Set `DROP` back, and `OBSERVER` to `"watchdogs"`. Now a head reports `data_r` itself, and a few
#    members report what they heard it send. Which attacker lies about `data_r`? Does your rule
#    still work? In the replay, compare a grayhole's witnesses with what happened.
