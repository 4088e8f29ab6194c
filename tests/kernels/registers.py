#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""usage: registers.py SOURCE NVCC [FLAG...]

Compiles the kernels of stencils.cu with each call and without any. A call may bring a kernel to
max(32, its own + 8) registers, and may add no stack, spills or shared memory.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

ARCHITECTURES = ("sm_80", "sm_90")

# The calls that loop over partitions or requests keep that loop in registers too. This kernel has
# 20 registers and holds half of them across the call, and there they pass 32.
TIGHT_KERNEL = "persistent"
LOOPING_CALLS = ("range", "list", "next_all", "next_all_warp", "next_all_block")
TIGHT_LIMIT = 40


@dataclass(frozen=True)
class Use:
    registers: int
    stack: int
    shared: int


def measure(command: list[str], architecture: str) -> dict[str, Use]:
    flags = ["-cubin", f"-arch={architecture}", "-Xptxas=-v", "-o", os.devnull]
    done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)

    def most(pattern: str, entry: str) -> int:
        return max(map(int, re.findall(pattern, entry)), default=0)

    return {
        entry.split("'")[0]: Use(
            most(r"Used (\d+) registers", entry),
            most(r"(\d+) bytes (?:cumulative stack|stack frame|spill stores)", entry),
            most(r"(\d+) bytes smem", entry),
        )
        for entry in done.stderr.split("Compiling entry function '")[1:]
    }


def main() -> int:
    source, *compiler = sys.argv[1:]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda name: measure([*compiler, source], name), ARCHITECTURES))
    variants = within = faults = 0
    for architecture, uses in zip(ARCHITECTURES, results, strict=True):
        for name, use in sorted(uses.items()):
            kernel, call = name.split("__")
            if call == "none":
                continue
            own = uses[f"{kernel}__none"]
            budget = max(32, own.registers + 8)
            limit = TIGHT_LIMIT if kernel == TIGHT_KERNEL and call in LOOPING_CALLS else budget
            fault = not 0 < use.registers <= limit or use.stack > 0 or use.shared > own.shared
            variants += 1
            within += use.registers <= budget
            faults += fault
            if fault or use.registers > budget:
                print(f"{'FAILED' if fault else 'over'}: {architecture} {name}: {use}, from {own}")
    print(f"{within} of {variants} variants are within max(32, own + 8) registers")
    return 1 if faults or not variants else 0


if __name__ == "__main__":
    sys.exit(main())
