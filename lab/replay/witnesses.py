"""Who the witnesses of a round were, and what they told the base station."""

import numpy as np

from wsnlab.sim import Round
from wsnlab.sim.observer.reports import ADVERTS, HEADS_REPORT, Reports
from wsnlab.sim.records.blocks import Columns

OF_HEAD = ("schedules", "listened", "forwarded", "relayed")
OF_MEMBER = ("name", "rssi", "slot", "readings")


def witnesses(round: Round, reports: Reports) -> Columns:
    """A row for each head and watchdog, with what it said of the head: NaN if nothing arrived."""
    names, heads = _appointed(round, reports)
    arrived = reports.testimonies[: reports.desk["testimonies"].item()]
    adverts = reports.adverts[: reports.desk["adverts"].item()]
    teller = np.repeat(np.arange(len(arrived)), arrived["last_advert"] - arrived["first_advert"])
    copies = adverts["copies"] * (adverts["name"] == arrived["head"][teller])
    said = {name: arrived[name] for name in OF_HEAD}
    said["adverts"] = np.bincount(teller, copies, len(arrived))
    if not reports.desk["collected"][0, ADVERTS]:
        said["adverts"] = np.full(len(arrived), np.nan)

    report = np.full(len(round.network.names.owner), -1)
    report[arrived["name"]] = np.arange(len(arrived))
    table = {name: np.append(column, np.nan)[report[names]] for name, column in said.items()}
    return table | {"name": names, "head": heads, "arrived": report[names] >= 0}


def sightings(reports: Reports) -> Columns:
    """A row for each JOIN that is listed in a report that arrived."""
    arrived = reports.testimonies[: reports.desk["testimonies"].item()]
    listed = reports.sightings[: reports.desk["sightings"].item()]
    witness = np.repeat(arrived["name"], arrived["last_sighting"] - arrived["first_sighting"])
    return {name: listed[name] for name in OF_MEMBER} | {"witness": witness}


def _appointed(round: Round, reports: Reports) -> tuple[np.ndarray, np.ndarray]:
    """The witnesses' names, and the head of each one's cluster. Heads come first."""
    reporting = np.flatnonzero(round.is_head & reports.desk["collected"][0, HEADS_REPORT])
    names, heads = [reporting], [reporting]
    rows = round.tables.clusters["watchdog"]
    while len(rows := rows[rows > 0]):  # each cluster's watchdogs are chained, by row plus 1
        links = round.tables.links[rows - 1]
        names.append(links["identity"])
        heads.append(links["head"])
        rows = links["watchdog"]
    return np.concatenate(names), np.concatenate(heads)
