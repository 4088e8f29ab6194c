#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: link.sh cut|mend|slow|fast
# From any host of cluster.sh: makes the switch drop all packets between hosts, silently, or not;
# or limit the traffic to host2 to 100 kB a second, or not.
set -euo pipefail

case $1 in
cut) change=(nft add rule bridge cluster cut drop) ;;
mend) change=(nft flush chain bridge cluster cut) ;;
slow) change=(tc qdisc add dev port2 root tbf rate 100kbps burst 16k latency 50ms) ;;
fast) change=(tc qdisc del dev port2 root) ;;
*) exit 2 ;;
esac
exec nsenter --net=/run/netns/switch "${change[@]}"
