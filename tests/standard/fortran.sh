#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Usage: fortran.sh MPIFORT SOURCE WITNESS LIBPARTIX_MPI LAUNCHER...
# Runs a Fortran program on partix, first preloaded and then linked. FC names the compiler.
set -eu
mpifort=$1 source=$(realpath "$2") witness=$(realpath "$3") library=$(realpath "$4")
shift 4
export MPICH_FC="${FC:-gfortran}" OMPI_FC="${FC:-gfortran}"

rpath="-Wl,-rpath,$(dirname "$mpifort")/../lib"

directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
cd "$directory"

require() {
    echo "use mpi_f08; $2; end" >probe.f90
    if ! "$mpifort" -c probe.f90; then
        echo "SKIPPED: needs $1"
        exit 77
    fi
}
require "a compiler that reads this MPI library's modules" 'continue'
if ! grep -q '^ *use mpi$' "$source"; then
    require "the standard's MPI_Psend_init in mpi_f08; Open MPI 5.0 leaves out its info argument" \
        'type(MPI_Request) r; call MPI_Psend_init(i, 1, 1_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, &
         MPI_COMM_SELF, MPI_INFO_NULL, r)'
fi

"$mpifort" "$source" -o plain "$rpath"
"$@" -n 2 env LD_PRELOAD="$witness:$library" ./plain

"$mpifort" "$source" -o linked "$rpath" -Wl,--no-as-needed "$library" -Wl,-rpath,"$(dirname "$library")"
"$@" -n 2 env LD_PRELOAD="$witness" ./linked
