#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: capture.sh LAUNCHER... -- PROGRAM [ARGUMENT...] [: OPTION... -- PROGRAM...]
# Runs a job, and then prints all that its ranks wrote, which a launcher drops once it is ending one.
set -euo pipefail
log=$(mktemp)
trap 'cat "$log"; rm "$log"' EXIT

# The ranks keep the launcher's pipes open, or Open MPI's may hang.
# shellcheck disable=SC2016
to_log=(bash -c 'exec {out}>&1 {err}>&2; exec "$@" >>"$0" 2>&1' "$log")
command=()
for word; do
    if [[ $word == -- ]]; then
        command+=("${to_log[@]}")
    else
        command+=("$word")
    fi
done
"${command[@]}"
