/* Errors that a program handles, and recording switched by MPI_Pcontrol, on one rank. */
#include "expect.h"

static int errors;

static void count_error(MPI_Comm *comm, int *code, ...)
{
    errors++;
}

int main(void)
{
    MPI_Errhandler counter;
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int flag;
    begin(1);
    MPI_Comm_create_errhandler(count_error, &counter);
    MPI_Comm_set_errhandler(world, counter);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, counter);
    MPI_Send(out, 1, MPI_INT, 5, 0, world);
    MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL);
    MPI_Isend(out, 1, MPI_INT, 0, -5, world, requests);
    MPI_Bcast(out, 1, MPI_DATATYPE_NULL, 0, world);
    REQUIRE(errors == 4);

    MPI_Irecv(in, 1, MPI_INT, 0, 1, world, &requests[0]);
    MPI_Test(&requests[0], &flag, statuses);
    MPI_Pcontrol(0);
    MPI_Irecv(in, 2, MPI_INT, 0, 2, world, &requests[1]);
    MPI_Barrier(world);
    MPI_Pcontrol(1);
    MPI_Send(out, 1, MPI_INT, 0, 1, world);
    MPI_Send(out, 2, MPI_INT, 0, 2, world);
    MPI_Waitall(2, requests, statuses);
    return MPI_Finalize();
}
