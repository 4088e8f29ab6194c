#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""Compiles the libraries' C sources for aarch64, and checks the ordering of the instructions.

Each line with an explicit acquire or release must have become an instruction of that kind. The
flags and the headers of MPI and UCX are those of the native build.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

COMPILER = "aarch64-linux-gnu-gcc"

# Grace has at least these instructions. Higher optimisation merges the code of different lines.
FLAGS = ["-march=armv8.5-a", "-std=c11", "-O1", "-g1", "-Wall", "-Wextra", "-Werror", "-S", "-o-"]
# Meson leaves out what the native compiler searches by itself, and this one does not.
FLAGS += ["-idirafter", "/usr/local/include"]

INSTRUCTIONS = {
    "acquire": re.compile(r"\t(ldar|ldapu?r|(swp|cas|ldadd|ldset|ldclr)al?)[bh]?\t"),
    "release": re.compile(r"\t(stlu?r|(swp|cas|ldadd|ldset|ldclr)a?l)[bh]?\t"),
}
OPERATION = re.compile(
    r"\b(?:__)?atomic_\w+\([^;{}]*?\b(?:memory_order|__ATOMIC)_(acquire|release)", re.IGNORECASE
)


@dataclass(frozen=True)
class Unit:
    directory: Path
    source: Path
    flags: tuple[str, ...]


def library_units(build: Path) -> Iterator[Unit]:
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        if re.match(r"src/(\w+/)?libpartix[^/]*\.so[^/]*/.*\.c\.o$", entry["output"]):
            words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
            flags = tuple(word for word in words if word.startswith(("-I", "-isystem", "-D")))
            yield Unit(build, (build / entry["file"]).resolve(), flags)


def ordered_lines(unit: Unit, *more_flags: str) -> set[tuple[Path, int, str]]:
    """The file, line and kind of each instruction that acquires or releases."""
    command = [COMPILER, *FLAGS, *unit.flags, *more_flags, str(unit.source)]
    assembly = subprocess.check_output(command, cwd=unit.directory, text=True)
    files = {
        number: (unit.directory / name).resolve()
        for number, name in re.findall(r'^\t\.file (\d+) .*?"([^"]+)"$', assembly, re.MULTILINE)
    }
    found = set()
    place = (unit.source, 0)
    for line in assembly.splitlines():
        if location := re.match(r"\t\.loc (\d+) (\d+)", line):
            place = (files[location[1]], int(location[2]))
        found |= {(*place, kind) for kind, pattern in INSTRUCTIONS.items() if pattern.match(line)}
    return found


def operations(path: Path) -> Iterator[tuple[range, str]]:
    text = path.read_text(encoding="utf-8")
    for operation in OPERATION.finditer(text):
        first = text.count("\n", 0, operation.start()) + 1
        yield range(first, first + operation.group().count("\n") + 1), operation[1].lower()


def unordered(paths: list[Path], found: set[tuple[Path, int, str]]) -> list[str]:
    return [
        f"{path}:{lines[0]}: no {kind} instruction"
        for path in paths
        for lines, kind in operations(path)
        if not any((path, line, kind) in found for line in lines)
    ]


def main() -> int:
    if not shutil.which(COMPILER):
        print(f"SKIPPED: {COMPILER} is not installed")
        return 77
    root, build = (Path(argument).resolve() for argument in sys.argv[1:])
    units = [unit for unit in library_units(build) if not unit.source.is_relative_to(build)]
    found = set().union(*map(ordered_lines, units))
    paths = [unit.source for unit in units]
    paths += [path for directory in ("src", "include") for path in (root / directory).rglob("*.h")]
    complaints = unordered(paths, found)

    staged = next(unit for unit in units if unit.source.name == "staged.c")
    for kind in INSTRUCTIONS:
        weakened = ordered_lines(staged, "-w", f"-D__ATOMIC_{kind.upper()}=__ATOMIC_RELAXED")
        if not unordered([staged.source], weakened):
            complaints.append(f"the check misses a relaxed operation in place of each {kind}")

    count = sum(1 for path in paths for _ in operations(path))
    print("\n".join(complaints) or f"{len(units)} files; all {count} operations are ordered")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
