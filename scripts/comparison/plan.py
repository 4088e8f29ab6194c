# SPDX-License-Identifier: BSD-3-Clause
"""What is measured. The lists were fixed before any tuning; add to them, but drop nothing."""

from dataclasses import dataclass
from typing import NamedTuple

KIB = 1 << 10
MIB = 1 << 20


def format_bytes(count: int) -> str:
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if count % unit == 0:
            return f"{count // unit} {name}"
    return f"{count} B"


class Case(NamedTuple):
    partitions: int
    partition_bytes: int

    @property
    def total(self) -> int:
        return self.partitions * self.partition_bytes

    def __str__(self) -> str:
        return f"{self.partitions} x {format_bytes(self.partition_bytes)}"


def cases(sizes: dict[int, list[int]]) -> tuple[Case, ...]:
    return tuple(Case(partitions, size) for partitions in sizes for size in sizes[partitions])


MAIN = cases(
    {
        1: [8, 4 * KIB, 64 * KIB, MIB],
        3: [100],
        4: [16 * MIB],
        5: [1000003],
        7: [1001],
        16: [64, 4 * KIB, 64 * KIB],
        33: [12345],
        64: [256 * KIB],
        128: [8],
        255: [777],
        1024: [64, 4 * KIB],
        4096: [8, 16 * KIB],
    }
)
BETWEEN = cases(
    {
        1: [24, 200, 1500, 12 * KIB, 200 * KIB, 3 * MIB],
        2: [48],
        6: [300],
        8: [3000],
        10: [2500 * KIB],
        12: [11 * KIB],
        24: [100 * KIB],
        48: [40],
        100: [500],
        200: [3 * KIB],
        500: [24],
        2000: [150],
        3000: [3000],
    }
)
CLASSIC = cases({1: [8], 16: [64, 4 * KIB, 64 * KIB], 64: [256 * KIB], 1024: [64]})
SCALING = cases({10**power: [8] for power in range(3, 7)})
SCALING_PASSES = 3

GROUPS = ("malloc", "alloc-mem", "rewrite", "tcp", "scaling", "halo", "engine")
ROUND_PATTERNS = ("pingpong", "exchange")
PATTERNS = (*ROUND_PATTERNS, "tail", "first")
PEER_METHODS = ("library", "persistent")
ROUTES = (
    ("staged", "--route staged"),
    ("single-copy", "--route single-copy"),
    ("mapped", "--route mapped --memory alloc-mem"),
    ("network", "--route network"),
)


@dataclass(frozen=True)
class Job:
    group: str
    pattern: str
    cases: tuple[Case, ...]
    arguments: str = ""
    label: str = ""  # tells apart the jobs that share a group and a pattern
    methods: tuple[str, ...] = ("partix", *PEER_METHODS)
    ranks: int = 2
    partix_tls: str = ""
    every_stack: bool = True


HALO = Job("halo", "halo", ())


def engine_jobs() -> list[Job]:
    def job(pattern: str, label: str, case: Case, arguments: str, tls: str, alone: bool) -> Job:
        methods = ("partix", "partix-host") if pattern == "first" else ("partix",)
        arguments += " --trigger flags"
        ranks = 1 if alone else 2
        return Job("engine", pattern, (case,), arguments, label, methods, ranks, tls, False)

    word = Case(1, 8)
    lone = Case(16, 64 * KIB)
    busy = "--compute 2ms --iterations 10 --repetitions 10"
    quiet = "--quiet 10ms --iterations 10 --repetitions 10 --warmup 0"
    return [
        # Alone, a rank leaves the progress thread a core. With self, it would bypass the socket.
        job("first", "to oneself, spinning", word, "--quiet 5us", "", True),
        job("first", "to oneself, after 10 ms of quiet", word, quiet, "", True),
        job("first", "to oneself, over TCP", word, "--quiet 5us", "tcp", True),
        *(job("first", f"lone, {name}", lone, f"{busy} {how}", "", False) for name, how in ROUTES),
        job("first", "lone, over TCP", lone, busy, "tcp,self", False),
        job("idle", "on one host", lone, "", "", False),
        job("idle", "over TCP", lone, "", "tcp,self", False),
    ]


def jobs(chosen: tuple[Case, ...]) -> list[Job]:
    """All but the halo, which is another program."""
    large = tuple(case for case in chosen if case.total >= 64 * KIB)
    return [
        *(Job("malloc", pattern, chosen) for pattern in PATTERNS),
        *(Job("alloc-mem", pattern, large, "--memory alloc-mem") for pattern in ROUND_PATTERNS),
        *(Job("rewrite", pattern, chosen, "--rewrite") for pattern in ROUND_PATTERNS),
        *(Job("tcp", pattern, chosen, partix_tls="tcp,self") for pattern in ROUND_PATTERNS),
        Job(
            "scaling",
            "pingpong",
            SCALING * SCALING_PASSES,
            label="partitions",
            methods=("partix",),
            every_stack=False,
        ),
        Job(
            "scaling",
            "pingpong",
            cases({1: [8], 16: [4 * KIB]}),
            "--idle-requests 10000 --repetitions 11",
            label="idle requests",
            methods=("partix", "partix-crowded"),
            every_stack=False,
        ),
        *engine_jobs(),
    ]
