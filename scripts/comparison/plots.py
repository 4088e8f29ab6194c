# SPDX-License-Identifier: BSD-3-Clause
"""Draws each group's ratios, case by case."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from .results import Comparison, Row, comparisons
from .stacks import PEERS

STYLES = {
    "mpich4": ("o", "#0072b2"),
    "mpich5": ("s", "#009e73"),
    "ompi-ob1": ("^", "#e69f00"),
    "ompi-ucx": ("v", "#d55e00"),
}
# File name: group, patterns, title.
PLOTS = {
    "malloc": ("malloc", ("pingpong", "exchange"), "malloc buffers"),
    "early": ("malloc", ("tail", "first"), "malloc buffers, while the sender computes"),
    "alloc-mem": ("alloc-mem", ("pingpong", "exchange"), "MPI_Alloc_mem buffers"),
    "rewrite": ("rewrite", ("pingpong", "exchange"), "Every cache line rewritten"),
    "tcp": ("tcp", ("pingpong", "exchange"), "Over TCP"),
}


def draw_panel(axes: Axes, found: list[Comparison], labels: list[str]) -> None:
    for stack, (marker, colour) in STYLES.items():
        shown = [item for item in found if stack in item.library]
        if shown:
            ratios = [item.library[stack] for item in shown]
            places = [labels.index(str(item.case)) for item in shown]
            axes.plot(ratios, places, marker, color=colour, markersize=5, label=PEERS[stack].title)
    shown = [item for item in found if item.persistent]
    ratios = [min(item.persistent.values()) for item in shown]
    places = [labels.index(str(item.case)) for item in shown]
    axes.plot(ratios, places, "|", color="black", markersize=9, label="best persistent send")

    axes.set_xscale("log", base=2)
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, 0.5), max(high, 4))
    axes.axvspan(axes.get_xlim()[0], 1, color="#f6dcdc", zorder=0)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}x"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(color="#dddddd", linewidth=0.6)
    axes.set_title(found[0].pattern)
    axes.set_xlabel("peer's time / partix's (shaded: partix is slower)")


def draw(found: list[Comparison], title: str, path: Path) -> None:
    patterns = list(dict.fromkeys(item.pattern for item in found))
    cases = sorted({item.case for item in found}, key=lambda case: (case.total, case))
    figure = Figure(figsize=(9, 1.6 + 0.2 * len(cases)), layout="constrained")
    panels = figure.subplots(1, len(patterns), sharey=True, squeeze=False)[0]
    for axes, pattern in zip(panels, patterns):
        draw_panel(axes, [item for item in found if item.pattern == pattern], list(map(str, cases)))
    panels[0].set_ylabel("partitions x size")
    figure.suptitle(title)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def draw_all(rows: list[Row], directory: Path, extension: str) -> None:
    matplotlib.rcParams["font.size"] = 9
    matplotlib.rcParams["svg.fonttype"] = "none"
    matplotlib.rcParams["svg.hashsalt"] = "partix"
    for name, (group, patterns, title) in PLOTS.items():
        found = [item for item in comparisons(rows, group) if item.pattern in patterns]
        if found:
            draw(found, title, directory / f"{name}.{extension}")
