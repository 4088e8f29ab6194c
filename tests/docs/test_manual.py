#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""Each check of the manual finds the faults that it is there for, and no others."""

import tempfile
import unittest
from pathlib import Path

import manual


class Checks(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)

    def write(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def test_code(self) -> None:
        source = self.write("shown.c", "#include <a.h>\n{\n    one();\n    two();\n    three();\n}")
        for page, faults in {
            "```c\n#include <a.h>\n\none();\ntwo();\n\nthree();\n```": 0,
            "```sh\ncc $(flags)\n```": 0,
            "```cuda\nfour();\n```": 1,
            "```c\none();\nthree();\n```": 1,
            "```c\ntwo();\n\none();\n```": 1,
            "```c\nwo();\n```": 1,
            "- item\n  ~~~C++\n  four();\n  ~~~": 1,
            "```\none();\n```": 1,
            "Text\n\n    one();": 1,
        }.items():
            with self.subTest(page):
                self.write("examples/new/README.md", page)
                self.assertEqual(len(list(manual.check_code(self.root, [source]))), faults)

    def test_links(self) -> None:
        self.write("docs/a.md", "# `MPI_Init`, again\n# Twice\n# Twice\n```sh\n# comment\n```")
        for page, faults in {
            "[a](docs/a.md#mpi_init-again) [b](docs/a.md#twice-1) [c](docs)": 0,
            "# Top\n[a](#top) [b](https://example.org) `f[0](x)`": 0,
            "![a](docs/b.svg) [b](..)": 2,
            "[a](docs/a.md#comment) [b](#top)": 2,
            "[a]: docs/b.md": 1,
        }.items():
            with self.subTest(page):
                self.write("README.md", page)
                self.assertEqual(len(list(manual.check_links(self.root))), faults)

    def test_tables(self) -> None:
        for page, faults in {
            "| a | b |\n|---|---|\n| `x \\| y` | |\n\n| c |\n|---|": 0,
            "| a | b | c |\n|---|---|\n| 1 | 2 |": 2,
            "| a |\n|---|\n| `x | y` |": 1,
        }.items():
            with self.subTest(page):
                self.write("README.md", page)
                self.assertEqual(len(list(manual.check_tables(self.root))), faults)

    def test_api(self) -> None:
        for header in manual.API_HEADERS:
            self.write("include/" + header, "PARTIX_API const char *one(int a);\n")
        self.write("include/partix.h", "PARTIX_INLINE int PARTIX_FORM(two, flags)(int a)\n")
        for page, faults in {
            "| `one(a)`, `two(a)` | |": 0,
            "| `one(a)` | `two(a)` |": 1,
            "| `one(a)`, `two(a)`, `three()` | |": 1,
        }.items():
            with self.subTest(page):
                self.write("docs/api.md", page)
                self.assertEqual(len(list(manual.check_api(self.root))), faults)

    def test_messages(self) -> None:
        self.write("src/a.c", 'die("rank %d has "\n    "ended", rank); /* is gone */')
        for page, faults in {
            "| `rank … has ended` | `x` |": 0,
            "| `rank … is gone` | |": 1,
        }.items():
            with self.subTest(page):
                self.write("docs/troubleshooting.md", page)
                self.assertEqual(len(list(manual.check_messages(self.root))), faults)


if __name__ == "__main__":
    unittest.main()
