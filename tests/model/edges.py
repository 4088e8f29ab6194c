#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""Checks the tree's releases and acquires against the table of edges in docs/protocol.md.

Each must cite an edge in a comment on its line, or above it with no blank line between. Each edge
must be in the table, and be both released and acquired somewhere.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

DIRECTORIES = ("include", "src", "cuda")
SUFFIXES = (".c", ".h", ".cu")
PRIMITIVES = (
    "include/partix/detail/atomics.h"  # defines the operations, so it orders no data itself
)

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
CITATION = re.compile(r"\b(release|acquire)s\b|\[([a-z][a-z-]*)\]|(orders nothing)", re.IGNORECASE)
ROW = re.compile(r"^\| `\[([a-z-]+)\]` \|", re.MULTILINE)

# An update that is both needs a citation for one of its halves only: the other may be unused.
OPERATIONS = {
    "release": re.compile(
        r"memory_order_release|__ATOMIC_RELEASE|\b(atomic_store|partix_release|partix_fence)\("
    ),
    "acquire": re.compile(
        r"memory_order_acquire|__ATOMIC_ACQUIRE|\b(atomic_load|partix_acquired?|partix_reached)\("
    ),
    "update": re.compile(
        r"memory_order_(acq_rel|seq_cst)|__ATOMIC_(ACQ_REL|SEQ_CST)|\bpartix_add\(|\batomic_"
        r"(exchange|fetch_[a-z]+|compare_exchange_(weak|strong)|flag_(test_and_set|clear))\("
    ),
}

Citations = dict[int, list[tuple[str, str]]]


def citations(text: str) -> Citations:
    """The roles and edges that comments cite, by the line on which the comment begins."""
    found: Citations = {}
    for comment in COMMENT.finditer(text):
        cited = found.setdefault(text.count("\n", 0, comment.start()) + 1, [])
        role = ""
        for verb, edge, nothing in CITATION.findall(comment.group()):
            role = verb.lower() or role
            if nothing:
                cited.append(("update", ""))
            elif edge and role:
                cited.append((role, edge))
    return found


def uncited(text: str) -> Iterator[tuple[int, str]]:
    cited = citations(text)
    code = COMMENT.sub(lambda comment: "//" + "\n//" * comment.group().count("\n"), text)
    roles: set[str] = set()
    for number, line in enumerate(code.splitlines(), 1):
        roles = roles | {role for role, _ in cited.get(number, [])} if line.strip() else set()
        for kind, pattern in OPERATIONS.items():
            if pattern.search(line) and not (roles if kind == "update" else kind in roles):
                yield number, kind


def complaints(sources: dict[str, str], page: str) -> Iterator[str]:
    table = set(ROW.findall(page))
    ends = set()
    for name, text in sources.items():
        for number, kind in uncited(text):
            yield f"{name}:{number}: this {kind} cites no edge"
        for number, cited in citations(text).items():
            ends.update(cited)
            for _, edge in cited:
                if edge and edge not in table:
                    yield f"{name}:{number}: [{edge}] is not in the table"
    for edge in sorted(table):
        for role in ("release", "acquire"):
            if (role, edge) not in ends:
                yield f"nothing {role}s [{edge}]"


def finds_planted_faults() -> bool:
    planted = "/* Releases [a] and [b]. */\npartix_release(x);\npartix_acquire(x);\n\npartix_add(x)"
    return list(complaints({"f": planted}, "| `[a]` |")) == [
        "f:3: this acquire cites no edge",
        "f:5: this update cites no edge",
        "f:1: [b] is not in the table",
        "nothing acquires [a]",
    ]


def main() -> int:
    root = Path(sys.argv[1])
    sources = {
        str(path.relative_to(root)): path.read_text(encoding="utf-8")
        for directory in DIRECTORIES
        for path in sorted((root / directory).rglob("*"))
        if path.suffix in SUFFIXES and path != root / PRIMITIVES and "emulator" not in path.parts
    }
    page = (root / "docs/protocol.md").read_text(encoding="utf-8")
    found = list(complaints(sources, page))
    if not finds_planted_faults():
        found.append("the check misses a planted fault")
    print("\n".join(found) or f"{len(ROW.findall(page))} edges, each with both ends")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
