#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: info-gpus.sh PARTIX_INFO EMULATOR_LIBCUDA
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
info=(env "LD_PRELOAD=$2" EMULATOR_GPUS=abc "$1" --parsable)

exits 0 env PARTIX_DEVICES=0,2,1,2 "${info[@]}"
says '^cuda.found=[0-9]+\.[0-9]+$' '^gpu.count=3$' '^gpu.2.name=.' '^gpu.2.usable=yes$' \
    '^gpu.0.capability=[0-9]+\.[0-9]$' '^gpu.0.memory=[1-9][0-9]* MiB$'
exits 1 env PARTIX_DEVICES=0,3 "${info[@]}"
says '^setting.PARTIX_DEVICES.error=.*GPU 3'
