#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: text.sh UCX_TEXT UCX_SAVE
# Checks what partix reads from the saved output of each version of UCX, and of the one in use.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/../install/common.sh"
reader=$1
live=$(mktemp)
trap 'rm -f "$live"' EXIT
exits 0 "$2" "$live"

# usage: expect FILE SED_SCRIPT FACTS
expect() {
    local found
    found=$(sed "$2" "$1" | "$reader")
    [[ $found == "$3 " ]] || fail "$1, after sed '$2', reads as '$found', not '$3'"
}

# shellcheck disable=SC2016 # The dollar sign is sed's.
by_default='/\f/,$d' tcp_alone='1,/\f/d'
for file in "$(dirname "$0")"/saved/* "$live"; do
    expect "$file" "$tcp_alone" 'tcp by-tcp'
    # What the UCX in use has by default depends on the host.
    [[ $file == "$live" ]] || expect "$file" "$by_default" 'all auto tcp posix shared'

    # Transports that need hardware are given the line of TCP.
    expect "$file" "$tcp_alone; s|tcp/lo|rc_mlx5/mlx5_0:1|" 'infiniband fast rdma-or-gpu'
    expect "$file" "$tcp_alone; s|tcp/lo|srd/rdmap0s6:1|" 'fast rdma-or-gpu unsignalled'
    expect "$file" "$tcp_alone; s|tcp/lo|cuda_copy/cuda|" 'rdma-or-gpu'
    expect "$file" "$tcp_alone; s|tcp/lo|knem/memory|" 'knem'
done
