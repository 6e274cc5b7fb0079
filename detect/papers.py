"""What each paper did with each dataset, and the figures that it published."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Setup:
    """One paper's experiment on one dataset."""

    test_share: float = 0.2
    columns: tuple[str, ...] = ()  # identifiers and leaks that it used as features
    merges_files: bool = True  # the publisher's training and test files
    drops_copies: bool = False
    normal_share: float = 1.0


SETUPS = {("gswo", "wsn-ds"): Setup(columns=("id", "time", "who_ch"), drops_copies=True)}


def setup_for(paper: str, format: str) -> Setup:
    """The paper's own, else the GSWO paper's for that dataset, else a plain random split."""
    return SETUPS.get((paper, format)) or SETUPS.get(("gswo", format)) or Setup()
