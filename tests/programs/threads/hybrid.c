/* Two ranks with teams of different sizes, and communicators of their own. */
#include <mpi.h>
#include <omp.h>

int main(void)
{
    int provided, rank, sum = 0;
    MPI_Comm own;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &own);
#pragma omp parallel num_threads(2 + rank)
    if (omp_get_thread_num() == 0)
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(own);
    MPI_Comm_free(&own);
    MPI_Finalize();
    return sum != 1;
}
