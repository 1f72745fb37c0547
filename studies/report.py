"""Writes a study's tables and plots into its folder."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earwitness import tables
from earwitness.tables import Table

TABLES = "tables.md"

Sections = Iterable[tuple[str, Table]]


def panels(count: int, height: float = 3.4) -> tuple[Figure, list[Axes]]:
    """Side by side, with one vertical scale."""
    figure = Figure((max(7, 3.1 * count), height), layout="constrained")
    row = list(figure.subplots(1, count, sharey=True, squeeze=False)[0])
    for axes in row:
        axes.grid(alpha=0.3)
        axes.set_axisbelow(True)
    return figure, row


def save_plot(figure: Figure, path: Path, columns: int = 4) -> None:
    """With the first panel's legend under all of them."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    figure.savefig(path, dpi=80)


def write_tables(sections: Sections, folder: Path) -> str:
    text = "\n".join(f"## {title}\n\n{tables.as_text(table)}\n" for title, table in sections)
    (folder / TABLES).write_text(text, "utf-8")
    return text
