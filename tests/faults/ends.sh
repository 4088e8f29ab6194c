#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: ends.sh PATTERN LAUNCHER... -- PROGRAM [ARGUMENT...]
# Passes if the job ends, with whatever status, no check fails, and a rank prints the pattern.
set -euo pipefail
pattern=$1
shift
launcher=()
while [[ $1 != -- ]]; do
    launcher+=("$1")
    shift
done
shift

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

TEST_NOTES=$(mktemp -d)
export TEST_NOTES
trap 'rm -rf "$TEST_NOTES"' EXIT
log=$TEST_NOTES/log
touch "$log"

# The ranks write to a file, since a launcher that is ending a job drops their output. They keep
# its pipes open, or Open MPI's may hang.
status=0
# shellcheck disable=SC2016
timeout --kill-after 5 "${TEST_PATIENCE:-60}" "${launcher[@]}" \
    bash -c 'exec {out}>&1 {err}>&2; exec "$@" >>"$0" 2>&1' "$log" "$@" || status=$?
cat "$log"

((status != 77)) || exit 77
((status != 124)) || fail 'the job hangs'
! grep -q FAILED "$log" || fail 'a check failed'
grep -qE "$pattern" "$log" || fail "the job ended with status $status, and without '$pattern'"
