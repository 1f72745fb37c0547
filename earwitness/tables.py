"""Figures as tables that read well in a terminal and in Markdown."""

from collections.abc import Mapping, Sequence
from typing import Any

from earwitness.terminal import plain

Figures = Mapping[str, Any]
Table = list[list[str]]  # the first row is the heading

HEADINGS = {
    "real": "Real",
    "fake": "Fake",
    "eer": "EER %",
    "auc": "AUC",
    "cllr": "Cllr",
    "min_cllr": "minCllr",
    "min_dcf": "minDCF",
    "act_dcf": "actDCF",
    "min_tdcf": "min t-DCF (2021)",
    "min_tdcf_2019": "min t-DCF (2019)",
    **{
        f"{label}_{verdict}": f"{label.title()} called {verdict} %"
        for label in ("real", "fake")
        for verdict in ("human", "uncertain", "ai", "no_speech")
    },
}
BRIEF = ("real", "fake", "eer", "cllr", "min_cllr", "real_ai", "real_human", "fake_ai", "fake_human")


def cell(figures: Figures, name: str) -> str:
    """A figure, and its interval if it has one."""
    if (value := figures.get(name)) is None:
        return "–"
    if isinstance(value, int):
        return str(value)
    numbers = (value, *figures.get("intervals", {}).get(name, ()))
    first, *interval = (f"{100 * x:.1f}" if HEADINGS[name].endswith("%") else f"{x:.3f}" for x in numbers)
    return f"{first} ({'–'.join(interval)})" if interval else first


def by_figure(figures: Figures) -> Table:
    return [
        ["Figure", "Value (95% interval)"],
        *([text, cell(figures, name)] for name, text in HEADINGS.items() if name in figures),
    ]


def by_group(title: str, groups: Mapping[str, Figures], names: Sequence[str] = BRIEF) -> Table:
    rows = ([group or "(empty)", *(cell(figures, name) for name in names)] for group, figures in groups.items())
    return [[title, *(HEADINGS[name] for name in names)], *rows]


def as_text(table: Table) -> str:
    table = [[plain(text).replace("|", "\\|") for text in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    rows = [table[0], ["-" * width for width in widths], *table[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
