# SPDX-License-Identifier: BSD-3-Clause
"""Pass an array around a ring of ranks, one row per partition, with plain mpi4py 4.

mpiexec -n 2 env LD_PRELOAD=libpartix-mpi.so python3 -m mpi4py ring.py [--arrays cupy]
"""

import argparse
import importlib

from mpi4py import MPI

ROWS = 8
COLUMNS = 4096
ROUNDS = 5


def value(rank: int, round_number: int, row: int) -> int:
    """What a rank puts in a row."""
    return (rank * ROUNDS + round_number) * ROWS + row


def main() -> None:
    """Run the rounds, keep each row as it arrives, and check them all."""
    parser = argparse.ArgumentParser(description="A partitioned ring exchange.")
    parser.add_argument("--arrays", choices=["numpy", "cupy"], default="numpy")
    library = parser.parse_args().arrays
    xp = importlib.import_module(library)

    def finish_gpu_work() -> None:
        if library == "cupy":
            xp.cuda.get_current_stream().synchronize()

    comm = MPI.COMM_WORLD
    left = (comm.rank - 1) % comm.size
    right = (comm.rank + 1) % comm.size
    outgoing = xp.empty((ROWS, COLUMNS))
    incoming = xp.empty((ROWS, COLUMNS))
    kept = xp.empty((ROUNDS, ROWS, COLUMNS))
    send = comm.Psend_init(outgoing, ROWS, right)
    receive = comm.Precv_init(incoming, ROWS, left, tag=0)

    for round_number in range(ROUNDS):
        MPI.Prequest.Startall([send, receive])
        for row in range(ROWS):
            outgoing[row] = value(comm.rank, round_number, row)
            finish_gpu_work()
            send.Pready(row)
        for row in range(ROWS):
            while not receive.Parrived(row):
                pass
            kept[round_number, row] = incoming[row]
        MPI.Request.Waitall([send, receive])
        finish_gpu_work()  # the GPU reads `incoming` before the next round may overwrite it

    send.Free()
    receive.Free()
    for round_number in range(ROUNDS):
        for row in range(ROWS):
            if not (kept[round_number, row] == value(left, round_number, row)).all():
                raise SystemExit(f"rank {comm.rank}: row {row} of round {round_number} is wrong")
    if comm.rank == 0:
        print(f"verified {ROUNDS} rounds of {library} arrays on {comm.size} ranks")


if __name__ == "__main__":
    main()
