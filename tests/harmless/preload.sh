#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: preload.sh LIBPARTIX_MPI STANDARD_USER ATFORK LAUNCHER...
# LD_PRELOAD reaches programs without MPI, or only some ranks.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=tests/install/common.sh
source "$here/../install/common.sh"
standard=$1 user=$2 atfork=$3
launcher=("${@:4}")

describe='grep -E "^(Sig(Cgt|Ign|Blk)|Threads)" /proc/self/status'
exits 0 env "LD_PRELOAD=$standard" sh -c "$describe"
[[ $output == "$(sh -c "$describe")" ]] || fail 'a program without MPI has changed'
exits 0 env "LD_PRELOAD=$standard" cat /proc/self/maps
says libpartix-mpi
never_says 'lib(ucs|mpi|partix\.)'

exits 0 "${launcher[@]}" -n 1 env "LD_PRELOAD=$standard" PARTIX_ALLOC_MEM=shared "$atfork"
says '^parent 7, child 0$'

with=(-n 1 env "LD_PRELOAD=$standard" PARTIX_START_TIMEOUT=1 "$user") without=(-n 1 "$user")
told='^partix: rank . ends the job: some ranks have not started partix'
exits 0 "$here/../faults/ends.sh" "$told" "${launcher[@]}" -n 1 -- "${with[@]:2}" : "${without[@]}"
exits 0 "$here/../faults/ends.sh" "$told" "${launcher[@]}" -n 1 -- "$user" : "${with[@]}"
