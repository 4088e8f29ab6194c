#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: info.sh PARTIX_INFO VERSION MPI_VERSION UCX_VERSION
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
info=$1 version=$2 mpi=$3 ucx=$4
unset "${!PARTIX_@}"

exits 0 "$info"
says '^GPUs$' '^  PARTIX_ROUTE$' "^  version +$version$"
exits 0 "$info" --parsable
says "^partix.version=$version$" "^mpi.built=(.* $mpi|the standard ABI of MPI 5)$" "^mpi.found=.* $mpi$" '^mpi.path=/.*libmpi' \
    "^ucx.built=${ucx%.*}$" "^ucx.found=$ucx$" '^cuda.built=(none|[0-9]+\.[0-9]+)$' \
    '^gpu.count=[0-9]+$' '^setting.PARTIX_ROUTE.value=auto$' '^setting.PARTIX_ROUTE.source=default$'
never_says '\.error=|^warning'

exits 0 "$info" --version
says "^partix $version$"
exits 0 "$info" --help
says --parsable
exits 2 "$info" --pigeon
says pigeon
exits 2 "$info" pigeon
"$info" >/dev/full 2>&1 && fail 'a failed write went unnoticed'

for time in 30 0.5 .5 ' 30 S ' 500ms 2m '2 min' 1h 1000h 0 0s OFF ''; do
    exits 0 env "PARTIX_WATCHDOG=$time" "$info" -p
    says "^setting.PARTIX_WATCHDOG.value=$time$" '^setting.PARTIX_WATCHDOG.source=environment$'
done
for time in -1 s . 1,5 1e3 3x 1.2.3 0.1ms 1001h "$(printf '9%.0s' {1..400})" nan; do
    exits 1 env "PARTIX_WATCHDOG=$time" "$info" -p
    says '^setting.PARTIX_WATCHDOG.error=.* must be off or a time'
done

# Every bad value is flagged, not just the first.
exits 1 env PARTIX_ROUTE=pigeon PARTIX_DEVICES=0,x PARTIX_SHOW_ROUTES=2 \
    "PARTIX_TRACE=$(printf 'x%.0s' {1..5000})" "$info" -p
says ^setting.PARTIX_{ROUTE,DEVICES,SHOW_ROUTES,TRACE}.error=

# A value cannot forge a line or command the terminal, and printf gives it back.
text=$'a\nmpi.found=forged\e[2J\\n%s=\xc3\xa9 z'
for option in --parsable --; do
    exits 1 env "PARTIX_ROUTE=$text" "PARTIX_TRACE=$text" $'PARTIX_\e[2J=1' "$info" "$option"
    never_says $'^mpi.found=forged|\e'
done
exits 0 env "PARTIX_TRACE=$text" "$info" -p
[[ $(printf %b "$(sed -n 's/^setting.PARTIX_TRACE.value=//p' <<<"$output")") == "$text" ]] ||
    fail 'the value did not come back'

while read -r name nearest; do
    exits 0 env "$name=1" "$info" -p
    says "^warning.0=$name .* the nearest is $nearest$"
done <<'END'
PARTIX_ROUTES PARTIX_ROUTE
PARTIX_SHOW_ROUTE PARTIX_SHOW_ROUTES
PARTIX_GPUDIRECT PARTIX_GPU_DIRECT
PARTIX_CPU PARTIX_PROGRESS_CPU
PARTIX_TRACE_FILE PARTIX_TRACE
PARTX_DEVICES PARTIX_DEVICES
partix_watchdog PARTIX_WATCHDOG
partix_ucx_tls PARTIX_UCX_TLS
PARTIX_UXC_TLS PARTIX_UCX_TLS
END
exits 0 env "PARTIX_$(printf 'A%.0s' {1..5000})=1" "$info" -p
says '^warning.0=PARTIX_A{20,100} '
exits 0 env PARTIX_UCX_TLS=tcp partix_DIR=/opt MATRIX_TRACE=1 "$info" -p
never_says ^warning
