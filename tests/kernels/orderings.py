#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""usage: orderings.py TABLE SOURCE NVCC [FLAG...]

Checks that the PTX of the device code has exactly the barriers, releases and acquires of the table,
with their scopes. The emulator for the driver runs on a CPU, and so cannot miss a fence.
"""

import difflib
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

# Releases and acquires are other instructions on sm_80 than on sm_90.
ARCHITECTURES = ("sm_80", "sm_90")
INSTRUCTIONS = {
    r"\bfence\.(?:release|acq_rel)\.(\w+)": r"release.\1",
    r"\b(?:fence|ld)\.acquire\.(\w+)": r"acquire.\1",
    r"\batom\.acquire\.(\w+)": r"update.\1",
    r"\batom\.relaxed\.(\w+)": r"atomic.\1",
    r"\bbar\.warp\.sync\b": "barrier.warp",
    r"\bbar(?:rier)?\.sync\b": "barrier.block",
}

# An instruction from one of these counts for its caller.
PRIMITIVES = {"partix_acquire", "partix_acquired", "partix_reached", "partix_fence"}
PRIMITIVES |= {"partix_release", "partix_add", "partix_raise", "partix_team_sync", "__syncwarp"}

Place = tuple[int, int, int]  # a file's number, a line and a column


@cache
def function_at(path: str, line: int) -> str:
    for text in reversed(Path(path).read_text(encoding="utf-8").splitlines()[:line]):
        if found := re.match(r"\w[^(]*?(\w+)\(", text):
            return found[1]
    return path


def orderings(ptx: str) -> list[str]:
    """A row for each source line that orders: its function, and the instructions it has become."""
    files = {int(n): path for n, path in re.findall(r'\.file\s+(\d+) "([^"]+)"', ptx)}
    callers: dict[Place, Place | None] = {}
    found: dict[tuple[str, int], set[str]] = defaultdict(set)
    here = None
    for text in ptx.splitlines():
        if text.strip().startswith(".loc\t"):
            places = [
                (int(f), int(n), int(c)) for f, n, c in re.findall(r"\s(\d+) (\d+) (\d+)", text)
            ]
            here = places[0]
            callers[here] = places[1] if len(places) > 1 else None
        for pattern, name in INSTRUCTIONS.items():
            if match := re.search(pattern, text):
                place = here
                while place and (function := function_at(files[place[0]], place[1])) in PRIMITIVES:
                    place = callers[place]
                assert place, text
                found[function, place[1]].add(match.expand(name))
    return [" ".join([function, *sorted(names)]) for (function, _), names in sorted(found.items())]


def main() -> int:
    table, source, *compiler = sys.argv[1:]
    rows = [line.split("#")[0].split() for line in Path(table).read_text("utf-8").splitlines()]
    expected = [" ".join(row) for row in rows if row]
    faults = 0
    for architecture in ARCHITECTURES:
        command = [*compiler, "-lineinfo", "-ptx", f"-arch={architecture}", source, "-o", "-"]
        actual = orderings(subprocess.check_output(command, text=True))
        print(f"{architecture}: {len(actual)} source lines order memory accesses")
        print(*difflib.unified_diff(expected, actual, table, architecture, lineterm=""), sep="\n")
        faults += actual != expected or not actual
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
