! SPDX-License-Identifier: BSD-3-Clause
! Passes an array around a ring of ranks, one column per partition, with plain `use mpi`.
!
!   mpifort ring_mpi.f90 -o ring $(pkg-config --libs partix-mpi) && mpiexec -n 2 ./ring
program ring
  use mpi
  implicit none
  integer, parameter :: columns = 8, rounds = 5
  integer(MPI_COUNT_KIND), parameter :: rows = 4096
  integer, asynchronous :: outgoing(rows, columns), incoming(rows, columns)
  integer :: rank, ranks, left, right, round, column, ierror
  integer :: line
  integer :: requests(2)

  call MPI_Init(ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., line, ierror)
  call MPI_Comm_rank(line, rank, ierror)
  call MPI_Cart_shift(line, 0, 1, left, right, ierror)
  call MPI_Psend_init(outgoing, columns, rows, MPI_INTEGER, right, 0, line, MPI_INFO_NULL, &
                      requests(1), ierror)
  call MPI_Precv_init(incoming, columns, rows, MPI_INTEGER, left, 0, line, MPI_INFO_NULL, &
                      requests(2), ierror)

  do round = 1, rounds
    call MPI_Startall(2, requests, ierror)
    ! Partitions are numbered from 0 in Fortran too.
    do column = 1, columns
      outgoing(:, column) = (rank * rounds + round) * columns + column
      call MPI_Pready(column - 1, requests(1), ierror)
    end do
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    do column = 1, columns
      if (any(incoming(:, column) /= (left * rounds + round) * columns + column)) &
        error stop 'wrong data'
    end do
  end do

  call MPI_Request_free(requests(1), ierror)
  call MPI_Request_free(requests(2), ierror)
  call MPI_Comm_free(line, ierror)
  if (rank == 0) print '(a, i0, a, i0, a)', 'verified ', rounds, ' rounds on ', ranks, ' ranks'
  call MPI_Finalize(ierror)
end program
