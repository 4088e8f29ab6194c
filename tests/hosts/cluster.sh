#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: cluster.sh [--loss PERCENT] RANKS[,RANKS...] MPIEXEC [ARGUMENT...]
#
# Runs an MPI job on a cluster of namespaces: 2,1 means two ranks on host1 and one on host2. Each
# host is joined by veth to a bridge on the "switch", where mpiexec runs. The switch drops PERCENT
# of the packets between hosts; $TEST_LINK cuts them off. The hosts share the directory $TEST_NOTES.
#
# All of it lives in anonymous namespaces, so it vanishes with this process, however that ends.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
PATH=$PATH:/usr/sbin:/sbin

skip() {
    echo "SKIPPED: $1"
    exit 77
}

if [[ $$ != 1 ]]; then
    hash ip nft || skip 'iproute2 or nftables is not installed'
    isolate=(unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc)
    ((EUID == 0)) || isolate+=(--map-root-user)
    refusal=$("${isolate[@]}" sh -ec 'ip link add name a type bridge
        ip link add name b type veth peer name c; nft add table bridge probe
        tc qdisc add dev b root tbf rate 1mbit burst 16k latency 50ms' 2>&1) ||
        skip "cannot make namespaces with a bridge, veth, nftables and tbf: $refusal"
    exec "${isolate[@]}" "$BASH" "$0" "$@"
fi
trap 'exit 143' TERM INT

loss=0
if [[ $1 == --loss ]]; then
    loss=$2
    shift 2
fi
IFS=, read -ra slots <<<"$1"
mpiexec=$2
shift 2

mount -t tmpfs tmpfs /run
mkdir /run/cluster
hostname switch
printf '127.0.0.1 localhost\n192.0.2.254 switch\n' >/run/cluster/hosts
mount --bind /run/cluster/hosts /etc/hosts
ip netns attach switch $$
ip link set lo up
ip link add name eth0 type bridge
ip address add 192.0.2.254/24 dev eth0
ip link set eth0 up

hosts='' ranks=0
for i in "${!slots[@]}"; do
    n=$((i + 1))
    hosts+=${hosts:+,}host$n:${slots[i]}
    ranks=$((ranks + slots[i]))
    echo "192.0.2.$n host$n" >>/run/cluster/hosts
    ip netns add host$n
    ip link add name port$n type veth peer name eth0 netns host$n
    ip link set port$n master eth0 up
    # Without segmentation offload, what the switch drops is one frame, as on a wire.
    ip -netns host$n -batch - <<END
link set lo up
address add 192.0.2.$n/24 dev eth0
link set eth0 $( ((loss == 0)) || echo gso_max_segs 1) up
END
done

# Only IP between hosts: address resolution would tell of a cut, and mpiexec must end the job.
nft -f - <<END
table bridge cluster {
    counter lost {}
    chain cut {}
    chain forward {
        type filter hook forward priority 0
        ether type ip jump cut
        ether type ip numgen random mod 100 < $loss counter name lost drop
    }
}
END

# Open MPI names its files by process id, and each cluster has the same ids.
export TMPDIR=/run/cluster
export UCX_NET_DEVICES=eth0 TEST_LINK=$here/link.sh TEST_NOTES=${TEST_NOTES:-/run/cluster}
if [[ $("$mpiexec" --version) == *HYDRA* ]]; then
    placement=(-launcher rsh -launcher-exec "$here/remote-shell.sh" -hosts "$hosts")
else
    placement=(--mca plm_ssh_agent "$here/remote-shell.sh" --mca plm_ssh_no_tree_spawn 1
        --host "$hosts" --allow-run-as-root --bind-to none --mca mpi_yield_when_idle 1
        --mca pml ob1 --mca btl 'self,sm,tcp')
fi
"$mpiexec" "${placement[@]}" -n "$ranks" "$@" &
wait $!

if ((loss > 0)); then
    lost=$(nft list counter bridge cluster lost | awk '$1 == "packets" { print $2 }')
    echo "the switch dropped $lost packets"
    ((lost > 0))
fi
