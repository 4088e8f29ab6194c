# SPDX-License-Identifier: BSD-3-Clause
# Spack's modules exist only inside Spack.
# mypy: disable-error-code="import-not-found, misc"
import os

from spack.package import conflicts, depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.meson import MesonPackage

# Kernels need compute capability 8.0.
OLDEST_ARCH = 80


def capability(arch: str) -> int:
    return int(arch.rstrip("af"))


class Partix(MesonPackage, CudaPackage):
    """MPI-4 partitioned communication over UCX that CUDA kernels and CPU threads can trigger."""

    # The clone that holds this recipe.
    git = "file://" + os.path.realpath(os.path.join(os.path.dirname(__file__), *[".."] * 6))

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("benchmarks", default=False, description="Install partix-bench")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("meson@1.0:", type="build")
    depends_on("mpi")
    depends_on("ucx@1.13:")
    depends_on("cuda@12:", when="+cuda")

    requires("platform=linux")
    requires(
        "^[virtuals=mpi] mpich@4:",
        "^[virtuals=mpi] openmpi@5:",
        policy="one_of",
        msg="partix needs MPICH 4 or Open MPI 5, or later",
    )
    conflicts("cuda_arch=none", when="+cuda", msg="choose a cuda_arch, such as cuda_arch=90")
    for _arch in CudaPackage.cuda_arch_values:
        if capability(_arch) < OLDEST_ARCH:
            conflicts(f"cuda_arch={_arch}", when="+cuda", msg="partix needs cuda_arch=80 or later")

    def meson_args(self) -> "list[str]":
        spec = self.spec
        arguments = [
            "-Dmpi=" + ("ompi" if spec["mpi"].name == "openmpi" else "mpich"),
            "-Dcuda=" + ("enabled" if spec.satisfies("+cuda") else "disabled"),
            "-Dbenchmarks=" + ("enabled" if spec.satisfies("+benchmarks") else "disabled"),
            "-Dexamples=disabled",
            "-Dtests=disabled",
        ]
        if spec.satisfies("+cuda"):
            # The last one is also embedded as PTX, so it must be the newest.
            archs = sorted(spec.variants["cuda_arch"].value, key=capability)
            arguments.append("-Dgpu_arch=" + ",".join(archs))
        return arguments
