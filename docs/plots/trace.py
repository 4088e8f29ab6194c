#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""Traces the halo example on two CPU ranks, and draws its step of median length."""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

HALO_OPTIONS = "--size 128 --steps 20 --repetitions 1 --gpu-ranks 0 --threads 1"
SENDS_PER_STEP = 6
FACES = ["-x", "+x", "-y", "+y", "-z", "+z"]
COLOURS = {"ready": "#0072b2", "arrived": "#d55e00", "round": "#e4e4e4", "arrow": "#777777"}

Event = dict[str, Any]
Round = tuple[int, int]  # a request's thread id, and the round's number


class Trace:
    def __init__(self, events: list[Event]) -> None:
        self.names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.rounds = {(e["tid"], e["args"]["round"]): e for e in events if e["name"] == "round"}
        steps = {(e["tid"], e["ts"]): e for e in events if "partition" in e.get("args", {})}
        heads = {e["id"]: steps[e["tid"], e["ts"]] for e in events if e["ph"] == "f"}
        follows = {(e["tid"], e["ts"]): heads[e["id"]] for e in events if e["ph"] == "s"}
        self.ways: dict[Round, list[tuple[Event, Event]]] = defaultdict(list)
        for place, ready in steps.items():
            if ready["name"] == "ready":
                sent = follows[place]
                arrived = follows[sent["tid"], sent["ts"]]
                self.ways[ready["tid"], ready["args"]["round"]].append((ready, arrived))

    def span(self, step: list[Round]) -> tuple[float, float]:
        rounds = [self.rounds[key] for key in step]
        return min(e["ts"] for e in rounds), max(e["ts"] + e["dur"] for e in rounds)

    def median_step(self) -> list[Round]:
        """The rounds of rank 0's sends."""
        sends = [key for key in self.ways if self.rounds[key]["pid"] == 1]
        sends.sort(key=lambda key: self.rounds[key]["ts"])
        steps = [sends[i : i + SENDS_PER_STEP] for i in range(0, len(sends), SENDS_PER_STEP)]
        steps.sort(key=lambda step: self.span(step)[1] - self.span(step)[0])
        return sorted(steps[len(steps) // 2])


def record(halo: Path, launcher: str) -> Trace:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "halo.json"
        command = [*shlex.split(launcher), "-n", "2", str(halo), *HALO_OPTIONS.split()]
        subprocess.run(command, env=os.environ | {"PARTIX_TRACE": str(path)}, check=True)
        return Trace(json.loads(path.read_bytes())["traceEvents"])


def draw_pair(axes: Axes, trace: Trace, send: Round, row: int, zero: float) -> str:
    """The send above its receive. Returns the row's label."""
    ways = trace.ways[send]
    sending, receiving = trace.rounds[send], trace.rounds[ways[0][1]["tid"], send[1]]
    lanes = (row - 0.24, row + 0.24)
    for lane, whole in zip(lanes, (sending, receiving)):
        axes.barh(lane, whole["dur"], 0.2, whole["ts"] - zero, color=COLOURS["round"])
    for way in ways:
        times = [step["ts"] - zero for step in way]
        axes.plot(times, lanes, color=COLOURS["arrow"], linewidth=0.6)
        for time, lane, step in zip(times, lanes, way):
            axes.plot(time, lane, "|", color=COLOURS[step["name"]], markersize=8, mew=1.4)
    face = FACES[int(trace.names[send[0]].split()[-1])]
    size = sending["args"]["bytes"] / len(ways) / 1024
    return f"{face} face to rank {receiving['pid'] - 1}\n{len(ways)} x {size:g} KiB"


def draw(trace: Trace, path: Path) -> None:
    matplotlib.rcParams["font.size"] = 9
    matplotlib.rcParams["svg.fonttype"] = "none"
    matplotlib.rcParams["svg.hashsalt"] = "partix"
    step = trace.median_step()
    zero = trace.span(step)[0]
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    axes = figure.subplots()
    labels = [draw_pair(axes, trace, send, row, zero) for row, send in enumerate(step)]
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()
    axes.set_xlabel("µs since rank 0 started the step")
    axes.set_title("One step of the halo example: rank 0's sends, each above its receive")
    marks = [
        Line2D([], [], color=COLOURS[name], marker="|", mew=1.4, linestyle="", label=name)
        for name in ("ready", "arrived")
    ]
    handles = [Patch(color=COLOURS["round"], label="round"), *marks]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--mpiexec", default="mpiexec", help="the launcher, with any options")
    parser.add_argument("--output", type=Path, default=Path(__file__).with_suffix(".svg"))
    options = parser.parse_args()
    draw(record(options.build.resolve() / "examples/halo/halo", options.mpiexec), options.output)


if __name__ == "__main__":
    main()
