"""One run's observer: watchdogs are chosen, nodes report, and the base station combines."""

import numpy as np

from wsnlab.sim.observer import reports
from wsnlab.sim.observer.base_station import NOTES, VOTES, blank_row, combine
from wsnlab.sim.observer.columns import ADDED_BYTES, MEASUREMENTS, OWN_BYTES
from wsnlab.sim.observer.reports import Reports
from wsnlab.sim.observer.watchdogs import ROLL, appoint
from wsnlab.sim.observer.witnesses import ACCOUNT, EAR, RULES, Witnesses, testify
from wsnlab.sim.radio.air import normal_quantiles, zeros
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import LINK, Log

BLANK = blank_row()


class Observation:
    """After each round, `reports` has what arrived, and `known` a row for each name.

    `spent` has the joules that the round's measurements cost. All three are written over.
    """

    def __init__(self, network: Network) -> None:
        observer, radio, world = network.scenario.observer, network.scenario.radio, network.world
        collection = network.scenario.collection
        self._names, self._desk, rules = network.names, zeros(1, reports.DESK), zeros(1, RULES)
        self._desk["collected"] = collected = np.isin(MEASUREMENTS, collection.measurements)
        for name in ("rssi_1m", "exponent", "control_s", "data_s"):
            self._desk[name] = world[name]
        self._watchdogs = observer.watchdogs * collected[reports.WATCHDOGS_REPORT].item()
        rules["watchdogs"], rules["normal"] = self._watchdogs, normal_quantiles()
        rules["rssi_noise_db"], rules["energy_error"] = (
            observer.rssi_noise_db,
            observer.energy_error,
        )
        rules["data_bytes"] = radio.data_bytes
        rules["preamble_bytes"] = radio.airtime(0) / (radio.airtime(1) - radio.airtime(0))
        rules["own_bytes"] = collected * [OWN_BYTES.get(name, 0) for name in MEASUREMENTS]
        rules["own_bytes"][0, reports.NODES_ADDED] = ADDED_BYTES * len(
            collection.reported_by("node")
        )
        rules["added_bytes"] = ADDED_BYTES * len(collection.reported_by("witnesses"))
        sizes, self.spent = np.zeros((2, len(MEASUREMENTS)))
        ears, accounts, rolls = (zeros(network.size, kind) for kind in (EAR, ACCOUNT, ROLL))
        self._witnesses = Witnesses(
            rules, ears, accounts, rolls, np.empty(0, int), zeros(1, LINK), sizes, self.spent
        )
        self.known = zeros(0, reports.KNOWN)

    def appoint(self, round: Round) -> None:
        """Before the steady phase, choose the watchdogs."""
        if len(self.known) < len(self._names.owner):
            self._make_room(len(self._names.owner))
        appoint(round.tables, self._watchdogs, self._witnesses.rolls, self._witnesses.rows)

    def gather(self, round: Round, adverts: np.ndarray, retries: int | None, log: Log) -> int:
        """After it, send the reports and read them. Returns how many nodes are left alive."""
        alive = testify(round.tables, self._witnesses, self.reports, adverts, retries, log)
        combine(self.reports, BLANK, self.known, *self._room)
        return alive

    def _make_room(self, names: int) -> None:
        before, self.known = self.known, zeros(names, reports.KNOWN)
        self.known["heard_of"][: len(before)] = before["heard_of"]
        self._witnesses = self._witnesses._replace(rows=np.empty(names, int))
        self._room = np.empty(names + 1, NOTES), np.empty(names + 1, int), np.empty(4, VOTES)
        self.reports = Reports(
            self._desk,
            np.empty(names + 1, reports.ARRIVAL),
            np.empty(names + 1, reports.OWN),
            np.empty(names + 1, reports.TESTIMONY),
            np.empty(names * (self._watchdogs + 1) + 1, reports.SIGHTING),
            np.empty(names * reports.MOST_ADVERTS + 1, reports.HEARD_ADVERT),
        )
