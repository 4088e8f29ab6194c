# SPDX-License-Identifier: BSD-3-Clause
"""The rows of results.csv, and the ratios that follow from them."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .plan import Case

# The columns of partix-bench, after group, label, stack and failure.
Row = dict[str, str]


def write(rows: list[Row], path: Path) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def case_of(row: Row) -> Case:
    return Case(int(row["partitions"]), int(row["partition_bytes"]))


def select(rows: Iterable[Row], **wanted: str) -> list[Row]:
    """The measured rows that have these values."""
    return [
        row
        for row in rows
        if not row["failure"] and all(row[column] == value for column, value in wanted.items())
    ]


@dataclass
class Comparison:
    """One case of one pattern. Each ratio is a stack's time over partix's in the same process."""

    group: str
    pattern: str
    case: Case
    partix: dict[str, Row] = field(default_factory=dict)
    library: dict[str, float] = field(default_factory=dict)
    persistent: dict[str, float] = field(default_factory=dict)

    @property
    def best_stack(self) -> str:
        return min(self.library, key=lambda stack: self.library[stack])

    @property
    def best(self) -> float:
        return self.library[self.best_stack]


def comparisons(rows: list[Row], group: str) -> list[Comparison]:
    """Leaves out a case that no peer finished."""
    members: defaultdict[tuple[str, Case], list[Row]] = defaultdict(list)
    for row in select(rows, group=group):
        members[row["pattern"], case_of(row)].append(row)

    def ratios(found: list[Row], method: str) -> dict[str, float]:
        return {row["stack"]: float(row["ratio"]) for row in select(found, method=method)}

    return [
        Comparison(
            group,
            pattern,
            case,
            {row["stack"]: row for row in select(found, method="partix")},
            ratios(found, "library"),
            ratios(found, "persistent"),
        )
        for (pattern, case), found in members.items()
        if ratios(found, "library")
    ]
