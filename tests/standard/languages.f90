! SPDX-License-Identifier: BSD-3-Clause
! One pair of requests passes between the two Fortran bindings, which reach C by different names.
module older_binding
  use mpi
  implicit none
  private
  public :: init_pair, mark_all
contains
  subroutine init_pair(sent, received, peer, comm, send, receive)
    integer, asynchronous :: sent(4), received(4)
    integer, intent(in) :: peer, comm
    integer, intent(out) :: send, receive
    integer :: ierror
    call MPI_Psend_init(sent, 4, 1_MPI_COUNT_KIND, MPI_INTEGER, peer, 0, comm, MPI_INFO_NULL, &
                        send, ierror)
    call MPI_Precv_init(received, 2, 2_MPI_COUNT_KIND, MPI_INTEGER, peer, 0, comm, MPI_INFO_NULL, &
                        receive, ierror)
  end subroutine

  subroutine mark_all(request)
    integer, intent(in) :: request
    integer :: ierror
    call MPI_Pready_range(0, 3, request, ierror)
  end subroutine
end module

program languages
  use mpi_f08
  use older_binding
  implicit none
  integer, asynchronous :: sent(4), received(4)
  integer :: rank
  type(MPI_Comm) :: comm
  type(MPI_Request) :: requests(3)
  type(MPI_Status) :: statuses(3)

  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_WORLD, comm)
  call MPI_Comm_rank(comm, rank)
  sent = [1, 2, 3, 4] + 10 * rank
  received = 0
  call init_pair(sent, received, 1 - rank, comm%MPI_VAL, requests(1)%MPI_VAL, requests(2)%MPI_VAL)
  call MPI_Startall(2, requests(1:2))
  call MPI_Ibarrier(comm, requests(3))
  call mark_all(requests(1)%MPI_VAL)
  call MPI_Waitall(3, requests, statuses)

  if (any(received /= [1, 2, 3, 4] + 10 * (1 - rank))) error stop 'wrong data'
  if (statuses(2)%MPI_SOURCE /= 1 - rank) error stop 'wrong source'
  if (requests(3) /= MPI_REQUEST_NULL) error stop 'the barrier is still there'
  call MPI_Request_free(requests(1))
  call MPI_Request_free(requests(2))
  if (requests(2) /= MPI_REQUEST_NULL) error stop 'the receive is still there'
  call MPI_Comm_free(comm)
  call MPI_Finalize()
end program
