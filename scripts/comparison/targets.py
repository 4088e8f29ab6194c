# SPDX-License-Identifier: BSD-3-Clause
"""Each speed target, beside the figure that was measured for it."""

from collections.abc import Iterator
from statistics import geometric_mean, median
from typing import NamedTuple

from .plan import CLASSIC, ROUND_PATTERNS, Case
from .results import Comparison, Row, case_of, comparisons, select
from .stacks import PEERS

NOT_SLOWER = 0.95
# The lowest ratio against the best peer that a single case may have.
FLOORS = {"malloc": NOT_SLOWER, "alloc-mem": NOT_SLOWER, "rewrite": NOT_SLOWER, "tcp": 1 / 1.1}
FLAT = 1.25
IDLE_US_PER_SECOND = 10000


class Target(NamedTuple):
    name: str
    goal: str
    figure: str
    met: bool | None  # None where the figure has no target


def at_least(name: str, goal: float, ratio: float, note: str = "") -> Target:
    return Target(name, f"at least {goal:.3g}x", f"{ratio:.2f}x{note}", ratio >= goal)


def at_most(name: str, goal: float, ratio: float, note: str = "") -> Target:
    return Target(name, f"at most {goal:.3g}x", f"{ratio:.2f}x{note}", ratio <= goal)


def mean(name: str, goal: float | None, ratios: list[float]) -> Iterator[Target]:
    if not ratios:
        return
    ratio, note = geometric_mean(ratios), f" ({len(ratios)} cases)"
    if goal is None:
        yield Target(name, "none", f"{ratio:.2f}x{note}", None)
    else:
        yield at_least(name, goal, ratio, note)


def losses(found: list[Comparison]) -> list[Comparison]:
    return [item for item in found if item.best < FLOORS[item.group]]


def worst(name: str, found: list[Comparison]) -> Iterator[Target]:
    if found:
        item = min(found, key=lambda item: item.best)
        note = f" ({item.pattern}, {item.case}; {len(losses(found))} of {len(found)} fall short)"
        yield at_least(name, FLOORS[item.group], item.best, note)


def peer_targets(rows: list[Row], group: str, title: str, goal: float | None) -> Iterator[Target]:
    found = comparisons(rows, group)
    rounds = [item for item in found if item.pattern in ROUND_PATTERNS]
    if group == "malloc":
        for stack, peer in PEERS.items():
            ratios = [item.library[stack] for item in rounds if stack in item.library]
            yield from mean(f"{title}: mean against {peer.title}", 2, ratios)
    name = f"{title}: mean against the best peer of each case"
    yield from mean(name, goal, [item.best for item in rounds])
    if group == "malloc":
        yield from mean(f"{name}, long-term goal", 2, [item.best for item in rounds])
    yield from worst(f"{title}: worst case against its best peer", found)
    ratios = [min(item.persistent.values()) for item in rounds if item.persistent]
    yield from mean(f"{title}: mean against the best persistent send", None, ratios)


def classic_targets(rows: list[Row]) -> Iterator[Target]:
    found = select(rows, group="malloc", pattern="pingpong", stack="mpich4", method="library")
    ratios = [float(row["ratio"]) for row in found if case_of(row) in CLASSIC]
    if len(ratios) == len(CLASSIC):
        name = "Six ping-pong cases against MPICH 4.0.2"
        yield from mean(f"{name}: mean", 3, ratios)
        yield at_least(f"{name}: worst", NOT_SLOWER, min(ratios))


def nanoseconds_per_partition(rows: list[Row]) -> dict[Case, float]:
    found = select(rows, group="scaling", label="partitions")
    return {
        case: median(float(row["median_us"]) for row in found if case_of(row) == case)
        * (1000 / case.partitions)
        for case in sorted({case_of(row) for row in found})
    }


def scaling_targets(rows: list[Row]) -> Iterator[Target]:
    times = list(nanoseconds_per_partition(rows).values())
    if times:
        name = "Time per partition, 1,000 to 1,000,000 partitions: highest over first"
        note = f" ({', '.join(f'{time:.1f}' for time in times)} ns)"
        yield at_most(name, FLAT, max(times) / times[0], note)
    for row in select(rows, group="scaling", method="partix-crowded"):
        name = f"Time of a {case_of(row)} round with 10,000 idle requests, over that with none"
        yield at_most(name, 1 / NOT_SLOWER, float(row["ratio"]))


def halo_targets(rows: list[Row]) -> Iterator[Target]:
    for row in select(rows, group="halo", method="isend"):
        name = f"Halo, 4 ranks on 2 cores, against MPI_Isend on {PEERS[row['stack']].title}"
        yield at_least(name, NOT_SLOWER, float(row["ratio"]))


def describe_latency(row: Row) -> str:
    return f"{float(row['median_us']):.2f} us (p99 {float(row['p99_us']):.2f})"


def engine_targets(rows: list[Row]) -> Iterator[Target]:
    for host in select(rows, group="engine", method="partix-host"):
        label = host["label"]
        flags = select(rows, group="engine", label=label, pattern="first", method="partix")[0]
        figure = f"flags {describe_latency(flags)}, host {describe_latency(host)}"
        if label.startswith("lone"):
            early = min(float(row["early_percent"]) for row in (flags, host))
            name = f"One 64 KiB partition of 16, {label.split(', ')[1]}"
            figure += f"; {early:.0f}% early on {flags['route']}"
            yield Target(name, "arrives while the sender computes", figure, early > 50)
        elif label.endswith("spinning"):
            added = float(flags["median_us"]) - float(host["median_us"])
            yield Target(f"Flag path {label}", "within 1 us of host", figure, added <= 1)
        else:
            yield Target(f"Flag path {label}", "none", figure, None)
    for row in select(rows, group="engine", pattern="idle"):
        used = float(row["median_us"])
        name = f"CPU with no active round, {row['label']}"
        yield Target(name, "under 1% of a core", f"{used / 1e4:.3f}%", used < IDLE_US_PER_SECOND)


def targets(rows: list[Row]) -> list[Target]:
    """Only those that the rows have figures for."""
    return [
        *peer_targets(rows, "malloc", "malloc", 1.5),
        *classic_targets(rows),
        *peer_targets(rows, "alloc-mem", "MPI_Alloc_mem", 3),
        *peer_targets(rows, "rewrite", "Rewritten", None),
        *peer_targets(rows, "tcp", "TCP", 1),
        *scaling_targets(rows),
        *halo_targets(rows),
        *engine_targets(rows),
    ]
