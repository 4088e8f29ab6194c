#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Usage: wait-instructions.sh BUILD_DIRECTORY
# Counts, with callgrind, the instructions that libpartix-mpi.so adds to an ordinary MPI_Wait.
set -eu
build=$(realpath "${1:?usage: $0 BUILD_DIRECTORY}")
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
export UCX_NET_DEVICES=lo

per_wait() {
    LD_PRELOAD=$1 valgrind --quiet --tool=callgrind --toggle-collect=counted_waits \
        --callgrind-out-file="$directory/counts" "$build/bench/standard/standard-wait" \
        >"$directory/output"
    awk '/^waits:/ { waits = $2 } /^totals:/ { print $2 / waits }' \
        "$directory/output" "$directory/counts"
}

without=$(per_wait '')
with=$(per_wait "$build/src/libpartix-mpi.so")
awk -v without="$without" -v with="$with" 'BEGIN {
    printf "Instructions per ordinary MPI_Wait: %.1f alone, %.1f with libpartix-mpi.so\n", without, with
    printf "Added: %.1f. Target: at most 30, %s\n", with - without, with - without <= 30 ? "met" : "MISSED"
}'
