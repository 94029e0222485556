/* Two ranks of two threads, with one delay of each kind. With an argument, rank 1 dies instead;
   with two, rank 0 polls for a late message. */
#include <mpi.h>
#include <omp.h>
#include <scorep/SCOREP_User.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define DELAY(name, milliseconds) do { \
    SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON) \
    usleep(1000 * milliseconds); \
    SCOREP_USER_REGION_BY_NAME_END(name) \
} while (0)

static void threads(void)
{
    static atomic_int is_held, has_begun;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            DELAY("before barrier", 300);
        DELAY("work", 20);
#pragma omp barrier
        while (omp_get_thread_num() == 0 && !is_held)
            usleep(100);
        omp_set_lock(&lock);
        if (!is_held++)
            DELAY("holding lock", 300);
        omp_unset_lock(&lock);
#pragma omp barrier
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 2; i++) {
#pragma omp ordered
            if (i == 0)
                DELAY("in order", 300);
        }
#pragma omp master
#pragma omp taskgroup
        {
#pragma omp task
            {
                has_begun = 1;
                DELAY("in task", 300);
            }
            while (!has_begun)
                usleep(100);
        }
    }
}

static void polling(int rank)
{
    int value = 0, has_come = 0;
    MPI_Request request;
    if (rank == 1) {
        DELAY("before test", 100);
        MPI_Send(&value, 1, MPI_INT, 0, 3, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(&value, 1, MPI_INT, 1, 3, MPI_COMM_WORLD, &request);
    while (!has_come)
        MPI_Test(&request, &has_come, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, provided, value = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2) {
        polling(rank);
        return MPI_Finalize();
    }

    if (rank == 1) {
        DELAY("before send", 300);
        if (argc > 1) {
            SCOREP_USER_REGION_BY_NAME_BEGIN("dying", SCOREP_USER_REGION_TYPE_COMMON)
            raise(SIGKILL);
        }
    }
    DELAY("work", 20);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    if (rank == 1) {
        MPI_Ssend(&value, 1, MPI_INT, 0, 2, MPI_COMM_WORLD);
    } else {
        DELAY("before \"receive\"; <b>", 300);
        MPI_Recv(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }

    if (rank == 1)
        DELAY("before reduction", 300);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    threads();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        DELAY("before the end", 300);
    MPI_Finalize();
}
