/* MPI calls and OpenMP constructs below functions that nobody has marked. */
#include "work.h"
#include <mpi.h>

KEPT void kernel(void) { BURN(40); }
KEPT void chore(void) { BURN(40); }

KEPT void solve(void) {
#pragma omp parallel num_threads(2)
    {
        kernel();
#pragma omp single
#pragma omp task
        chore();
    }
}

KEPT void exchange(void) {
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    for (int step = 0; step < 2; step++) {
        solve();
        exchange();
    }
    MPI_Finalize();
}
