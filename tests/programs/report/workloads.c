/* Programs with one known flaw each, chosen by the first argument. They sleep in place of
   computing, so that a busy machine changes little. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <scorep/SCOREP_User.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

#define APART __attribute__((noinline))

static volatile double sink;

APART void work(int milliseconds) { usleep(1000 * milliseconds); }

APART void tiny(void) { sink += 1; }

APART void calls(void) {
    for (int i = 0; i < 100000; i++) tiny();
    work(1);
}

APART void parameters(void) {
    for (int i = 0; i < 5000; i++) {
        SCOREP_USER_REGION_DEFINE(step)
        SCOREP_USER_REGION_BEGIN(step, "step [a b]", SCOREP_USER_REGION_TYPE_COMMON)
        SCOREP_USER_PARAMETER_INT64("size", i % 7)
        SCOREP_USER_REGION_END(step)
    }
}

APART void files(void) {
    static char block[512];
    for (int i = 0; i < 200; i++) {
        int file = open("scratch.dat", O_RDWR | O_CREAT, 0600);
        for (int j = 0; j < 5; j++) sink = write(file, block, sizeof block);
        lseek(file, 0, SEEK_SET);
        for (int j = 0; j < 5; j++) sink = read(file, block, sizeof block);
        close(file);
    }
}

APART void *locker(void *mutex) {
    for (int i = 0; i < 3000; i++) {
        pthread_mutex_lock(mutex);
        pthread_mutex_unlock(mutex);
    }
    return NULL;
}

APART void mutexes(void) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, locker, &mutex);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

#ifdef _OPENMP
APART void uneven_threads(void) {
#pragma omp parallel num_threads(3)
    work(omp_get_thread_num() == 2 ? 600 : 50);
}

APART void forks(void) {
    for (int i = 0; i < 1500; i++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp for schedule(dynamic)
            for (int j = 0; j < 2; j++) sink = j;
#pragma omp critical
            sink += 1;
        }
    }
}

APART void tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 3000; i++) {
#pragma omp task
        sink = i;
        if (i % 10 == 0) {
#pragma omp taskwait
        }
    }
}
#endif

#ifdef WITH_MPI
static int rank, size;

APART void uneven_ranks(void) {
    work(rank == 1 ? 600 : 50);
    MPI_Barrier(MPI_COMM_WORLD);
}

APART void halo(void) {
    static char out[4096], in[4096];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < 1200; i++) {
        MPI_Request requests[2];
        MPI_Irecv(in, 8, MPI_CHAR, previous, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 8, MPI_CHAR, next, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

APART void blocking(void) {
    static char out[4096], in[4096];
    for (int i = 0; i < 300; i++) {
        MPI_Sendrecv(out, 2000, MPI_CHAR, 1 - rank, 1, in, 2000, MPI_CHAR, 1 - rank, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 0) MPI_Send(out, 100, MPI_CHAR, 1, 2, MPI_COMM_WORLD);
        else MPI_Recv(in, 100, MPI_CHAR, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Bcast(out, 1000, MPI_CHAR, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

APART void windows(void) {
    static double memory, value;
    MPI_Win window;
    MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    for (int i = 0; i < 300; i++) {
        MPI_Win_fence(0, window);
        MPI_Put(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, window);
        MPI_Win_fence(0, window);
        MPI_Get(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, window);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

APART void crash(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) abort();
    MPI_Barrier(MPI_COMM_WORLD);
}
#endif

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
#define RUN(name) if (argc > 1 && strcmp(argv[1], #name) == 0) name();
    RUN(calls) RUN(parameters) RUN(files) RUN(mutexes)
#ifdef _OPENMP
    RUN(uneven_threads) RUN(forks) RUN(tasks)
#endif
#ifdef WITH_MPI
    RUN(uneven_ranks) RUN(halo) RUN(blocking) RUN(windows) RUN(crash)
    MPI_Finalize();
#endif
    return 0;
}
