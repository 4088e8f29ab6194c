#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Usage: fatal.sh TEXT COMMAND...   Passes if the command fails and prints the text.
text=$1
shift
output=$("$@" 2>&1)
status=$?
echo "$output"
[ "$status" -ne 0 ] && echo "$output" | grep -qF "$text"
