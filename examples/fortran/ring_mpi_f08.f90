! SPDX-License-Identifier: BSD-3-Clause
! Passes an array around a ring of ranks, one column per partition, with plain `use mpi_f08`.
!
!   mpifort ring_mpi_f08.f90 -o ring $(pkg-config --libs partix-mpi) && mpiexec -n 2 ./ring
program ring
  use mpi_f08
  implicit none
  integer, parameter :: columns = 8, rounds = 5
  integer(MPI_COUNT_KIND), parameter :: rows = 4096
  integer, asynchronous :: outgoing(rows, columns), incoming(rows, columns)
  integer :: rank, ranks, left, right, round, column
  type(MPI_Comm) :: line
  type(MPI_Request) :: requests(2)
  logical :: arrived

  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., line)
  call MPI_Comm_rank(line, rank)
  call MPI_Cart_shift(line, 0, 1, left, right)
  call MPI_Psend_init(outgoing, columns, rows, MPI_INTEGER, right, 0, line, MPI_INFO_NULL, &
                      requests(1))
  call MPI_Precv_init(incoming, columns, rows, MPI_INTEGER, left, 0, line, MPI_INFO_NULL, &
                      requests(2))

  do round = 1, rounds
    call MPI_Startall(2, requests)
    ! Partitions are numbered from 0 in Fortran too.
    do column = 1, columns
      outgoing(:, column) = (rank * rounds + round) * columns + column
      call MPI_Pready(column - 1, requests(1))
    end do
    do column = 1, columns
      arrived = .false.
      do while (.not. arrived)
        call MPI_Parrived(requests(2), column - 1, arrived)
      end do
      if (any(incoming(:, column) /= (left * rounds + round) * columns + column)) &
        error stop 'wrong data'
    end do
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  end do

  call MPI_Request_free(requests(1))
  call MPI_Request_free(requests(2))
  call MPI_Comm_free(line)
  if (rank == 0) print '(a, i0, a, i0, a)', 'verified ', rounds, ' rounds on ', ranks, ' ranks'
  call MPI_Finalize()
end program
