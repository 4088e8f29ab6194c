#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: ends.sh PATTERN LAUNCHER... -- PROGRAM [ARGUMENT...]
# Passes if the job ends, with whatever status, no check fails, and a rank prints the pattern.
set -euo pipefail
pattern=$1
shift

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

TEST_NOTES=$(mktemp -d)
export TEST_NOTES
trap 'rm -rf "$TEST_NOTES"' EXIT
log=$TEST_NOTES/log

status=0
"$(dirname "$0")/../support/capture.sh" timeout --kill-after 5 "${TEST_PATIENCE:-60}" "$@" \
    >"$log" 2>&1 || status=$?
cat "$log"

((status != 77)) || exit 77
((status != 124)) || fail 'the job hangs'
! grep -q FAILED "$log" || fail 'a check failed'
grep -qE "$pattern" "$log" || fail "the job ended with status $status, and without '$pattern'"
