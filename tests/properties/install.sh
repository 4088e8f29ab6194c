#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: install.sh BUILD_DIRECTORY SOURCE LAUNCHER...
# A program builds from the installed files and pkg-config's flags alone, and runs.
set -euo pipefail
build=$1 source=$2
shift 2

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
meson install -C "$build" --quiet --destdir "$root"

# The files name the configured prefix, but lie under $root.
pc_directory=$(dirname "$(find "$root" -name partix.pc)")
sed -i "s|^prefix=|&$root|" "$pc_directory"/*.pc
export PKG_CONFIG_PATH=$pc_directory${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

for package in partix partix-mpi; do
    read -ra flags < <(pkg-config --cflags --libs "$package")
    libdir=$(pkg-config --variable=libdir "$package")
    "${CC:-cc}" -std=c11 -Wall -Wextra -Wpedantic -Werror "$source" -o "$root/program" "${flags[@]}"

    libraries=$(LD_LIBRARY_PATH=$libdir ldd "$root/program")
    grep -F "=> $libdir/libpartix.so" <<<"$libraries"
    output=$(LD_LIBRARY_PATH=$libdir "$@" -n 2 "$root/program")
    grep -x 'received 42 by staged' <<<"$output"
done
