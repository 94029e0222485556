! Three loops of mpi.c, in Fortran.
program loops
    use mpi
    implicit none
    character(20) :: work, text
    integer :: rounds, round, requests(2), error, out
    integer, volatile :: in
    logical :: flag

    call get_command_argument(1, work)
    call get_command_argument(2, text)
    read (text, *) rounds
    call MPI_Init(error)
    select case (work)
    case ('iprobe')
        do round = 1, rounds
            call MPI_Iprobe(0, 0, MPI_COMM_WORLD, flag, MPI_STATUS_IGNORE, error)
        end do
    case ('test')
        call MPI_Irecv(in, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1), error)
        do round = 1, rounds
            call MPI_Test(requests(1), flag, MPI_STATUS_IGNORE, error)
        end do
        call MPI_Send(out, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, error)
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
    case default
        do round = 1, rounds
            call MPI_Irecv(in, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1), error)
            call MPI_Isend(out, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(2), error)
            call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
        end do
    end select
    call MPI_Finalize(error)
end program
