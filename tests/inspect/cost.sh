#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Usage: cost.sh BUILD_DIRECTORY
# Counts, with callgrind, the instructions of a call with and without the watchdog and the trace.
set -eu
build=$(realpath "${1:?usage: $0 BUILD_DIRECTORY}")
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
export UCX_NET_DEVICES=lo PARTIX_ROUTE=staged

for call in Pready Start; do
    for setting in PARTIX_WATCHDOG=off PARTIX_WATCHDOG=100 PARTIX_TRACE=/dev/null; do
        env "$setting" valgrind --quiet --tool=callgrind --toggle-collect="counted_$call" \
            --callgrind-out-file="$directory/counts" "$build/tests/inspect/inspect-cost" \
            >"$directory/output"
        awk -v call="$call" -v setting="$setting" '$1 == call { calls = $2 }
            /^totals:/ { printf "%s, %s: %.1f\n", call, setting, $2 / calls }' \
            "$directory/output" "$directory/counts"
    done
done
