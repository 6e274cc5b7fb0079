"""The channel: who can hear whom, and how often a packet is lost."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from wsnlab.sim.scenario.section import Decibels, Number, Positive, Section, Share, Whole

Dbm = Annotated[Number, Field(ge=-150, le=30)]
MeasuredLink = tuple[Whole, Whole, Share, Dbm]  # sender, receiver, delivery, RSSI

# Delivery against dB above the sensitivity. Dust Networks measured it, from -97 dBm up.
CURVE_DB = (0, 1, 3, 5, 7, 9, 11, 13, 17, 18)
CURVE_DELIVERY = (0, 0.15, 0.41, 0.69, 0.86, 0.93, 0.96, 0.97, 0.99, 1)


class Channel(Section):
    """The `[channel]` table."""

    kind: Literal["range", "rssi"] = Field(
        default="range",
        description="`range`: heard up to a distance. `rssi`: strength decides, as on real radios",
    )
    range: Positive = Field(
        default=141.5,
        description="For `range`: metres that an ADV, JOIN or SCH, or a hop between heads, crosses",
    )
    base_range: Positive | None = Field(
        default=None, description="For `range`: metres from which the base hears. Unset: any"
    )
    sensitivity_dbm: Dbm = Field(
        default=-97.0, description="For `rssi`: the strength below which nothing arrives"
    )
    transition_db: Annotated[Number, Field(ge=1, le=40)] = Field(
        default=18.0, description="For `rssi`: dB above the sensitivity at which all arrives"
    )
    rssi_1m: Dbm = Field(default=-40.0, description="dBm at one metre from a sender at 0 dBm")
    path_loss_exponent: Annotated[Number, Field(ge=1, le=8)] = Field(
        default=2.0,
        description="A signal falls by 10 times this many dB over ten times the distance",
    )
    shadowing_db: Decibels = Field(
        default=0.0, description="Standard deviation of a link's fixed fading"
    )
    node_share: Share = Field(
        default=0.4, description="Share of that variance which comes from the link's two nodes"
    )
    asymmetry_db: Decibels = Field(
        default=0.0, description="Standard deviation of the gap between a link's two directions"
    )
    loss: Share = Field(default=0.0, description="Chance that a packet is lost, however strong")
    burst: Share = Field(
        default=0.0, description="Chance that a packet meets the same luck as the one before it"
    )
    retries: Whole = Field(
        default=0, le=7, description="Above 0, packets are acknowledged, and resent up to so often"
    )
    links: tuple[MeasuredLink, ...] | None = Field(
        default=None,
        min_length=1,
        description="A table of measured links, to play in place of the model. It implies `rssi`",
    )
    number: Whole | None = Field(
        default=None, description="The radio channel to take from `links`, if it has several"
    )

    @model_validator(mode="before")
    @classmethod
    def _links_have_strengths(cls, keys: Any) -> Any:
        return keys | {"kind": "rssi"} if isinstance(keys, dict) and keys.get("links") else keys

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.kind == "rssi" and self.base_range:
            raise ValueError("under kind rssi, strength decides who is heard. Remove base_range")
        return self

    def stretch(self, gain_db: Any) -> Any:
        """The factor on squared distance that this gain amounts to: a loud node seems near."""
        return 10 ** (gain_db * (-0.2 / self.path_loss_exponent))

    def delivery(self, rssi_dbm: Any) -> Any:
        """The share of packets of this strength that arrive, under kind `rssi`."""
        return curve(rssi_dbm - self.sensitivity_dbm, self.transition_db)


def curve(above_db: Any, transition_db: float) -> Any:
    """Delivery so far above the sensitivity: the measured curve, drawn to this width."""
    return np.interp(above_db * (CURVE_DB[-1] / transition_db), CURVE_DB, CURVE_DELIVERY)
