#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: wrong-mpi.sh STARTER PARTIX_INFO LIBPARTIX LIBPARTIX_MPI FOREIGN OLDER NEWER UNWRAPPED LAUNCHER...
# Beside an MPI library that does not fit, partix ends the program with a message.
# UNWRAPPED is 1 if NEWER has request calls that the real library lacks.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
starter=$1 info=$2 core=$3 standard=$4 foreign=$5 older=$6 newer=$7 unwrapped=$8
launcher=("${@:9}")

# usage: refuses PRELOADED [OPENED]
refuses() {
    exits 1 env "LD_PRELOAD=$1" "$starter" "${@:2}"
    says '^partix: built for (MPICH|Open MPI|the standard ABI of MPI) [0-9.]+, but .* Pigeon MPI 1\.2 \(.*/libmpi-.*\.so\)'
}

for partix in "$core" "$standard"; do
    for fake in "$foreign" "$older"; do
        refuses "$partix:$fake"
    done
    refuses "$partix" "$foreign"
    refuses "$partix" "$newer"

    # An older library of the same family does no harm behind the real one.
    exits 0 "${launcher[@]}" -n 1 env "LD_PRELOAD=$partix" "$starter" "$older"
    says ^started
done

# An MPI library that comes first takes every MPI_ call, but not the MPIX_ calls.
for fake in "$foreign" "$older"; do
    refuses "$fake:$core"
    refuses "$fake" "$core"
done

if ((unwrapped)); then
    refuses "$standard:$newer"
    says 'would not see'
fi

exits 1 env "LD_PRELOAD=$foreign" "$info" --parsable
says '^mpi.found=Pigeon MPI 1\.2$' '^mpi.error=built for' '^setting\.'
exits 0 env "LD_PRELOAD=$newer" "$info" --parsable
