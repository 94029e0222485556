! Two ranks, through mpif.h, or with -DMODULE or -DF08 through a module.
module callbacks
contains
    subroutine on_delete(comm, key, value, state, error)
#ifdef F08
        use mpi_f08
        type(MPI_Comm) :: comm
#else
        use mpi
        integer :: comm
#endif
        integer :: key, error
        integer(MPI_ADDRESS_KIND) :: value, state
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end subroutine
end module

program bindings
    use callbacks
#if defined F08
    use mpi_f08
    implicit none
    type(MPI_Request) :: requests(2)
    type(MPI_Datatype) :: absolute
    type(MPI_Comm) :: reversed
#else
#if defined MODULE
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: requests(2), absolute, reversed
#endif
    integer :: rank, peer, error, key, length, index, counts(2), places(2)
    integer, volatile :: out(8), in(8)
    integer(MPI_ADDRESS_KIND) :: address(1), zero = 0
    character(MPI_MAX_OBJECT_NAME) :: name
    logical :: flag

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    peer = 1 - rank
    out = 10 + rank
    if (MPI_Wtick() <= 0 .or. MPI_Wtick() > 1) error stop 1

    call MPI_Irecv(in, 8, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(out, 2, MPI_INTEGER, peer, 1, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    if (in(2) /= 10 + peer) error stop 2

    call MPI_Get_address(out, address(1), error)
    call MPI_Type_create_hindexed(1, [3], address, MPI_INTEGER, absolute, error)
    call MPI_Type_commit(absolute, error)
    call MPI_Irecv(in, 8, MPI_INTEGER, peer, 2, MPI_COMM_WORLD, requests(2), error)
    call MPI_Send(MPI_BOTTOM, 1, absolute, peer, 2, MPI_COMM_WORLD, error)
    call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, error)
    if (in(3) /= 10 + peer) error stop 3

    call MPI_Comm_split(MPI_COMM_WORLD, 0, peer, reversed, error)
    call MPI_Comm_set_name(reversed, 'other way', error)
    call MPI_Comm_get_name(reversed, name, length, error)
    if (name /= 'other way') error stop 4
    call MPI_Allreduce(MPI_IN_PLACE, out, 4, MPI_INTEGER, MPI_SUM, reversed, error)
    if (out(4) /= 21) error stop 5
    ! Fortran layers ask for the communicator's size here.
    counts = [1, 2]
    places = [0, 1]
    call MPI_Allgatherv(out, 1 + rank, MPI_INTEGER, in, counts, places, MPI_INTEGER, MPI_COMM_WORLD, error)

    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, key, zero, error)
    call MPI_Comm_set_attr(MPI_COMM_SELF, key, zero, error)
    call MPI_Finalize(error)
    call MPI_Finalized(flag, error)
    if (.not. flag .or. error /= MPI_SUCCESS) error stop 6
end program
