#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""Checks the manual against the tree. Prints each fault, and exits with 1 if there is any."""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

PAGE_DIRECTORIES = ["bench", "docs", "examples", "packaging", "tests"]
COMPILED_LANGUAGES = {"c", "c++", "cc", "cpp", "cu", "cuda", "cxx", "h"}
LOOKS_COMPILED = re.compile(r"^\s*#include\b|\);\s*(/[*/].*)?$")
API_HEADERS = [
    "partix.h",
    "partix-mpi.h",
    "partix/devices.h",
    "partix/detail/overloads.h",
    "partix/prequest.h",
]


@dataclass
class Block:
    line: int
    language: str
    lines: list[str] = field(default_factory=list)


@dataclass
class Page:
    prose: list[tuple[int, str]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def read_page(path: Path) -> Page:
    page, fence = Page(), ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if fence and line.strip().startswith(fence):
            fence = ""
        elif fence:
            page.blocks[-1].lines.append(line)
        elif opening := re.match(r"\s*(`{3,}|~{3,})\s*([^\s`]*)[^`]*$", line):
            fence = opening[1]
            page.blocks.append(Block(number, opening[2].lower()))
        else:
            page.prose.append((number, line))
    return page


def page_paths(root: Path) -> list[Path]:
    nested = [path for name in PAGE_DIRECTORIES for path in (root / name).rglob("*.md")]
    return sorted([*root.glob("*.md"), *nested])


def unindented(lines: list[str]) -> str:
    return "".join(line.strip() + "\n" for line in lines)


def is_excerpt(block: Block, source: str) -> bool:
    """A blank line in the block may stand for lines that it leaves out."""
    position = 0
    for paragraph in re.findall(r"(?:.+\n)+", unindented(block.lines)):
        position = source.find("\n" + paragraph, position)
        if position < 0:
            return False
        position += len(paragraph)
    return True


def check_code(root: Path, sources: list[Path]) -> Iterator[str]:
    texts = [unindented(["", *path.read_text(encoding="utf-8").splitlines()]) for path in sources]
    for path in page_paths(root):
        page = read_page(path)
        for block in page.blocks:
            if block.language not in COMPILED_LANGUAGES:
                if any(map(LOOKS_COMPILED.search, block.lines)):
                    yield f"{path}:{block.line}: this looks like C; tag the block c, cpp or cuda"
            elif not any(is_excerpt(block, text) for text in texts):
                yield (
                    f"{path}:{block.line}: this is no excerpt of a compiled source; put it in "
                    "tests/docs/fragments.cu, or list its source in tests/docs/meson.build"
                )
        for number, line in page.prose:
            if line.startswith(("    ", "\t")) and LOOKS_COMPILED.search(line):
                yield f"{path}:{number}: this looks like C; put it in a fenced block"


def anchors(path: Path) -> set[str]:
    """As GitHub names headings."""
    found: set[str] = set()
    for _, line in read_page(path).prose:
        if heading := re.match(r"#+ +(.*)", line):
            title = re.sub(r"\]\([^)]*\)", "", heading[1].strip())
            name = unique = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            repeats = 0
            while unique in found:
                repeats += 1
                unique = f"{name}-{repeats}"
            found.add(unique)
    return found


def check_links(root: Path) -> Iterator[str]:
    link = re.compile(r"(?:\]\(|^\[[^]]+\]: +|\b(?:src|href)=\")([^\s)\"]+)")
    for path in page_paths(root):
        for number, line in read_page(path).prose:
            for target in link.findall(re.sub(r"`[^`]*`", "", line)):
                if re.match(r"[a-z]+:", target):
                    continue
                name, _, anchor = unquote(target).partition("#")
                linked = (path.parent / name if name else path).resolve()
                if not (linked.exists() and linked.is_relative_to(root.resolve())):
                    yield f"{path}:{number}: {name} is not in the tree"
                elif anchor and (linked.suffix != ".md" or anchor not in anchors(linked)):
                    yield f"{path}:{number}: {linked.name} has no heading #{anchor}"


def check_tables(root: Path) -> Iterator[str]:
    for path in page_paths(root):
        columns = 0
        for number, line in read_page(path).prose:
            cells = len(re.findall(r"(?<!\\)\|", line)) - 1 if line.startswith("|") else 0
            if columns and cells and cells != columns:
                yield f"{path}:{number}: {cells} cells, under a header of {columns}"
            columns = cells and (columns or cells)


def row_subjects(path: Path) -> Iterator[tuple[int, str]]:
    """The code spans with which each row of a table begins, and their line."""
    for number, line in read_page(path).prose:
        if start := re.match(r"\| (`[^`]+`(, )?)+", line):
            for span in re.findall(r"`([^`]+)`", start[0]):
                yield number, span


def check_api(root: Path) -> Iterator[str]:
    declaration = re.compile(
        r"^(?:PARTIX_API|PARTIX_INLINE|static inline) [^(]*?(?:PARTIX_FORM\()?([\w=!]+)[(,]",
        re.MULTILINE,
    )
    declared: set[str] = set()
    for header in API_HEADERS:
        declared.update(declaration.findall((root / "include" / header).read_text("utf-8")))
    page = root / "docs/api.md"
    listed = {span.partition("(")[0] for _, span in row_subjects(page) if "(" in span}
    for name in sorted(declared - listed):
        yield f"{page}: no row of a table begins with {name}(...)"
    for name in sorted(listed - declared):
        yield f"{page}: no public header declares {name}"


def check_messages(root: Path) -> Iterator[str]:
    """In a quoted message, an ellipsis stands for what varies."""
    literals = []
    for directory in ("src", "cuda"):
        for source in (root / directory).rglob("*.[ch]*"):
            joined = re.sub(r'"\s+"', "", source.read_text("utf-8"))
            literals += re.findall(r'"(.*)"', joined)
    text = "\n".join(literals)
    page = root / "docs/troubleshooting.md"
    for number, message in row_subjects(page):
        for part in message.split("…"):
            if part.strip() not in text:
                yield f"{page}:{number}: no message in the source has '{part.strip()}'"


def main() -> int:
    checks = {
        "links": check_links,
        "tables": check_tables,
        "api": check_api,
        "messages": check_messages,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=["code", *checks])
    parser.add_argument("root", type=Path, help="the top of the source tree")
    parser.add_argument("sources", type=Path, nargs="*", help="what code may be an excerpt of")
    arguments = parser.parse_args()
    if not page_paths(arguments.root):
        parser.error(f"{arguments.root} has no Markdown pages")

    if arguments.subject == "code":
        faults = list(check_code(arguments.root, arguments.sources))
    else:
        faults = list(checks[arguments.subject](arguments.root))
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
