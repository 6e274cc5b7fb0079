"""False data injection (Ye, Luo, Lu and Zhang, 2005)."""

from typing import Literal

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Amount, Share
from wsnlab.sim.sensing.field import rise_and_fall

EVENT_PERIOD = 3  # a fake event fills one of so many equal stretches of time


class FalseData(Attack):
    """A node that sends false readings. As head, it falsifies its aggregates by as much."""

    kind = "false-data"
    label = "FalseData"
    ranges = {"mode": ("bias", "replay", "event"), "size": (0.0, 10.0), "collude": (False, True)}
    as_head = False
    needs_sensing = True

    eagerness: Share = Field(default=0.0, description=Attack.model_fields["eagerness"].description)
    mode: Literal["bias", "replay", "event"] = Field(
        default="bias", description="Add a `bias`, `replay` old readings, or fake an `event`"
    )
    role: Literal["any", "member", "head"] = Field(
        default="any", description="It lies in `any` role, only as `member`, or only as `head`"
    )
    size: Amount = Field(default=5.0, description="The bias, or the peak of a fake event")
    age_s: Amount = Field(default=21_600.0, description="Seconds since a replayed reading was true")
    collude: bool = Field(
        default=False, description="All bias upwards, or fake events at the same time"
    )

    def link(self, round: Round, attackers: Attackers) -> None:
        if "luck" not in attackers.memory:  # each one's sign, or the time of its events
            luck = attackers.memory["luck"] = np.zeros(round.network.size)
            luck[attackers.nodes] = (
                0 if self.collude else attackers.rng.random(len(attackers.nodes))
            )
        nodes, readings = attackers.acting, round.readings
        is_head, has_slot = round.is_head[nodes], round.tally["rank"][nodes] > 0
        sends = has_slot | (round.clusters["slots"][nodes] > 0)
        nodes = nodes[sends & {"any": True, "member": ~is_head, "head": is_head}[self.role]]
        luck = attackers.memory["luck"][nodes, None]
        if self.mode == "replay":
            false = readings.earlier(nodes, self.age_s)
        elif self.mode == "bias":
            false = readings.sensed[nodes] + np.where(luck < 0.5, self.size, -self.size)
        else:
            progress = readings.times / readings.settings.event_s + luck * EVENT_PERIOD
            shape = rise_and_fall(progress % EVENT_PERIOD)
            under_way = shape.any(axis=1)
            nodes = nodes[under_way]
            false = readings.sensed[nodes] + self.size * shape[under_way]
        attackers.acting = nodes
        if self.age_s or self.mode != "replay":  # rounding would pass for a lie
            readings.reported[nodes], readings.forged[nodes] = false, True
