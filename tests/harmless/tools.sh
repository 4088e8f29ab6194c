#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: tools.sh LIBPARTIX LIBPARTIX_MPI MPIX_USER STANDARD_USER BY_PMPI BY_NEXT LAUNCHER...
# Profilers see each of the program's calls once, and partix still serves it, in any order.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/../install/common.sh"
core=$1 standard=$2 mpix_user=$3 standard_user=$4 by_pmpi=$5 by_next=$6
launcher=("${@:7}")

# usage: profiled PROGRAM PRELOADED PATTERN...
profiled() {
    exits 0 "${launcher[@]}" -n 2 env "LD_PRELOAD=$2" PARTIX_SHOW_ROUTES=on "$1"
    says '^partix: route from rank 0' "${@:3}"
}

pmpi='^pmpi: 1 init, 1 split' next='^next: 1 init, 1 split'
few=', 1 wait, 0 pready$' all=', 3 wait, 1 pready$'
profiled "$mpix_user" "$by_pmpi:$core" "$pmpi$few"
profiled "$mpix_user" "$core:$by_pmpi" "$pmpi$few"
profiled "$mpix_user" "$by_next:$by_pmpi" "$pmpi$few" "$next$few"
profiled "$mpix_user" "$core:$by_next:$by_pmpi" "$pmpi$few" "$next$few"
profiled "$standard_user" "$by_pmpi:$standard" "$pmpi$all"
profiled "$standard_user" "$standard:$by_pmpi" "$pmpi$all"
profiled "$standard_user" "$standard:$core:$by_pmpi" "$pmpi$all"
profiled "$standard_user" "$core:$by_pmpi:$standard" "$pmpi$all"
profiled "$standard_user" "$by_next:$standard:$by_pmpi" "$pmpi$all" "$next$all"
# A tool that passes partix by sees the calls that partix hands on.
profiled "$standard_user" "$standard:$by_next" "$next$few"
profiled "$standard_user" "$standard:$by_next:$by_pmpi" "$pmpi$few" "$next$few"
