#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: segments.sh PROGRAM LAUNCHER...
# No segment that the killed program had may be left.
set -euo pipefail
program=$1
shift

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

output=$("$(dirname "$0")/../support/capture.sh" "$@" -n 2 -- "$program" 2>&1) &&
    fail 'the job was not killed'
echo "$output"
[[ $(grep -c 'is ready to die' <<<"$output") == 2 ]] || fail 'a rank ended before its checks did'

while read -r _ path; do
    [[ $path == *' (deleted)' ]] || fail "$path had a name, which outlives a killed process"
    [[ ! -e ${path% (deleted)} ]] || fail "$path is left"
done < <(grep '^segment ' <<<"$output")
