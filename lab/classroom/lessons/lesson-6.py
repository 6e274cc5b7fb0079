# %% [markdown]
# # What the base station knows, and an attacker who adapts
#
# A simulator knows what every node did. A real base station knows only what reaches it, and what
# the nodes report. And once there is a defence, the attacker can change its behaviour.
#
# **Question.** Which attacks can the base station find with no help from the nodes? And which
# attack does most harm once there is a defence: the strongest, or a gentler one?

# %%
import pandas as pd
from sklearn.metrics import f1_score

from wsnlab.classroom.kit import chart, experiment, quick_detector, show
from wsnlab.defence import compare, guard_of
from wsnlab.replay.page import replay
from wsnlab.sim import Scenario, load_scenario

# %% [markdown]
# ## Experiment 1: three observers
#
# The *ideal* observer knows every count exactly. With *watchdogs*, a few members listen to their
# head and send reports, which cost energy and can be lost. The *base* alone sees only the packets
# that arrive. Each detector is tested on networks that it has never seen.

# %%
LOSS = 0.1  # the share of packets that the channel loses


def network(seed: int, runs: int, rounds: int, *attacks: dict) -> Scenario:
    keys = {"seed": seed, "runs": runs, "rounds": rounds, "channel": {"loss": LOSS}}
    return load_scenario({"base": "long", "attacks": list(attacks), **keys})


def grayholes(drop: float, **keys: object) -> dict:
    return {"kind": "grayhole", "count": 10, "drop": drop, **keys}


def known_by(observer: str) -> dict:
    attacks = grayholes(0.3), {"kind": "flooding", "count": 10, "adverts": 3, "gain_db": 0}
    detector = quick_detector(network(1, 6, 25, *attacks), f"observer={observer}")
    test = experiment(network(2, 3, 25, *attacks), f"observer={observer}")
    found = f1_score(test.records["label"], detector.predict(test.records), average=None)
    energy = test.results["energy_observing"].sum() / test.results["energy_spent"].sum()
    return {"Flooding F1": found[0], "Grayhole F1": found[1], "energy spent on it": energy}


observers = pd.DataFrame({name: known_by(name) for name in ("ideal", "watchdogs", "base")}).T
show(observers)

# %% [markdown]
# ## Experiment 2: the attacker adapts
#
# The defence adds up the watchdogs' evidence, and bans a head once it is sure enough. *Harm* is the
# share of their service that honest nodes lose, for each joule that they spend.

# %%
DEFENCE = "sprt"
LIARS = 0.0  # the share of attackers who lie when they are witnesses


def harm_of(drop: float) -> dict:
    summary = compare(network(3, 3, 80, grayholes(drop, liars=LIARS)), DEFENCE).summary()
    harms = {case: summary["cases"][case]["harm"] for case in ("attack", "defended")}
    return harms | {"honest_banned": summary["honest_rounds_shunned"]}


drops = [0.1, 0.3, 0.5, 0.7, 1.0]
harms = pd.DataFrame([harm_of(drop) for drop in drops], pd.Index(drops, name="drop"))
show(harms)

with chart("Share of its packets that a grayhole drops", "Harm") as axes:
    axes.plot(harms["attack"], marker="o", label="No defence")
    axes.plot(harms["defended"], marker="o", label="Defended")

# %% [markdown]
# Watch the attack that did most harm against the defence. Click a grayhole while it is head, and
# read what its watchdogs reported.

# %%
worst = network(3, 1, 80, grayholes(harms["defended"].idxmax(), liars=LIARS))
show(replay(worst, guard=guard_of(DEFENCE, worst)))

# %% [markdown]
# ## Exercises
#
# 1. The base alone finds one of the two attacks less well than the other. Which, and why?
# 2. A paper tests this defence only against grayholes that drop everything. What does it report,
#    and what should it report?
# 3. Set `LIARS` to 1. What happens to the honest nodes?
# 4. You have just searched one setting of one attack by hand. Run `wsnlab evade sprt`, which
#    searches them all. What would you change in the defence, and what would the attacker do next?
