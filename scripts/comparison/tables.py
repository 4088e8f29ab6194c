# SPDX-License-Identifier: BSD-3-Clause
"""The Markdown tables."""

from collections.abc import Sequence
from statistics import median

from .results import Comparison, Row, case_of, comparisons
from .stacks import PEERS
from .targets import FLOORS, losses, targets

PREFACE = """A ratio is the peer's time over partix's, measured in turns in one process.
Means are geometric, over ping-pong and exchange.
"""
VERDICTS = {True: "met", False: "**missed**", None: ""}


def table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "/") for cell in row) + " |" for row in rows]
    head = ["| " + " | ".join(headings) + " |", "|---" * len(headings) + "|"]
    return "\n".join([f"## {title}", "", *(head + lines if lines else ["None."]), ""])


def describe_loss(item: Comparison) -> list[str]:
    partix = item.partix[item.best_stack]
    return [
        f"{item.best:.2f}x",
        item.group,
        item.pattern,
        str(item.case),
        partix["route"],
        f"{float(partix['median_us']):.2f}",
        PEERS[item.best_stack].title,
    ]


def describe_failure(row: Row) -> list[str]:
    case = str(case_of(row)) if row["group"] != "halo" else ""
    stack = PEERS[row["stack"]].title
    return [row["group"], row["pattern"], case, stack, row["method"], row["failure"]]


def summary(rows: list[Row]) -> str:
    lost = [item for group in FLOORS for item in losses(comparisons(rows, group))]
    sections = [
        PREFACE,
        table(
            "Targets",
            ["Measure", "Target", "Figure", "Result"],
            [[name, goal, figure, VERDICTS[met]] for name, goal, figure, met in targets(rows)],
        ),
        table(
            "Losses",
            ["Ratio", "Group", "Pattern", "Case", "Route", "partix, us", "Best peer"],
            [describe_loss(item) for item in sorted(lost, key=lambda item: item.best)],
        ),
        table(
            "Cases that did not finish",
            ["Group", "Pattern", "Case", "Stack", "Method", "Cause"],
            [describe_failure(row) for row in rows if row["failure"]],
        ),
    ]
    return "\n".join(sections)


def describe_case(item: Comparison, stacks: list[str]) -> list[str]:
    return [
        str(item.case),
        item.partix[item.best_stack]["route"],
        f"{median(float(row['median_us']) for row in item.partix.values()):.2f}",
        *(f"{item.library[stack]:.2f}" if stack in item.library else "failed" for stack in stacks),
        f"**{item.best:.2f}**",
        f"{min(item.persistent.values()):.2f}" if item.persistent else "failed",
    ]


def every_case(rows: list[Row]) -> str:
    sections = []
    for group in FLOORS:
        found = comparisons(rows, group)
        stacks = [stack for stack in PEERS if any(stack in item.partix for item in found)]
        titles = [PEERS[stack].title for stack in stacks]
        headings = ["Case", "Route", "partix, us", *titles, "Best peer", "Best persistent send"]
        for pattern in dict.fromkeys(item.pattern for item in found):
            lines = [describe_case(item, stacks) for item in found if item.pattern == pattern]
            sections.append(table(f"{group}, {pattern}", headings, lines))
    return "\n".join(sections)
