#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: verify.sh sound|unsafe|stuck MODEL.pml [-DNAME[=VALUE]...]
# Searches a model with Spin, and succeeds if the verdict is the expected one:
#   sound   the search was complete and found nothing
#   unsafe  an assertion fails
#   stuck   there is a deadlock, or a fair run that never gets where it should
set -euo pipefail
expected=$1
model=$(realpath "$2")
shift 2

if ! command -v spin >/dev/null; then
    echo 'SKIPPED: spin is not installed'
    exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A formula about loops that poll each other holds only under weak fairness, and its name says so.
if grep -q '^ltl fair_' "$model"; then
    build=(-DNFAIR=3) search=(-a -f)
elif grep -q '^ltl ' "$model"; then
    build=() search=(-a)
else
    build=(-DSAFETY) search=()
fi
# Planted faults are found early, so compiling is what takes their time.
[[ $expected == sound ]] && build+=(-O1)

spin "$@" -a "$model"
gcc -w -DMEMLIM=4096 "${build[@]}" -o pan pan.c
./pan -n -m200000 -w22 "${search[@]}" >report

if grep -q '^pan:1: assertion violated' report; then
    verdict=unsafe
elif grep -qE '^pan:1: (acceptance cycle|invalid end state)' report; then
    verdict=stuck
elif grep -q 'errors: 0$' report && grep -q '^Full statespace search' report &&
    ! grep -qiE 'not completed|too small|out of memory|MEMLIM' report; then
    verdict=sound
else
    verdict=incomplete
fi

if [[ $verdict != "$expected" ]]; then
    cat report
    if [[ $verdict == unsafe || $verdict == stuck ]]; then
        spin "$@" -k ./*.trail -p -g "$model" | tail -n 300
    fi
    echo "FAILED: expected $expected, found $verdict"
    exit 1
fi
grep -E '^pan:1:|states, stored' report
echo "$verdict, as expected"
