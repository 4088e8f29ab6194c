#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Usage: python.sh SCRIPT numpy|cupy WITNESS LIBPARTIX_MPI LAUNCHER...
# Runs an mpi4py program on partix, with the python3 on the PATH.
set -eu
script=$1 arrays=$2 witness=$(realpath "$3") library=$(realpath "$4")
shift 4

require() {
    if ! python3 -c "$2" 2>/dev/null; then
        echo "SKIPPED: needs $1"
        exit 77
    fi
}
require 'mpi4py 4 and NumPy' 'import mpi4py, numpy; assert int(mpi4py.__version__.split(".")[0]) >= 4'
if [ "$arrays" = cupy ]; then
    require 'CuPy and a GPU' 'import cupy; assert cupy.cuda.runtime.getDeviceCount() > 0'
fi

# mpi4py's wheel must find the MPI library that partix was built for. It asks for libmpi.so.12,
# which Debian calls libmpich.so.12.
mpi=$(ldd "$(dirname "$library")/libpartix.so" | awk '$1 ~ /^libmpi/ { print $3; exit }')
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
case $mpi in
*/libmpich.so.12) ln -s "$mpi" "$directory/libmpi.so.12" ;;
esac
export LD_LIBRARY_PATH="$directory:${mpi%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

# python3 may be a version manager's script, which must not get the preloaded libraries.
python=$(python3 -c 'import sys; print(sys.executable)')
"$@" -n 2 env LD_PRELOAD="$witness:$library" "$python" -m mpi4py "$script" --arrays "$arrays"
