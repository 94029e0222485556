/* Runs for the viewer's tests. Without an argument, a ring of ranks in which rank 2 is late; with
 * one, one long call and then that many short ones. */
#include <mpi.h>
#include <omp.h>
#include <scorep/SCOREP_User.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REGION(name, ...)                                                                          \
    do {                                                                                           \
        SCOREP_USER_REGION_DEFINE(handle)                                                          \
        SCOREP_USER_REGION_BEGIN(handle, name, SCOREP_USER_REGION_TYPE_COMMON)                     \
        __VA_ARGS__;                                                                               \
        SCOREP_USER_REGION_END(handle)                                                             \
    } while (0)

static void markup(void)
{
    REGION("</script><img src=x onerror='window.ran=1'>", usleep(3000));
    REGION("<!-- <script>window.ran=1</script> &amp; \"`${x}`\" \\u0041 größe", usleep(2000));
}

static void step(int rank, int size)
{
    static char out[4096], in[4096];
    REGION("solve", usleep(rank == 2 ? 150000 : 1000));
    MPI_Sendrecv(out, 1024 * (rank + 1), MPI_CHAR, (rank + 1) % size, 7, in, sizeof in, MPI_CHAR,
                 (rank + size - 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void save(void)
{
    char *block = calloc(1, 8 << 20);
    FILE *file = fopen("<b>state&.dat", "w");
    fwrite(block, 1, 1 << 20, file);
    fclose(file);
    usleep(50000);
    free(block);
}

__attribute__((noinline)) static void spin(void)
{
    for (volatile long turn = 0; turn < 100000000; turn++)
        ;
}

int main(int count, char **arguments)
{
    if (count > 1) {
        double start = omp_get_wtime();
        REGION("long", spin());
        /* A window around the long call has margins, and they must not reach the short ones. */
        usleep(1e6 * (omp_get_wtime() - start));
        for (long call = atol(arguments[1]); call > 0; call--)
            REGION("short", (void)0);
        return 0;
    }
    int rank, size;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < 3; round++)
        REGION("step", step(rank, size));
    markup();
    if (rank == 0)
        REGION("save", save());
#pragma omp parallel num_threads(2)
    usleep(1000);
    return MPI_Finalize();
}
