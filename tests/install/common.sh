#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Sourced by the scripts here. A check that fails shows the last command's output.

output=''

fail() {
    printf 'FAILED: %s\n%s\n' "$1" "$output" >&2
    exit 1
}

# usage: exits STATUS COMMAND...
exits() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    ((status == $1)) || fail "status $status, not $1, from: ${*:2}"
}

# usage: says PATTERN... ; each matches a line of the output
says() {
    local pattern
    for pattern; do
        grep -qE -- "$pattern" <<<"$output" || fail "no line matches $pattern"
    done
}

never_says() {
    ! grep -qE -- "$1" <<<"$output" || fail "a line matches $1"
}
