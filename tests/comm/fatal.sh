#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Usage: fatal.sh TEXT LAUNCHER... -- PROGRAM...   Passes if the job fails and prints the text.
text=$1
shift
output=$("$(dirname "$0")/../support/capture.sh" "$@" 2>&1)
status=$?
echo "$output"
[ "$status" -ne 0 ] && echo "$output" | grep -qF "$text"
