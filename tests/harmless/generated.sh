#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: generated.sh PROGRAM LIBPARTIX_MPI SEED EPISODES LAUNCHER...
# Compares what generated.c observes on the MPI library alone and with partix preloaded.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/../install/common.sh"
program=$1 standard=$2 seed=$3 episodes=$4
launcher=("${@:5}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{alone,library,shared}

exits 0 "${launcher[@]}" "$program" "$seed" "$episodes" "$work/alone" reference
(($(wc -l <"$work/alone/rank-1") >= episodes)) || fail 'the program observed too little'
for memory in library shared; do
    exits 0 "${launcher[@]}" env "LD_PRELOAD=$standard" PARTIX_SHOW_ROUTES=on \
        "PARTIX_ALLOC_MEM=$memory" "$program" "$seed" "$episodes" "$work/$memory"
    says '^partix: route from rank'
    exits 0 diff -r "$work/alone" "$work/$memory"
done
