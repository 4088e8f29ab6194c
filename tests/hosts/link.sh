#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# usage: link.sh cut|mend
# From any host of cluster.sh: makes the switch drop all packets between hosts, silently, or not.
set -euo pipefail

case $1 in
cut) change='add rule bridge cluster cut drop' ;;
mend) change='flush chain bridge cluster cut' ;;
*) exit 2 ;;
esac
exec nsenter --net=/run/netns/switch nft "$change"
