/* Sends that are complete at once share a handle. One thread waits for many of them, while another
   goes on to begin and end more. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MANY = 5000, ROUNDS = 4 };
static atomic_int left;

static MPI_Request sent(int tag)
{
    static const char out;
    char in;
    MPI_Request receive, send;
    MPI_Irecv(&in, 1, MPI_CHAR, 0, tag, MPI_COMM_WORLD, &receive);
    MPI_Isend(&out, 1, MPI_CHAR, 0, tag, MPI_COMM_WORLD, &send);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    return send;
}

static void *one_by_one(void *unused)
{
    while (left-- > 0) {
        MPI_Request request = sent(1);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return unused;
}

int main(void)
{
    static MPI_Request requests[MANY];
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE) abort();
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t other;
        for (int i = 0; i < MANY; i++) requests[i] = sent(0);
        left = MANY;
        pthread_create(&other, NULL, one_by_one, NULL);
        while (left == MANY) sched_yield();
        MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
        pthread_join(other, NULL);
    }
    return MPI_Finalize();
}
