#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Binds ranks to emulator devices. usage: bind.sh PROGRAM LAUNCHER...
set -eu
program=$1
shift
launcher=$*

expect() {
    case $output in
    *"$1"*) ;;
    *) printf 'expected "%s" in:\n%s\n' "$1" "$output" && exit 1 ;;
    esac
}

# usage: run RANKS DEVICES LIST [MORE OF THE LAUNCHER'S ARGUMENTS]
run() {
    ranks=$1 devices=$2 list=$3
    shift 3
    echo "$ranks ranks on '$devices' with '$list'"
    # shellcheck disable=SC2086 # the launcher has arguments
    output=$($launcher -n "$ranks" env EMULATOR_GPUS="$devices" PARTIX_DEVICES="$list" \
        "$program" "$@" 2>&1) || { echo "$output" && exit 1; }
}

run 5 abc ' 0, 2 ,1,2 '
expect 'bound: 0/0 2/1 1/2 2/1 0/0.'
run 3 a-c ' '
expect 'bound: 0/0 2/1 0/0.'
run 3 ab '' announce
expect 'partix: ranks 0, 2 share GPU 0 (a host emulator, not a GPU) on '
[ "$(echo "$output" | grep -c share)" = 1 ]

# Each rank numbers the GPUs in its own way.
run 1 a '' : -n 1 env EMULATOR_GPUS=b "$program" : -n 1 env EMULATOR_GPUS=cba "$program"
expect 'bound: 0/0 0/1 2/0.'

run 2 "$(printf '%0200d' 0)" "$(seq -s, 199 -1 0),$(seq -s, 0 199)"
expect 'bound: 199/0 198/0.'

refuse() {
    run 1 a-c "$1"
    expect 'rank 0: bad list'
    expect "$2"
}
refuse 0,3 'names GPU 3, but the process sees 3'
refuse 99999999999999999999 'names GPU 99999999999999999999,'
refuse 0,1 'names GPU 1, which is unusable: its compute mode is prohibited'
refuse '0 2' 'has "0 2" in place'
refuse -1 'has "-1" in place'
refuse 0,,2 'has "" in place'
refuse 0, 'has "" in place'

run 2 Va ''
expect 'bound: 1/0 1/0.'
run 1 Va 0
expect 'which is unusable: partix has no kernels for this GPU'

run 1 - ''
expect 'there is no usable GPU'
run 1 a '' : -n 1 env EMULATOR_GPUS= "$program"
expect 'rank 0: error'
expect 'rank 1: error'
expect 'on rank 1, there is no usable GPU'
