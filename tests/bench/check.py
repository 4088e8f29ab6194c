#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""usage: check.py CLASS PARTIX_BENCH SABOTEUR LAUNCHER...

Checks what partix-bench and scripts/compare print, and never how fast anything is.
"""

import csv
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PART, BENCH, SABOTEUR, *LAUNCHER = sys.argv[1:]
BENCH, SABOTEUR = os.path.abspath(BENCH), os.path.abspath(SABOTEUR)
COMPARE = Path(__file__).resolve().parents[2] / "scripts/compare"

SHORT = "--time 0 -i 2 -r 2 --timeout 30s"
METHODS = ["partix", "library", "persistent", "isend"]
CALLS = ["pready", "parrived"]
ALONE = ["pingpong", "exchange", "halo", "tail", "first", "setup", "idle", *CALLS]
PATTERNS = [*ALONE, "sweep", "overlap"]
OWN_COLUMNS = {
    "first": {"early_percent"},
    "overlap": {"overhead", "perceived_mb_s", "availability"},
    "parrived": {"miss_us"},
    "setup": {"init_us"},
}

Done = subprocess.CompletedProcess[str]
Row = dict[str, str]


def run(*command: str) -> Done:
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )


def bench(arguments: str, ranks: int = 2, settings: str = "") -> Done:
    launch = [*LAUNCHER, "-n", str(ranks), "env", *shlex.split(settings)]
    return run(*launch, BENCH, *shlex.split(arguments))


class Base(unittest.TestCase):
    def rows(self, arguments: str, ranks: int = 2) -> list[Row]:
        done = bench(f"{SHORT} --quiet 10us --csv - {arguments}", ranks)
        self.assertEqual(done.returncode, 0, done.stderr)
        return list(csv.DictReader(done.stdout.splitlines()))

    def assert_fails(self, done: Done, message: str, status: int | None = None) -> None:
        self.assertIn(message, done.stderr)
        self.assertNotEqual(done.returncode, 0)
        if status is not None:
            self.assertEqual(done.returncode, status)


class Patterns(Base):
    def check(self, patterns: list[str], methods: list[str], options: str, ranks: int) -> list[Row]:
        rows = self.rows(f"{' '.join(patterns)} -M {','.join(methods)} {options}", ranks)
        expected = [
            (pattern, method)
            for pattern in patterns
            for method in METHODS[:1] + ["partix-host", "partix-crowded"] + METHODS[1:]
            if method in methods or (pattern, method) == ("overlap", "isend")
            if pattern not in CALLS or method not in ("persistent", "isend")
        ]
        self.assertEqual([(row["pattern"], row["method"]) for row in rows], expected)

        optional = set().union(*OWN_COLUMNS.values())
        for row in rows:
            times = [float(row[f"{name}_us"]) for name in ("q1", "median", "q3", "p99")]
            self.assertEqual(times, sorted(times), row)
            self.assertGreater(times[-1], 0, row)
            self.assertGreater(float(row["ratio"]), 0, row)
            self.assertEqual(row["ratio"] if row["method"] == "partix" else "1", "1", row)
            self.assertEqual(bool(row["route"]), row["method"].startswith("partix"), row)
            self.assertEqual([row["ranks"], row["repetitions"]], [str(ranks), "2"], row)
            filled = {column for column in optional if row[column]}
            self.assertEqual(filled, OWN_COLUMNS.get(row["pattern"], set()), row)
        return rows

    def test_every_pattern_and_method(self) -> None:
        options, methods = "-c 7x1001 --rewrite --order shuffled", METHODS
        # Open MPI's own partitioned calls sometimes hang in the one-way patterns.
        if "--mca" in LAUNCHER:
            self.check(["pingpong", "exchange"], METHODS, options, 2)
            methods = [method for method in METHODS if method != "library"]
        rows = self.check(PATTERNS, methods, options, 2)
        whole = [row for row in rows if (row["pattern"], row["method"]) == ("first", "isend")]
        self.assertEqual(whole[0]["early_percent"], "0")

    def test_threads_on_flags(self) -> None:
        options = "-c 5x100 -T flags -t 2 -w -o reversed --noise-model gaussian --idle-requests 5"
        methods = ["partix", "partix-host", "partix-crowded"]
        self.check(["pingpong", "first", "overlap", *CALLS], methods, options + " -i 1 -x 0", 2)

    def test_one_rank(self) -> None:
        self.check(ALONE, ["partix", "persistent"], "-c 3x5 -w", 1)

    def test_odd_ranks(self) -> None:
        self.check(["pingpong", "halo", "sweep", "tail"], ["partix"], "-c 2x9 -w -i 1 -x 0", 3)

    def test_route_and_memory(self) -> None:
        for options, route in (("-b alloc-mem", "mapped"), ("--route network", "network")):
            rows = self.check(["exchange"], METHODS, f"-c 4x256k {options}", 2)
            self.assertEqual(rows[0]["route"], route)

    def test_table_beside_csv(self) -> None:
        with tempfile.NamedTemporaryFile("r") as file:
            done = bench(f"{SHORT} -m 16:64 -p 4 -M partix,isend --csv {file.name}")
            rows = list(csv.DictReader(file))
        table = [line.split() for line in done.stdout.splitlines() if line[:1] not in ("", "#")]
        self.assertEqual([row["bytes"] for row in rows], ["16", "16", "32", "32", "64", "64"])
        self.assertEqual(
            [line[:3] for line in table], [[r["bytes"], "4", r["method"]] for r in rows]
        )
        self.assertIn("# geometric mean of the ratios of isend", done.stdout)


class Options(Base):
    def test_sizes_as_people_type_them(self) -> None:
        rows = self.rows("-M partix -c '1x64k, 1 x 1M,1kx1.5KB' -c 1x2 MiB exchange", 1)
        sizes = [(int(row["partitions"]), int(row["partition_bytes"])) for row in rows]
        self.assertEqual(sizes, [(1, 1 << 16), (1, 1 << 20), (1024, 1536), (1, 1 << 21)])

    def test_help_lists_every_pattern(self) -> None:
        done = bench("--help", 1)
        self.assertEqual(done.returncode, 0)
        listed = [line.split()[0] for line in done.stdout.split("times:\n")[1].splitlines()]
        self.assertCountEqual(listed, PATTERNS)

    def test_bad_options(self) -> None:
        for arguments, message in {
            "pong": "unknown pattern 'pong'",
            "--colour red": "unknown option '--colour'",
            "--cases": "--cases needs a value",
            "-c 16": "--cases takes partitions x bytes",
            "-c 4x1G": "the case 4x1073741824 is not under 2 GiB",
            "-m 12q": "--message-size takes sizes from 1 byte",
            "-m 4k:1k": "--message-size takes MIN:MAX, and 4096 exceeds 1024",
            "-t 0": "--threads takes a number from 1",
            "-b stack": "--memory takes malloc, alloc-mem, pinned or device, not 'stack'",
            "--compute 5": "--compute takes a time",
            "-T kernel": "--trigger kernel needs --memory pinned or device",
            "pready -M isend": "pready needs a partitioned method",
            "sweep": "sweep needs two ranks",
            "--csv /dev/null/x": "cannot write /dev/null/x",
        }.items():
            with self.subTest(arguments):
                self.assert_fails(bench(arguments, 1), f"partix-bench: {message}", 2)

    def test_refuses_without_a_gpu(self) -> None:
        done = bench("-T kernel -b device", 2, "CUDA_VISIBLE_DEVICES=")
        self.assert_fails(done, "--memory device needs a GPU", 77)
        self.assertEqual(done.stderr.count("needs a GPU"), 1)


class Faults(Base):
    def sabotaged(self, sabotage: str, arguments: str) -> Done:
        return bench(f"{SHORT} {arguments}", 2, f"LD_PRELOAD={SABOTEUR} SABOTAGE={sabotage}")

    def test_one_wrong_byte(self) -> None:
        done = self.sabotaged("byte", "-c 3x1001 -M partix")
        self.assert_fails(done, "pingpong 3x1001 through partix: received wrong data")

    def test_rewriting_checks_every_round(self) -> None:
        self.assertEqual(self.sabotaged("stale", "-c 3x100 -M partix").returncode, 0)
        self.assert_fails(self.sabotaged("stale", "-c 3x100 -M partix -w"), "received wrong data")


class Compare(Base):
    def setUp(self) -> None:
        self.output = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compare(self, arguments: str, *settings: str) -> Done:
        options = ["--plots", "none", "--output", str(self.output), *shlex.split(arguments)]
        return run("env", *settings, sys.executable, str(COMPARE), *options)

    def test_a_hung_peer_costs_one_case(self) -> None:
        build = Path(BENCH).parents[2]
        stack = "--mpich4" if "--mca" not in LAUNCHER else "--stacks ompi-ob1 --openmpi"
        done = self.compare(
            f"{stack} {build} --no-build --groups malloc --patterns exchange "
            "--cases 1x8,1x64,2x8 --time 0.001 --timeout 6",
            f"LD_PRELOAD={SABOTEUR}",
            "SABOTAGE=hang",
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"\| exchange \| 1 x 64 B \| .* \| persistent \| timed out")
        self.assertRegex(done.stdout, r"best peer of each case .*\(3 cases\)")
        self.assertRegex(done.stdout, r"best persistent send .*\(2 cases\)")

    def test_best_peer_comes_from_ratios(self) -> None:
        lines = ["group,label,stack,failure,pattern,method,partitions,partition_bytes,route"]
        lines[0] += ",median_us,ratio"
        for stack, partix_us, pattern, size, ratio in (
            ("mpich4", 1, "pingpong", 8, 8),
            ("mpich5", 9, "pingpong", 8, 4),  # the slower in microseconds, yet the better peer
            ("mpich4", 1, "pingpong", 16, 0.25),
            ("mpich5", 1, "pingpong", 16, 16),
            ("mpich4", 1, "tail", 8, 0.5),
        ):
            start = f"malloc,,{stack},,{pattern}"
            lines.append(f"{start},partix,1,{size},staged,{partix_us},1")
            lines.append(f"{start},library,1,{size},,{partix_us * ratio},{ratio}")
        (self.output / "old.csv").write_text("\n".join(lines))

        text = self.compare(f"--replay {self.output}/old.csv").stdout
        self.assertIn("MPICH 5.0 | at least 2x | 8.00x (2 cases) | met", text)
        self.assertIn("each case | at least 1.5x | 1.00x (2 cases) | **missed**", text)
        self.assertRegex(text, r"\| 0.25x \| malloc \| pingpong .*\n\| 0.50x \| malloc \| tail")

    def test_bad_options(self) -> None:
        for arguments, message in {
            "": "give at least one of --mpich4",
            "--groups fast": "'fast' is none of malloc",
            "--cases 16": "'16' is not main, between or a case",
            f"--mpich5 {self.output}": "is not a configured build directory",
        }.items():
            with self.subTest(arguments):
                self.assert_fails(self.compare(arguments), message, 2)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], PART])
