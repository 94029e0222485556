/* Each rank leaks 100 MB more than the one before. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    malloc((rank + 1) * 100000000L);
    return MPI_Finalize();
}
