"""Paired tests, as a table of a report."""

from dataclasses import asdict

import pandas as pd

from wsnlab.report.page import Table
from wsnlab.study.statistics import Ranking


def paired_table(ranking: Ranking, file: str, units: str, decimals: int = 4) -> Table:
    """`units` says what was paired, such as "Cells"."""
    figures = pd.DataFrame(map(asdict, ranking.comparisons)).assign(friedman_p=ranking.friedman_p)
    return Table(
        [
            (
                f"{each.first} against {each.second}",
                f"{each.difference:+.{decimals}f}",
                f"{each.wins} : {each.losses}",
                f"{each.p:.2g}",
                f"{each.holm_p:.2g}",
                "yes" if each.differ else "no",
            )
            for each in ranking.comparisons
        ],
        ("Pair", "Mean difference", f"{units} won : lost", "Wilcoxon p", "Holm p", "Differ at 5%"),
        file=(file, figures),
    )
