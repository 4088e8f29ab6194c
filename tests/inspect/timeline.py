# SPDX-License-Identifier: BSD-3-Clause
"""Reads a trace, and checks what must hold for every whole one."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

ARROWS_MOST = 16

Event = dict[str, Any]


class Side(NamedTuple):
    sender: int
    receiver: int
    tag: int
    sends: bool


class Step(NamedTuple):
    side: Side
    round: int
    name: str
    partition: int


@dataclass
class Timeline:
    processes: dict[int, str] = field(default_factory=dict)
    summaries: dict[int, Event] = field(default_factory=dict)
    rounds: dict[tuple[Side, int], Event] = field(default_factory=dict)
    steps: dict[Step, float] = field(default_factory=dict)
    arrows: set[tuple[Step | None, Step | None]] = field(default_factory=set)


def parse_side(rank: int, name: str) -> Side:
    found = re.fullmatch(r"(send to|receive from) rank (\d+), tag (\d+)", name)
    assert found, name
    peer, tag = int(found[2]), int(found[3])
    return Side(rank, peer, tag, True) if found[1] == "send to" else Side(peer, rank, tag, False)


def read(path: Path) -> Timeline:
    timeline = Timeline()
    sides: dict[int, Side] = {}
    anchors: dict[tuple[int, float], Step] = {}
    ends: dict[str, dict[str, Step]] = defaultdict(dict)
    for event in json.loads(path.read_bytes())["traceEvents"]:
        rank, name, args = event["pid"] - 1, event["name"], event.get("args", {})
        if name == "process_name":
            timeline.processes[rank] = args["name"]
        elif name == "summary":
            timeline.summaries[rank] = args
        elif name == "thread_name":
            assert event["tid"] not in sides, event
            sides[event["tid"]] = parse_side(rank, args["name"])
        elif name == "round":
            assert (sides[event["tid"]], args["round"]) not in timeline.rounds, event
            timeline.rounds[sides[event["tid"]], args["round"]] = event
        elif event["ph"] == "X":
            step = Step(sides[event["tid"]], args["round"], name, args["partition"])
            assert step not in timeline.steps and (event["tid"], event["ts"]) not in anchors, event
            timeline.steps[step] = event["ts"]
            anchors[event["tid"], event["ts"]] = step
        else:
            assert event["ph"] not in ends[event["id"]], event
            ends[event["id"]][event["ph"]] = anchors[event["tid"], event["ts"]]
    timeline.arrows = {(pair.get("s"), pair.get("f")) for pair in ends.values()}
    return timeline


def overlaps(sends: int, receives: int) -> list[tuple[int, int]]:
    return [
        (s, r)
        for s in range(sends)
        for r in range(receives)
        if s * receives < (r + 1) * sends and r * sends < (s + 1) * receives
    ]


def has_arrow(pair: tuple[int, int], pairs: list[tuple[int, int]]) -> bool:
    return all(pair in [p for p in pairs if p[end] == pair[end]][-ARROWS_MOST:] for end in (0, 1))


def check_whole(timeline: Timeline) -> None:
    """Each partition has its steps, in order and inside its round, and just the right arrows."""
    slack = sum(summary["clock_error_ns"] for summary in timeline.summaries.values()) / 1000
    steps: set[Step] = set()
    arrows: set[tuple[Step, Step]] = set()
    for (side, number), sending in timeline.rounds.items():
        if not side.sends or sending["args"]["route"] == "gpu-direct":
            continue
        other = side._replace(sends=False)
        receiving = timeline.rounds[other, number]
        pairs = overlaps(sending["args"]["partitions"], receiving["args"]["partitions"])
        for s, r in pairs:
            ready, sent = Step(side, number, "ready", s), Step(side, number, "sent", s)
            arrived = Step(other, number, "arrived", r)
            assert timeline.steps[ready] < timeline.steps[sent], sent
            assert timeline.steps[sent] <= timeline.steps[arrived] + slack, (sent, arrived)
            steps |= {ready, sent, arrived}
            arrows.add((ready, sent))
            if has_arrow((s, r), pairs):
                arrows.add((sent, arrived))
    assert steps == set(timeline.steps), steps ^ set(timeline.steps)
    assert arrows == timeline.arrows, arrows ^ timeline.arrows
    for step, time in timeline.steps.items():
        whole = timeline.rounds[step.side, step.round]
        assert whole["ts"] < time < whole["ts"] + whole["dur"], step
        assert "unfinished" not in whole["args"], whole
