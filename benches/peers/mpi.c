/* The loops of the MPI benchmark, on one rank: `mpi WORK ROUNDS`. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { OUTSTANDING = 10000 };
static MPI_Request requests[2 * OUTSTANDING];
static int in[OUTSTANDING], out;

static void exchange(void)
{
    MPI_Irecv(in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Every request lives through thousands of others, and is completed with a call of its own. */
static void exchange_many(void)
{
    for (int i = 0; i < OUTSTANDING / 2; i++) {
        MPI_Irecv(&in[i], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[2 * i]);
        MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[2 * i + 1]);
    }
    for (int i = 0; i < OUTSTANDING / 2; i++) MPI_Waitall(2, &requests[2 * i], MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    const char *work = argv[1];
    long rounds = atol(argv[2]);
    int flag, provided;
    MPI_Init_thread(NULL, NULL, strcmp(work, "multiple") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
    if (!strcmp(work, "outstanding")) {
        for (; rounds > 0; rounds -= OUTSTANDING / 2) exchange_many();
    } else if (!strcmp(work, "iprobe")) {
        while (rounds--) MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    } else if (!strcmp(work, "test")) {
        MPI_Irecv(in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, requests);
        while (rounds--) MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    } else {
        while (rounds--) exchange();
    }
    return MPI_Finalize();
}
