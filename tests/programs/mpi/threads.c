/* Threads of one rank post requests, and complete those that another has posted. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 40, BATCH = 25 };
static MPI_Request requests[THREADS][2 * BATCH];
static char in[THREADS][BATCH][THREADS], out[THREADS];
static MPI_Comm comms[THREADS];
static pthread_barrier_t turn;

static void *work(void *number)
{
    int own = (long)number, next = (own + 1) % THREADS;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < BATCH; i++) {
            MPI_Irecv(in[own][i], THREADS, MPI_CHAR, 0, own, comms[own], &requests[own][2 * i]);
            MPI_Isend(out, 1 + own, MPI_CHAR, 0, own, comms[own], &requests[own][2 * i + 1]);
        }
        pthread_barrier_wait(&turn);
        /* Each wait frees handles that the other threads' next requests may get. */
        for (int i = 0; i < BATCH; i++) {
            MPI_Request pair[2];
            MPI_Waitall(2, &requests[next][2 * i], MPI_STATUSES_IGNORE);
            MPI_Irecv(in[next][i], THREADS, MPI_CHAR, 0, 9, comms[own], &pair[0]);
            MPI_Issend(out, 1 + own, MPI_CHAR, 0, 9, comms[own], &pair[1]);
            MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
        }
        pthread_barrier_wait(&turn);
    }
    return NULL;
}

int main(void)
{
    int provided;
    pthread_t threads[THREADS];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE) abort();
    pthread_barrier_init(&turn, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
