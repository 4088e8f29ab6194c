#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: symbols.sh LIBPARTIX LIBPARTIX_MPI [ARCHIVE...]
# The libraries export what the headers declare, with versions, and the MPI wrappers; nothing else.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
root=$(dirname "$0")/../..
libraries=("$1" "$2")
export LC_ALL=C

# usage: declared DIRECTORY
declared() {
    find "$1" -name '*.h' -exec grep -Pzoh '(?m)^PARTIX_API [^(;]*\b\K\w+(?=\()' {} + |
        tr '\0' '\n' | sort -u
}

# usage: defined NM_ARGUMENT... ; leaves out the versions' own symbols
defined() {
    nm --defined-only "$@" | awk 'NF == 3 && $2 != "A" { print $3 }' | sort -u
}

# usage: with_version PATTERN
with_version() {
    defined -D "${libraries[@]}" | sed -n "s/@@$1\$//p" | sort
}

# usage: same WHAT EXPECTED ACTUAL
same() {
    [[ -n $2 ]] || fail "nothing to compare for $1"
    exits 0 diff --label "expected $1" --label found -u <(echo "$2") <(echo "$3")
}

exits 0 readelf -d "${libraries[@]}"
says 'soname: \[libpartix\.so\.0\]' 'soname: \[libpartix-mpi\.so\.0\]'

same 'public names' "$(declared "$root/include")" "$(with_version 'PARTIX_[0-9.]*')"
same 'private names' "$(declared "$root/src")" "$(with_version PARTIX_PRIVATE)"
released=$(cat "$root/tests/install/released.txt")
same 'released names' "$released" "$(defined -D "${libraries[@]}" | grep -xFf <(echo "$released"))"

mpi=$(ldd "$1" | awk '$1 ~ /^libmpi/ { print $3 }')
unversioned=$(defined -D "${libraries[@]}" | grep -v @)
same 'MPI wrappers' "$unversioned" "$(defined -D "$mpi" | grep -xFf <(echo "$unversioned"))"

if (($# > 2)); then
    same 'names in the archives' "$(defined -D "${libraries[@]}" | sed 's/@.*//' | sort -u)" \
        "$(defined -g "${@:3}")"
    exits 0 readelf -SW "${@:3}"
    says ' \.text'
    never_says ' \.gnu\.lto_'
fi
