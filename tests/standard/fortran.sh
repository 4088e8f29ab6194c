#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Usage: fortran.sh MPIFORT SOURCE WITNESS LIBPARTIX_MPI LAUNCHER...
# Runs a Fortran program on partix, first preloaded and then linked. FC names the compiler.
set -eu
mpifort=$1 source=$(realpath "$2") witness=$(realpath "$3") library=$(realpath "$4")
shift 4
export MPICH_FC="${FC:-gfortran}" OMPI_FC="${FC:-gfortran}"

directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
cd "$directory"

echo 'use mpi_f08; end' >probe.f90
if ! "$mpifort" probe.f90 -o probe; then
    echo "SKIPPED: $MPICH_FC is missing or cannot read this MPI library's Fortran modules"
    exit 77
fi

"$mpifort" "$source" -o plain
"$@" -n 2 env LD_PRELOAD="$witness:$library" ./plain

"$mpifort" "$source" -o linked -Wl,--no-as-needed "$library" -Wl,-rpath,"$(dirname "$library")"
"$@" -n 2 env LD_PRELOAD="$witness" ./linked
