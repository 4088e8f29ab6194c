#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: settings-doc.sh PARTIX_INFO [--update]
# Compares the table in docs/settings.md with the one in the code, or rewrites it.
set -euo pipefail
doc=$(dirname "$0")/../../docs/settings.md
unset "${!PARTIX_@}"

rows=$("$1" --parsable | awk -F '[.=]' '
    $1 == "setting" { field[$3] = substr($0, index($0, "=") + 1) }
    $1 == "setting" && $3 == "help" {
        printf "| `%s` | %s | %s | %s |\n", $2,
            field["default"] == "" ? "none" : "`" field["default"] "`", field["takes"], field["help"]
    }')
wanted=$(rows=$rows awk '!/^\| `PARTIX_/ { print } /^\|---/ && !done++ { print ENVIRON["rows"] }' "$doc")

if [[ ${2-} == --update ]]; then
    echo "$wanted" >"$doc"
elif ! diff -u "$doc" - <<<"$wanted"; then
    echo "FAILED: docs/settings.md is out of date; run: $0 $1 --update" >&2
    exit 1
fi
