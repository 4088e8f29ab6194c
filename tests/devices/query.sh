#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# usage: query.sh PROGRAM HOLLOW_DRIVER STUB_DRIVER LAUNCHER...
set -eu
program=$1 hollow=$2 stub=$3
shift 3
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT

# A UCX with CUDA support would load these drivers too.
export UCX_MODULES=^cuda
CUDA_VISIBLE_DEVICES='' "$@" -n 1 "$program" 'there is no usable GPU'

export LD_LIBRARY_PATH="$directory${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
echo 'not a library' >"$directory/libcuda.so.1"
"$@" -n 1 "$program" 'no CUDA driver loads'
cp "$hollow" "$directory/libcuda.so.1"
"$@" -n 1 "$program" 'too old or broken'
if [ "$stub" != no-cuda ]; then
    cp "$stub" "$directory/libcuda.so.1"
    "$@" -n 1 "$program" "the toolkit's stub"
fi
