"""A scenario's radio and channel, laid out as the kernels take them.

Strength is kept as an *apparent* squared distance: how far away the sender would be if there
were no shadowing and it sent at the usual power. Comparing those needs no logarithm.
"""

from __future__ import annotations

from functools import cache
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from wsnlab.sim.radio.channel import CURVE_DB
from wsnlab.sim.radio.radios import ACK_BYTES, LEVELS

if TYPE_CHECKING:
    from wsnlab.sim.scenario.scenario import Scenario

BASE = -1  # the base station, where a node's number is expected. It is the last row of a table.
QUANTILES = 1024  # of the normal distribution, from which a link's shadowing is drawn
NOISE_FLOOR_DB = -1.0  # against the sensitivity
GOOD_LINK_DB = 18.0  # above the sensitivity
USABLE = 0.5  # the delivery from which a node sends straight to the base
HEADER_BYTES = 11  # of an IEEE 802.15.4 frame with short addresses, with its checksum
NAMED_AFTER = 9  # its bytes up to the end of the sender's address


def table(**fields: Any) -> np.dtype:
    """The type of a table's rows. A kernel reads `row.name`, and Python `rows["name"]`."""
    return np.dtype(list(fields.items()), align=True)


def zeros(rows: int, kind: np.dtype) -> np.ndarray:
    """A table of zeros. `np.zeros` takes three times as long, since it looks at every field."""
    return np.ndarray(rows, kind, bytearray(rows * kind.itemsize))


WORLD = table(
    # The round that is being played
    run_key=int,
    key=int,
    round=int,
    logged=int,  # packets in its trace so far
    adverts=int,  # senders of ADVs, once for each name that they use
    uplinks=int,  # packets sent towards the base so far
    messages=int,  # a protocol's own broadcasts so far
    moving=bool,
    # A defence
    verdicts=int,  # announced so far
    excludes=bool,
    excluded=int,  # nodes
    refuses_replays=bool,
    channels=int,
    channel=int,  # this round's
    leave_loss=float,
    header=float,  # a header's share of a set-up packet
    named_after=float,  # and the share after which its sender's name is known
    # Joules
    control_out=float,
    control_in=float,
    control_amplifier=float,  # the part of control_out that grows with a gain
    reading_in=float,  # for a head to take in a member's reading
    data_in=float,  # for a node to wake up for another's packet
    fusing=float,
    ack_out=float,
    ack_in=float,
    setup_listening=float,
    slot_listening=float,
    standby=float,
    watch_frame=float,  # for a watchdog to listen in one frame
    watch_in=float,  # and for each packet that it hears
    levels=int,
    level_db=(float, len(LEVELS)),
    level_joules=(float, len(LEVELS)),
    target_dbm=float,
    free_space=float,
    multipath=float,
    crossover=float,
    overhearing=bool,
    # Time
    control_s=float,
    data_s=float,
    ack_s=float,
    round_s=float,
    setup_s=float,
    slot_s=float,
    steady_slots=float,
    spare_slots=int,
    direct_slots=int,
    frames=int,  # 0: as many as fit
    watching=float,  # the share of them in which a watchdog listens
    most_adverts=int,
    # The channel
    by_rssi=bool,
    rssi_1m=float,
    exponent=float,
    sensitivity=float,
    steepness=float,  # of the delivery curve, against the measured one
    nearest=float,  # the apparent squared distance within which a signal grows no stronger
    range=float,  # apparent squared distances
    base_range=float,
    reception=float,
    burst=float,
    retries=int,
    shadowed=bool,
    link_stretch=(float, QUANTILES),
    direction_stretch=(float, QUANTILES),
    least_stretch=float,
    base_node=int,  # whose measured links stand for the base's
    # Nodes are listed by strip of the field, and from left to right within a strip
    left=float,
    bottom=float,
    strip_width=float,
    strip_height=float,
    strips=int,
)
LISTENER = table(
    order=float,
    x=float,
    y=float,
    shadow=float,
    node=np.int32,
    # What it hears of some broadcasts
    strongest=np.int32,  # its row among them, or -1
    apparent=float,
    signals=np.int32,
    copies=np.int32,
    banned=np.int32,  # those of the copies that it would not answer
    first_offer=np.int32,  # its rows among the ADVs from which members choose
    offers=np.int32,
    reception=float,
)
MEASURED = table(receiver=int, apparent=float, quality=float)  # delivery, over the curve's
SIGNAL = table(listener=int, apparent=float, quality=float)


class Air:
    """`nodes` has the base as its last row. This fills in where each node is listed."""

    def __init__(self, scenario: Scenario, nodes: np.ndarray) -> None:
        self.world = np.zeros(1, WORLD)  # as a table of one row, which numba takes fastest
        for part in (_energy_and_time(scenario), _channel(scenario, nodes)):
            for name, value in part.items():
                self.world[name] = value
        self.listeners = np.zeros(len(nodes) - 1, LISTENER)
        self.list_nodes(nodes[:BASE])
        self.measured = self._measured(scenario, nodes)
        self.signals = np.empty(len(nodes), SIGNAL)  # room for all who hear one sender

    def list_nodes(self, nodes: np.ndarray) -> None:
        """List the nodes by where they stand now."""
        world, x, y = self.world[0], nodes["x"], nodes["y"]
        world["left"], world["bottom"], world["strip_width"] = x.min(), y.min(), np.ptp(x) + 1
        world["strip_height"] = max(world["range"] ** 0.5 / 3, np.ptp(y) / len(x) ** 0.5)
        strip = (y - world["bottom"]) // world["strip_height"]
        world["strips"] = strip.max() + 1
        order = strip * world["strip_width"] + x - world["left"]
        listed, listeners = order.argsort(kind="stable"), self.listeners
        listeners["order"], listeners["node"] = order[listed], listed
        for name in ("x", "y", "shadow"):
            listeners[name] = nodes[name][listed]
        nodes["listener"][listed] = np.arange(len(x))

    def _measured(self, scenario: Scenario, nodes: np.ndarray) -> np.ndarray:
        channel = scenario.channel
        if not channel.links:
            return np.empty(0, MEASURED)
        sender, receiver, delivery, rssi = np.array(sorted(channel.links)).T
        measured = np.empty(len(sender), MEASURED)
        # A link that was heard at all lies on the curve, however weak it was measured.
        rssi = np.maximum(rssi, channel.sensitivity_dbm + 1)
        measured["receiver"], measured["apparent"] = (
            receiver,
            channel.stretch(rssi - channel.rssi_1m),
        )
        measured["quality"] = delivery / channel.delivery(rssi)
        nodes["first_link"] = sender.searchsorted(np.arange(len(nodes)))
        self.world["base_node"] = nodes["to_base"][:BASE].argmin()
        return measured


def _energy_and_time(scenario: Scenario) -> dict[str, Any]:
    radio, timing, metres = scenario.radio, scenario.timing, scenario.channel.range
    control_s = radio.airtime(max(radio.control_bytes, HEADER_BYTES))
    costs = radio.costs(metres, timing.setup_s * scenario.protocol.clusters, timing.slot_s)
    if scenario.channel.kind == "range":
        costs["levels"] = 1  # a lower level would cost less and be heard as well
    return costs | {
        "control_out": radio.sending(radio.control_bytes, metres),
        "header": radio.airtime(HEADER_BYTES) / control_s,
        "named_after": radio.airtime(NAMED_AFTER) / control_s,
        "data_in": radio.receiving(radio.data_bytes),
        "ack_out": radio.sending(ACK_BYTES, metres),
        "ack_in": radio.receiving(ACK_BYTES),
        "standby": radio.standby * timing.round_s,
        "control_s": radio.airtime(radio.control_bytes),
        "data_s": radio.airtime(radio.data_bytes),
        "ack_s": radio.airtime(ACK_BYTES),
        **timing.model_dump(
            include={"round_s", "setup_s", "slot_s", "spare_slots", "direct_slots"}
        ),
        "steady_slots": timing.steady_slots,
        "frames": timing.frames or 0,
        "watching": scenario.observer.listening
        * ("forwarding" in scenario.collection.measurements),
        "most_adverts": timing.most_adverts or 2**31 - 1,
    }


def _channel(scenario: Scenario, nodes: np.ndarray) -> dict[str, Any]:
    channel, rssi_1m = scenario.channel, scenario.channel.rssi_1m + scenario.radio.gain_db
    by_rssi = channel.kind == "rssi"
    reach = channel.stretch(channel.sensitivity_dbm - rssi_1m) if by_rssi else channel.range**2
    link = channel.stretch(
        normal_quantiles() * channel.shadowing_db * (1 - channel.node_share) ** 0.5
    )
    direction = channel.stretch(normal_quantiles() * channel.asymmetry_db / 2)
    return {
        "by_rssi": by_rssi,
        "rssi_1m": rssi_1m,
        "exponent": channel.path_loss_exponent,
        "sensitivity": channel.sensitivity_dbm,
        "steepness": CURVE_DB[-1] / channel.transition_db,
        "nearest": channel.stretch(-channel.rssi_1m) if by_rssi else 1,
        "range": reach,
        "base_range": reach if by_rssi else (channel.base_range or np.inf) ** 2,
        "reception": 1 - channel.loss,
        "burst": channel.burst,
        "retries": channel.retries,
        "shadowed": link[0] != 1 or direction[0] != 1,
        "link_stretch": link,
        "direction_stretch": direction,
        "least_stretch": link.min() * direction.min() * nodes["shadow"].min(),
    }


@cache
def normal_quantiles() -> np.ndarray:
    return np.array([NormalDist().inv_cdf((k + 0.5) / QUANTILES) for k in range(QUANTILES)])
