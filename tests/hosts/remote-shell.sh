#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: remote-shell.sh HOST COMMAND...
# Stands in for rsh inside cluster.sh. UCX and partix tell hosts apart by their boot id.
set -euo pipefail

if [[ $1 != --inside ]]; then
    exec ip netns exec "$1" unshare --uts --ipc "$BASH" "$0" --inside "$@"
fi
host=$2
shift 2

hostname "$host"
mount -t tmpfs tmpfs /dev/shm
cat /proc/sys/kernel/random/uuid >"/run/cluster/$host.boot"
mount --bind "/run/cluster/$host.boot" /proc/sys/kernel/random/boot_id
exec sh -c "$*"
