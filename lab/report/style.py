"""How figures and numbers look."""

from collections.abc import Mapping
from typing import Any

from cycler import cycler

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#222222", "#AA4499"),
)
GREY = "#8A929B"
DASHES = ("-", "--", "-.", ":")

STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES * 3),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E6E9EC",
    "font.size": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a class called $x$ is a name
}


def fraction(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.4f}"


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2%}"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def listing(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def input_facts(checksums: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, f"SHA-256 {digest}") for name, digest in checksums.items()]


def short(name: object) -> str:
    """A user's name for something, cut to fit a figure."""
    text = str(name)
    return text if len(text) <= 28 else text[:27] + "…"
