"""The two classical defences. Both judge a head by how often its watchdogs heard it forward."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from wsnlab.sim.defence import Response
from wsnlab.sim.defence.base import Defence
from wsnlab.sim.records.blocks import Columns
from wsnlab.sim.scenario.section import Number, Positive, Share

Chance = Annotated[Number, Field(gt=0, lt=1)]

# What `harden` starts from for a model. Each rule's defaults are what it found for that rule.
FULL_RESPONSE = Response(
    rounds=100,
    exclude=True,
    twin_db=0.5,
    refuse_replays=True,
    check_links=True,
    receipt_frames=10,
    channels=16,
)


class WatchdogRule(Defence):
    needs, by_row = ("watched", "forwarded"), True

    def counts(self, records: Columns) -> tuple[np.ndarray, np.ndarray]:
        """The frames in which a head was heard to forward, and those in which it was not."""
        heard = records["watched"] * records["forwarded"]
        return heard, records["watched"] - heard


class Reputation(WatchdogRule):
    """Beta reputation (Ganeriwal and Srivastava, 2004). `keep` is their ageing weight."""

    kind = "reputation"
    ranges = {"least_trust": (0.3, 0.95), "prior": (1.0, 50.0), "keep": (0.9, 1.0)}

    keep: Share = Field(default=0.956, description=Defence.model_fields["keep"].description)
    response: Response = FULL_RESPONSE.model_copy(
        update={"rounds": 30, "twin_db": 0.436, "receipt_frames": 2, "leave_loss": 0.713}
    )
    least_trust: Share = Field(default=0.3, description="A head with less trust is flagged")
    prior: Positive = Field(
        default=16.7, description="Forwarded frames that a head is credited with at first"
    )

    def evidence(self, records: Columns, memory: dict[str, Any]) -> np.ndarray:
        return np.column_stack(self.counts(records))

    def decide(self, totals: np.ndarray) -> np.ndarray:
        """Trust is the mean of Beta(forwarded + prior, missed + 1)."""
        forwarded, missed = totals.T
        trust = (forwarded + self.prior) / (forwarded + self.prior + missed + 1)
        return (trust < self.least_trust) & (missed > 0)


class Sprt(WatchdogRule):
    """The sequential probability ratio test (Wald, 1945). It starts again after each decision."""

    kind = "sprt"
    ranges = {
        "honest_loss": (0.01, 0.4),
        "attack_loss": (0.15, 0.9),
        "false_alarms": (1e-8, 0.3),
        "misses": (1e-4, 0.3),
    }

    response: Response = FULL_RESPONSE.model_copy(
        update={"rounds": 13, "twin_db": 0.398, "receipt_frames": 3, "leave_loss": 0.738}
    )
    honest_loss: Chance = Field(
        default=0.4, description="Share of frames that watchdogs miss from an honest head"
    )
    attack_loss: Chance = Field(default=0.821, description="And from an attacker")
    false_alarms: Chance = Field(
        default=0.107, description="Chance that one test flags an honest head"
    )
    misses: Chance = Field(default=0.3, description="Chance that one test clears an attacker")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.attack_loss <= self.honest_loss:
            raise ValueError("attack_loss must be above honest_loss")
        if self.false_alarms + self.misses >= 1:
            raise ValueError("false_alarms and misses must sum to less than 1")
        return self

    def evidence(self, records: Columns, memory: dict[str, Any]) -> np.ndarray:
        """The log-likelihood ratio of an attacker to an honest head."""
        forwarded, missed = self.counts(records)
        for_forwarding = math.log((1 - self.attack_loss) / (1 - self.honest_loss))
        return forwarded * for_forwarding + missed * math.log(self.attack_loss / self.honest_loss)

    def add(self, totals: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        totals = super().add(totals, evidence)
        return totals * (totals > math.log(self.misses / (1 - self.false_alarms)))

    def decide(self, totals: np.ndarray) -> np.ndarray:
        return totals >= math.log((1 - self.misses) / self.false_alarms)


RULES: dict[str, type[Defence]] = {rule.kind: rule for rule in (Reputation, Sprt)}
