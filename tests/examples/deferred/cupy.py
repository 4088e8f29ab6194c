# SPDX-License-Identifier: BSD-3-Clause
"""Takes the place of CuPy. Arrays are NumPy's, but an assignment runs as late as a stream may run
it: at the next synchronisation, which on rank 0 first takes a while."""

import time
from types import SimpleNamespace
from typing import Any

import numpy

LATE_SECONDS = 0.02
queued: list[tuple["Array", Any, Any]] = []


class Array(numpy.ndarray[Any, Any]):
    """An array whose assignments wait in the stream."""

    def __setitem__(self, key: Any, value: Any) -> None:
        queued.append((self, key, value))


def empty(shape: tuple[int, ...]) -> Array:
    """As cupy.empty."""
    return numpy.zeros(shape).view(Array)


def synchronize() -> None:
    """Runs the stream's work."""
    from mpi4py import MPI  # not at the top: the launcher's script imports this file without MPI

    if MPI.COMM_WORLD.rank == 0:
        time.sleep(LATE_SECONDS)
    for array, key, value in queued:
        numpy.asarray(array)[key] = value
    queued.clear()


cuda = SimpleNamespace(
    get_current_stream=lambda: SimpleNamespace(synchronize=synchronize),
    runtime=SimpleNamespace(getDeviceCount=lambda: 1),
)
