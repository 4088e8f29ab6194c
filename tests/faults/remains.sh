#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: remains.sh LAUNCHER... PROGRAM
# Runs remains.c with a /dev/shm, a /tmp and a System V of its own. Neither while the job lives nor
# after its death may they hold anything that the MPI library had not made before partix started.
set -euo pipefail
stock=/run/stock

if [[ $1 == --list ]]; then
    {
        find /dev/shm "$stock/tmp" -mindepth 1
        awk 'FNR > 1 { print FILENAME, $2 }' /proc/sysvipc/{shm,sem,msg}
    } | sort >"$stock/$2"
    exit
fi

if [[ $1 != --inside ]]; then
    if ((EUID != 0)) || ! unshare --mount --ipc true || ! grep -qw overlay /proc/filesystems; then
        echo 'SKIPPED: needs root, namespaces and overlayfs'
        exit 77
    fi
    exec unshare --mount --ipc "$BASH" "$0" --inside "$@"
fi
shift

# The programs may lie in /tmp, so it stays readable beneath a layer that takes what is written.
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /run
mkdir -p "$stock"/{tmp,work}
mount -t overlay overlay -o "lowerdir=/tmp,upperdir=$stock/tmp,workdir=$stock/work" /tmp
TEST_STOCK=$(realpath "$0")
export TEST_STOCK TMPDIR=/tmp

if "$@" || [[ ! -e $stock/alive ]]; then
    echo 'FAILED: the job did not get as far as being killed'
    exit 1
fi
"$TEST_STOCK" --list dead
new=$(sort -u "$stock"/{alive,dead} | comm -23 - "$stock/mpi")
[[ -z $new ]] || {
    echo "FAILED: partix made $new"
    exit 1
}
