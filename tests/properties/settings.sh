#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: settings.sh PROGRAM LAUNCHER...
# Settings work in any case and with spaces around them, and a bad one is named in the error.
set -euo pipefail
program=$1
shift
launcher=("$@")
capture=$(dirname "$0")/../support/capture.sh

fail() {
    printf 'FAILED: %s\n%s\n' "$1" "$output" >&2
    exit 1
}

# usage: takes ROUTE SETTING...
takes() {
    output=$(env "${@:2}" "${launcher[@]}" -n 2 "$program" 2>&1) || fail "${*:2} was refused"
    [[ $output == "received 42 by $1" ]] || fail "${*:2} did not quietly give the $1 route"
}

# usage: names TEXT... ; checks the output of a job that has failed
names() {
    for text; do
        [[ $output == *"$text"* ]] || fail "the message does not name $text"
    done
}

refuses() {
    output=$(env "$1=$2" "$capture" "${launcher[@]}" -n 2 -- "$program" 2>&1) &&
        fail "$1=$2 was accepted"
    names "$1" "$2"
}

allowed_cpus=$(awk '$1 == "Cpus_allowed_list:" { print $2 }' /proc/self/status)

takes network 'PARTIX_ROUTE= NetWork ' 'PARTIX_PROGRESS_CPU=Inherit ' 'PARTIX_GPU_DIRECT= OFF'
takes staged PARTIX_ROUTE= PARTIX_PROGRESS_CPU= PARTIX_GPU_DIRECT=
takes staged PARTIX_ROUTE=AUTO "PARTIX_PROGRESS_CPU= $allowed_cpus " PARTIX_GPU_DIRECT=On
takes network PARTIX_ROUTE=staged PARTIX_UCX_TLS=tcp,self

# Nothing warns of a good name, or of those with which environment modules locate a package.
takes staged PARTIX_WATCHDOG=2m PARTIX_SHOW_ROUTES=no PARTIX_TRACE=Off PARTIX_ROOT=/opt/partix

refuses PARTIX_WATCHDOG soon
refuses PARTIX_ROUTE pigeon
refuses PARTIX_GPU_DIRECT perhaps
refuses PARTIX_PROGRESS_CPU 1-x
refuses PARTIX_PROGRESS_CPU 99999999999

output=$(PARTIX_UCX_TLS=pigeon "$capture" "${launcher[@]}" -n 2 -- "$program" 2>&1) &&
    fail 'no transport, and yet it ran'
names UCX pigeon

# One rank's bad setting must end the job, not hang the other rank.
output=$("$capture" "${launcher[@]}" -n 1 -- "$program" : \
    -n 1 -- env PARTIX_ROUTE=pigeon "$program" 2>&1) && fail 'a bad setting on one rank was accepted'
names PARTIX_ROUTE pigeon

# usage: warns COUNT PATTERN ; checks the output of a job that has run
warns() {
    [[ $output == *'received 42'* ]] || fail 'a misspelling stopped the job'
    [[ $(grep -c "^partix: warning: $2" <<<"$output") == "$1" ]] || fail "not $1 of '$2'"
}

output=$(PARTIX_PROGRESS_CPU=1023 "${launcher[@]}" -n 2 "$program" 2>&1) || true
warns 2 'rank . cannot use its CPU of PARTIX_PROGRESS_CPU'

# A job warns once of each name, whichever ranks have it.
output=$(PARTIX_RUOTE=network "${launcher[@]}" -n 1 "$program" : \
    -n 1 env partix_trace=on PARTIX_UCX_TLLS=tcp "$program" 2>&1) || true
warns 1 'PARTIX_RUOTE .* PARTIX_ROUTE$'
warns 1 'partix_trace .* PARTIX_TRACE$'
warns 2 ''
grep -q 'UCX *WARN.*PARTIX_UCX_TLLS' <<<"$output" || fail 'UCX did not warn of its own'

output=$(env PARTIX_X{1..40}=1 "${launcher[@]}" -n 2 "$program" 2>&1) || true
warns 16 PARTIX_X
warns 1 'there are more'
