"""Fits the `rssi` channel to the links that were measured at a site."""

from pathlib import Path
from typing import Any

import numpy as np

from wsnlab.sim.radio.channel import Channel, curve
from wsnlab.sim.scenario.loading import load_scenario
from wsnlab.sim.scenario.section import ScenarioError

# A radio reports no RSSI below its floor, and misses weak links. So this share of the links that
# were heard, or all those at the floor, count only as "this weak or weaker", like the unheard.
CENSORED_SHARE = 0.1
FEWEST_LINKS = 20  # that an estimate may rest on
BEYOND_SHARE = 0.1  # of the pairs must be too far apart, for a site to show where its links end
STEPS = 64  # strengths that stand for a censored link's unknown one


def fit_channel(
    positions: str | Path, links: str | Path, number: int | None = None
) -> dict[str, Any]:
    """The keys of a `[channel]` table that behaves like the measured links.

    Parameters
    ----------
    positions, links
        The files, as `network.positions` and `channel.links` take them. A pair of nodes
        without a row counts as not heard. A node without any link is taken to have been off.
    number
        The radio channel, if `links` has several.

    Returns
    -------
    The keys. Those of which the site says nothing are left out: the sensitivity and the
    transition if nearly every link works, and the asymmetry if few were heard both ways.

    Examples
    --------
    >>> keys = fit_channel("nodes.csv", "links.csv", 26)  # doctest: +SKIP
    >>> scenario = load_scenario({"base": "motes", "channel": keys})  # doctest: +SKIP
    """
    metres, delivery, rssi = _matrices(positions, links, number)
    pairs = metres > 0  # the law has no value for a node that stands above another
    heard = rssi[pairs & (delivery > 0)]
    floor = np.quantile(heard, CENSORED_SHARE) if len(heard) else 0.0
    exact = pairs & (rssi > floor)
    if exact.sum() < FEWEST_LINKS or np.ptp(np.log10(metres[exact])) < 0.1:
        raise ScenarioError(
            f"{links} has too few links to fit. It takes {FEWEST_LINKS} that are stronger than "
            "the weakest, over different distances."
        )
    decades = np.log10(metres, out=np.zeros_like(metres), where=pairs)
    known = np.where(exact, rssi, floor)
    rssi_1m, exponent, spread = _path_loss(decades[pairs], known[pairs], exact[pairs])
    if not 1 <= exponent <= 8:
        raise ScenarioError(
            f"{links} gives a path loss exponent of {exponent:.2f}, outside 1 to 8. Check that "
            "the positions are in metres, and that both files give a node the same id."
        )
    mean = rssi_1m - 10 * exponent * decades
    keys = {
        "rssi_1m": rssi_1m,
        "path_loss_exponent": exponent,
        "shadowing_db": spread,
        "node_share": _node_share((known - mean) / spread, exact, pairs),
    }
    if (both := exact & exact.T).sum() >= FEWEST_LINKS:
        keys["asymmetry_db"] = (rssi - rssi.T)[both].std()
    strongest = pairs & (rssi >= np.quantile(heard, 0.9))  # what they lose is not for weakness
    keys["loss"] = loss = 1 - delivery[strongest].mean()
    weak = pairs & ~exact
    if (delivery[weak] < (1 - loss) / 2).sum() >= FEWEST_LINKS:
        possible = _below(floor, mean[weak], spread)
        delivery = delivery / (1 - loss)
        sensitivity, transition = _curve(rssi[exact], delivery[exact], possible, delivery[weak])
        if (mean[pairs] < sensitivity).mean() > BEYOND_SHARE:
            keys["shadowing_db"], sensitivity = _edge(
                mean[pairs], delivery[pairs], spread, sensitivity, transition
            )
        keys |= {"sensitivity_dbm": sensitivity, "transition_db": transition}
    else:  # the default curve stays, so all loss beyond it is taken as even
        expected = Channel().delivery(rssi[exact]).mean()
        keys["loss"] = max(1 - delivery[exact].mean() / expected, 0) if expected else loss
    return {"kind": "rssi"} | {name: round(float(value), 3) for name, value in keys.items()}


def _matrices(positions: str | Path, links: str | Path, number: int | None) -> list[np.ndarray]:
    """Metres, delivery and RSSI, with a row for each sender and a column for each receiver."""
    site = load_scenario(
        {
            "network": {"positions": str(positions), "base_station": [0, 0]},
            "channel": {"links": str(links), "number": number},
        }
    )
    rows = np.array(site.channel.links)
    nodes, ends = np.unique(rows[:, :2].astype(int), return_inverse=True)
    place = (np.array(site.network.positions) @ [1, 1j])[nodes]
    metres = np.abs(place[:, None] - place)
    delivery, rssi = np.zeros_like(metres), np.full_like(metres, np.nan)
    sender, receiver = ends.reshape(-1, 2).T
    delivery[sender, receiver], rssi[sender, receiver] = rows[:, 2], rows[:, 3]
    return [metres, delivery, rssi]


def _path_loss(decades: np.ndarray, rssi: np.ndarray, exact: np.ndarray) -> tuple[float, ...]:
    """RSSI at 1 m, exponent and shadowing, by censored maximum likelihood (Tobin, 1958)."""
    from scipy.optimize import minimize
    from scipy.special import log_ndtr

    def cost(guess: np.ndarray) -> float:
        z = (rssi - guess[0] + 10 * guess[1] * decades) / guess[2]
        return ((z[exact] ** 2 / 2 + np.log(guess[2])).sum() - log_ndtr(z[~exact]).sum()) / len(z)

    slope, level = np.polyfit(decades[exact], rssi[exact], 1)
    bounds = [(-150, 30), (None, None), (0.01, 60)]
    return tuple(minimize(cost, [level, -slope / 10, 5], bounds=bounds, tol=1e-12).x)


def _node_share(z: np.ndarray, exact: np.ndarray, pairs: np.ndarray) -> float:
    """Two links of one node correlate by half of this share.

    A censored link enters by its expected residual. That follows a change in the node's gain
    only in part, which `response` allows for.
    """
    from scipy.stats import norm

    mills = np.exp(norm.logpdf(z) - norm.logcdf(z))
    residual = np.where(exact, z, -mills) * pairs
    response = np.where(exact, 1, mills * (mills + z)) * pairs

    def products(values: np.ndarray) -> float:
        return sum((values.sum(axis) ** 2).sum() - (values**2).sum() for axis in (0, 1))

    return np.clip(2 * products(residual) / products(response), 0, 1)


def _below(floor: float, mean: np.ndarray, spread: float) -> np.ndarray:
    """For each link, equally likely strengths, given that it is no stronger than the floor."""
    from scipy.special import log_ndtr, ndtri_exp

    steps = np.log((np.arange(STEPS) + 0.5) / STEPS)
    return mean[:, None] + spread * ndtri_exp(log_ndtr((floor - mean) / spread)[:, None] + steps)


def _curve(
    rssi: np.ndarray, delivery: np.ndarray, possible: np.ndarray, weak_delivery: np.ndarray
) -> tuple[float, float]:
    """The sensitivity and the transition.

    For any transition, one sensitivity gives the censored links their mean delivery. Of those
    curves, take the one nearest to the links whose strength is known.
    """
    from scipy.optimize import brentq

    counts, edges = np.histogram(np.maximum(possible, -150), 2000)
    strengths = (edges[1:] + edges[:-1]) / 2

    def excess(sensitivity: float, transition: float) -> float:
        mean = np.average(curve(strengths - sensitivity, transition), weights=counts)
        return mean - min(weak_delivery.mean(), 0.999)

    curves = [(brentq(excess, -200, 30, args=(width,)), width) for width in range(40, 0, -1)]
    return min(curves, key=lambda one: ((curve(rssi - one[0], one[1]) - delivery) ** 2).sum())


def _edge(
    mean: np.ndarray, delivery: np.ndarray, spread: float, sensitivity: float, transition: float
) -> tuple[float, float]:
    """The shadowing and the sensitivity again, by least squares on delivery against distance.

    In a building, near links vary more than far ones. The model has one figure for both, and it
    is at the far ones that shadowing decides what arrives.
    """
    from scipy.optimize import least_squares
    from scipy.special import ndtri

    levels, group, counts = np.unique(mean.round(1), return_inverse=True, return_counts=True)
    measured = np.bincount(group, delivery) / counts
    quantiles = ndtri((np.arange(STEPS) + 0.5) / STEPS)

    def gaps(guess: np.ndarray) -> np.ndarray:
        expected = curve(levels[:, None] + guess[0] * quantiles - guess[1], transition).mean(axis=1)
        return (expected - measured) * counts**0.5

    return tuple(least_squares(gaps, [spread, sensitivity], bounds=([0, -200], [60, 30])).x)
