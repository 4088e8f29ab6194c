#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# usage: compilers.sh nvcc|clang COMPILER INCLUDE_FLAG...
# What users' compilers must accept, and what they must refuse with a message that helps.
set -eu
here=$(dirname "$0")
kind=$1
shift

# usage: refuses TEXT COMMAND...
refuses() {
    text=$1
    shift
    output=$("$@" 2>&1) && echo "accepted: $*" && exit 1
    case $output in
    *"$text"*) ;;
    *) printf 'expected "%s" in:\n%s\n' "$text" "$output" && exit 1 ;;
    esac
}

if [ "$kind" = nvcc ]; then
    set -- "$@" --extended-lambda -Werror=all-warnings -c -o /dev/null "$here/portable.cu"
    # The local array of Prequests must not need a stack.
    "$@" -arch=sm_80 -Xptxas=--warn-on-local-memory-usage
    "$@" -arch=sm_90 -G
    refuses -arch=sm_80 "$@" -arch=sm_75
    "$@" -arch=sm_75 -DHOST_ONLY
else
    set -- "$@" -O2 -Wall -Werror --cuda-path=/nonexistent -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda -nogpulib \
        -Xopenmp-target -march=sm_80 -S -o /dev/null "$here/offload.c"
    "$@"
    refuses 'do not work in an OpenMP target region' "$@" -DCALL_IN_TARGET
fi
