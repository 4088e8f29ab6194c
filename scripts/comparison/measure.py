# SPDX-License-Identifier: BSD-3-Clause
"""Runs jobs, and carries on after a method hangs or fails."""

import csv
import re
import subprocess
from dataclasses import dataclass, replace

from .plan import HALO, Case, Job
from .results import Row, case_of
from .stacks import Stack

LAUNCH_SECONDS = 20
HALO_RANKS = 4
HALO_ARGUMENTS = "--gpu-ranks 0 --size 64 --steps 20 --repetitions 7"


@dataclass(frozen=True)
class Limits:
    case_seconds: float
    timeout_seconds: int


def execute(command: list[str], seconds: float) -> subprocess.CompletedProcess[str]:
    # The launcher gets SIGTERM first, since only it knows its ranks.
    return subprocess.run(
        ["timeout", "--foreground", "--kill-after=3", f"{seconds:.0f}", *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def explain(done: subprocess.CompletedProcess[str]) -> str:
    lines = [line.strip() for line in done.stderr.splitlines() if re.match(r"\s*[\w\[]", line)]
    return f"exit status {done.returncode}" + (f": {lines[0][:160]}" if lines else "")


def labels(job: Job, stack: Stack) -> Row:
    return {"group": job.group, "label": job.label, "stack": stack.name, "failure": ""}


def failed(job: Job, stack: Stack, case: Case, method: str, reason: str) -> Row:
    return labels(job, stack) | {
        "failure": reason,
        "pattern": job.pattern,
        "method": method,
        "partitions": str(case.partitions),
        "partition_bytes": str(case.partition_bytes),
    }


def launch(
    job: Job, stack: Stack, limits: Limits
) -> tuple[list[Row], subprocess.CompletedProcess[str]]:
    command = stack.bench_command(job.ranks, job.group == "tcp", job.partix_tls)
    command += [job.pattern, "--csv=-", f"--methods={','.join(job.methods)}"]
    command += ["--cases=" + ",".join(f"{count}x{size}" for count, size in job.cases)]
    command += [f"--time={limits.case_seconds}s", f"--timeout={limits.timeout_seconds}s"]
    # The program's own watchdog comes first. This limit is for a hang in MPI_Init.
    seconds = LAUNCH_SECONDS + len(job.cases) * (limits.timeout_seconds + 2 * limits.case_seconds)
    done = execute([*command, *job.arguments.split()], seconds)

    # MPI libraries and launchers write their warnings to the same stream.
    lines = [x for x in done.stdout.splitlines() if x.startswith(("pattern,", f"{job.pattern},"))]
    rows = [labels(job, stack) | row for row in csv.DictReader(lines)]
    return rows[: len(rows) - len(rows) % len(job.methods)], done


def recover(job: Job, stack: Stack, limits: Limits, method: str, reason: str) -> list[Row]:
    """Records the failure of a job's one case, and measures it without the method to blame."""
    rows = [failed(job, stack, job.cases[0], method, reason)]
    if method in job.methods and method != "partix":
        others = tuple(name for name in job.methods if name != method)
        rows += run_job(replace(job, methods=others), stack, limits)
    return rows


def run_job(job: Job, stack: Stack, limits: Limits) -> list[Row]:
    rows: list[Row] = []
    while job.cases:
        measured, done = launch(job, stack, limits)
        rows += measured
        left = job.cases[len(measured) // len(job.methods) :]
        if not left:
            if done.returncode != 0:
                rows.append(failed(job, stack, case_of(rows[-1]), "exit", explain(done)))
            break

        blame = re.search(
            r"^partix-bench: rank \d+: .* through (\S+): (.*)", done.stderr, re.MULTILINE
        )
        if not blame and not done.stdout.count("pattern,method,"):
            return rows + [failed(job, stack, case, "launch", explain(done)) for case in left]
        method, reason = blame.groups() if blame else ("unknown", explain(done))
        rows += recover(replace(job, cases=left[:1]), stack, limits, method, reason)
        job = replace(job, cases=left[1:])
    return rows


def run_halo(stack: Stack) -> list[Row]:
    command = [*stack.crowded_halo_command(HALO_RANKS), *HALO_ARGUMENTS.split()]
    done = execute(command, LAUNCH_SECONDS)
    found = re.search(r"^host +(\S+) +([\d.]+) +([\d.]+) +([\d.]+)x$", done.stdout, re.MULTILINE)
    if not found or done.returncode != 0:
        return [failed(HALO, stack, Case(0, 0), "unknown", explain(done))]

    route, partix, isend, ratio = found.groups()
    common = labels(HALO, stack) | {"pattern": "halo", "ranks": str(HALO_RANKS)}
    return [
        common | {"method": "partix", "route": route, "median_us": partix, "ratio": "1"},
        common | {"method": "isend", "median_us": isend, "ratio": ratio},
    ]
