/* Rank 1 brings the job down in the way that the argument names, while the others wait for it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <scorep/SCOREP_User.h>

#define IS(name) (!strcmp(argv[1], name))

int main(int argc, char **argv)
{
    int rank, word;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 100; i++) {
        SCOREP_USER_REGION_BY_NAME_BEGIN("step", SCOREP_USER_REGION_TYPE_COMMON);
        SCOREP_USER_REGION_BY_NAME_END("step");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (IS("_exit") || IS("exec")) {
        MPI_Finalize();
        if (rank == 1 && IS("exec"))
            execlp("true", "true", NULL);
        if (rank == 1)
            _exit(0);
        return 0;
    }
    if (rank != 1)
        MPI_Barrier(MPI_COMM_WORLD);
    else if (IS("abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    else if (IS("fault"))
        *(volatile int *)NULL = 1;
    else if (IS("desert"))
        return 5;
    else
        MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
