# SPDX-License-Identifier: BSD-3-Clause
"""The peers, and how to launch ranks on each."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

OPEN_MPI = "--allow-run-as-root --oversubscribe"


@dataclass(frozen=True)
class Peer:
    title: str
    build_option: str
    flags: str = ""
    tcp_flags: str | None = None  # in place of flags; None leaves the peer out over TCP


# Open MPI passes over its UCX path unless it finds RDMA hardware, or is told that any will do.
OVER_UCX = f"{OPEN_MPI} --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"
PEERS = {
    # It often hangs at exit over TCP.
    "mpich4": Peer("MPICH 4.0.2", "mpich4"),
    # NOLOCAL turns its own shared memory off. Each rank then seems alone on its host, and partix
    # would take the other rank's core for a spare one.
    "mpich5": Peer(
        "MPICH 5.0",
        "mpich5",
        tcp_flags="-genv MPIR_CVAR_NOLOCAL 1 -genv MPIR_CVAR_CH4_NETMOD ucx "
        "-genv UCX_TLS tcp,self -genv PARTIX_PROGRESS_CPU inherit",
    ),
    "ompi-ob1": Peer(
        "Open MPI 5.0 ob1",
        "openmpi",
        f"{OPEN_MPI} --mca pml ob1 --mca btl self,sm",
        f"{OPEN_MPI} --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo",
    ),
    "ompi-ucx": Peer("Open MPI 5.0 UCX", "openmpi", OVER_UCX, f"{OVER_UCX} -x UCX_TLS=tcp,self"),
}
BENCH = "bench/suite/partix-bench"
HALO = "examples/halo/halo"


def find_launcher(build: Path) -> str | None:
    """The mpiexec that the build's own tests use."""
    tests = json.loads((build / "meson-info/intro-tests.json").read_text())
    programs: list[str] = [test["cmd"][0] for test in tests]
    return next((name for name in programs if Path(name).name.startswith("mpiexec")), None)


@dataclass(frozen=True)
class Stack:
    name: str
    build: Path
    launcher: str

    @property
    def peer(self) -> Peer:
        return PEERS[self.name]

    def bench_command(self, ranks: int, tcp: bool, partix_tls: str) -> list[str]:
        flags = self.peer.tcp_flags if tcp and self.peer.tcp_flags else self.peer.flags
        settings = [f"PARTIX_UCX_TLS={partix_tls}"] if partix_tls else []
        return self.command(flags, "core", ranks, settings, BENCH)

    def crowded_halo_command(self, ranks: int) -> list[str]:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        return ["taskset", "-c", cores, *self.command(self.peer.flags, "none", ranks, [], HALO)]

    def command(
        self, flags: str, binding: str, ranks: int, settings: list[str], program: str
    ) -> list[str]:
        launch = [self.launcher, *flags.split(), "--bind-to", binding, "-n", str(ranks)]
        return [*launch, "env", "UCX_NET_DEVICES=lo", *settings, str(self.build / program)]
