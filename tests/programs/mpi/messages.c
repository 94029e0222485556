/* Point-to-point communication between two ranks that do the same. */
#include "expect.h"

static int peer;
static MPI_Request requests[3];
static MPI_Status statuses[3];

#define SENT(tag, bytes) "MPI_SEND %d world " #tag " " #bytes, peer
#define GOT(tag, bytes) "MPI_RECV %d world " #tag " " #bytes, peer
#define STARTED(tag, bytes) "MPI_ISEND %d world " #tag " " #bytes, peer

static void post(int tag)
{
    DO(MPI_Irecv, (in, 100, MPI_INT, MPI_ANY_SOURCE, tag, world, &requests[0]), "MPI_IRECV_REQUEST");
}

static void barrier(void)
{
    DO(MPI_Barrier, (world), "MPI_COLLECTIVE_END BARRIER world NONE 0 0");
}

static void blocking(void)
{
    MPI_Datatype triple;
    MPI_Type_vector(3, 1, 5, MPI_DOUBLE, &triple);
    MPI_Type_commit(&triple);
    DO(MPI_Bsend, (out, 2, triple, peer, 1, world), SENT(1, 48));
    DO(MPI_Recv, (in, 9, triple, MPI_ANY_SOURCE, MPI_ANY_TAG, world, MPI_STATUS_IGNORE), GOT(1, 48));
    post(2);
    DO(MPI_Ssend, (out, 0, MPI_INT, peer, 2, world), SENT(2, 0));
    DO(MPI_Wait, (requests, statuses), "MPI_IRECV %d world 2 0", peer);
    REQUIRE(statuses[0].MPI_SOURCE == peer && statuses[0].MPI_TAG == 2);
    post(3);
    barrier();
    DO(MPI_Rsend, (out, 3, MPI_INT, peer, 3, world), SENT(3, 12));
    DO(MPI_Wait, (requests, MPI_STATUS_IGNORE), "MPI_IRECV %d world 3 12", peer);
    DO(MPI_Sendrecv, (out, 1, MPI_INT, peer, 4, in, 9, MPI_INT, peer, 4, world, MPI_STATUS_IGNORE),
       "MPI_SEND %d world 4 4; MPI_RECV %d world 4 4", peer, peer);
    DO(MPI_Sendrecv_replace, (in, 5, MPI_CHAR, peer, 5, peer, 5, world, statuses),
       "MPI_SEND %d world 5 5; MPI_RECV %d world 5 5", peer, peer);
    DO(MPI_Sendrecv, (out, 1, MPI_INT, 0, 6, in, 1, MPI_INT, 0, 6, MPI_COMM_SELF, statuses),
       rank ? "MPI_SEND 0@1 MPI_COMM_SELF 6 4; MPI_RECV 0@1 MPI_COMM_SELF 6 4"
            : "MPI_SEND 0 MPI_COMM_SELF 6 4; MPI_RECV 0 MPI_COMM_SELF 6 4");
}

/* Leaves a receive, a null request and a send, which `function` is to complete. */
static void exchange(const char *function, int tag)
{
    post(tag);
    requests[1] = MPI_REQUEST_NULL;
    DO(MPI_Issend, (out, tag, MPI_CHAR, peer, tag, world, &requests[2]), "MPI_ISEND %d world %d %d", peer, tag, tag);
    expect(function, "MPI_IRECV %d world %d %d; MPI_ISEND_COMPLETE", peer, tag, tag);
}

static void every_completion(MPI_Status *one, MPI_Status *many)
{
    int index, flag, count, indices[3];
    exchange("MPI_Waitall", 10);
    MPI_Waitall(3, requests, many);
    exchange("MPI_Waitany", 11);
    do MPI_Waitany(3, requests, &index, one); while (index != MPI_UNDEFINED);
    exchange("MPI_Waitsome", 12);
    do MPI_Waitsome(3, requests, &count, indices, many); while (count != MPI_UNDEFINED);
    exchange("MPI_Testall", 13);
    do MPI_Testall(3, requests, &flag, many); while (patiently(!flag));
    exchange("MPI_Testany", 14);
    do MPI_Testany(3, requests, &index, &flag, one); while (patiently(!flag || index != MPI_UNDEFINED));
    exchange("MPI_Testsome", 15);
    do MPI_Testsome(3, requests, &count, indices, many); while (patiently(count != MPI_UNDEFINED));
    exchange("MPI_Test", 16);
    for (int i = 0; i < 3; i++)
        do MPI_Test(&requests[i], &flag, one); while (patiently(!flag));
    exchange("MPI_Request_get_status", 17);
    for (int i = 0; i < 3; i++)
        do MPI_Request_get_status(requests[i], &flag, statuses); while (patiently(!flag));
    MPI_Request_free(&requests[0]);
    MPI_Wait(&requests[2], one);
}

static void persistent(void)
{
    MPI_Recv_init(in, 99, MPI_INT, peer, MPI_ANY_TAG, world, &requests[0]);
    MPI_Send_init(out, 2, MPI_INT, peer, 20, world, &requests[1]);
    MPI_Ssend_init(out, 2, MPI_INT, MPI_PROC_NULL, 21, world, &requests[2]);
    MPI_Waitall(3, requests, statuses);
    for (int i = 0; i < 2; i++) {
        DO(MPI_Startall, (3, requests), "MPI_IRECV_REQUEST; " STARTED(20, 8));
        DO(MPI_Waitall, (3, requests, statuses), "MPI_ISEND_COMPLETE; MPI_IRECV %d world 20 8", peer);
        MPI_Wait(&requests[0], statuses);
    }
    for (int i = 0; i < 3; i++) MPI_Request_free(&requests[i]);
}

static void matched_probes(void)
{
    int flag;
    MPI_Message first, second;
    DO(MPI_Bsend, (out, 1, MPI_INT, peer, 30, world), SENT(30, 4));
    DO(MPI_Bsend, (out, 2, MPI_INT, peer, 30, world), SENT(30, 8));
    MPI_Mprobe(MPI_ANY_SOURCE, 30, world, &first, MPI_STATUS_IGNORE);
    do MPI_Improbe(peer, 30, world, &flag, &second, statuses); while (patiently(!flag));
    DO(MPI_Mrecv, (in, 9, MPI_INT, &second, MPI_STATUS_IGNORE), GOT(30, 8));
    DO(MPI_Imrecv, (in, 9, MPI_INT, &first, requests), "MPI_IRECV_REQUEST");
    DO(MPI_Wait, (requests, statuses), "MPI_IRECV %d world 30 4", peer);
}

static void without_a_message(void)
{
    int flag;
    MPI_Message message;
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, world);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, world, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 0, in, 1, MPI_INT, MPI_PROC_NULL, 0, world, statuses);
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 0, world, &requests[0]);
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, world, &requests[1]);
    MPI_Mprobe(MPI_PROC_NULL, 0, world, &message, statuses);
    MPI_Imrecv(in, 1, MPI_INT, &message, &requests[2]);
    MPI_Waitall(3, requests, statuses);
    MPI_Mprobe(MPI_PROC_NULL, 0, world, &message, statuses);
    MPI_Mrecv(in, 1, MPI_INT, &message, statuses);

    post(40);
    MPI_Cancel(requests);
    DO(MPI_Wait, (requests, statuses), "MPI_REQUEST_CANCELLED");
    MPI_Test_cancelled(statuses, &flag);
    REQUIRE(flag);
}

/* Small sends may all get one handle. */
static void many_at_once(void)
{
    enum { MANY = 300 };
    static MPI_Request sends[MANY], receives[MANY];
    for (int i = 0; i < MANY; i++) {
        DO(MPI_Isend, (out, 1, MPI_INT, peer, 100 + i, world, &sends[i]), "MPI_ISEND %d world %d 4", peer, 100 + i);
        DO(MPI_Irecv, (in + i, 1, MPI_INT, peer, 100 + i, world, &receives[i]), "MPI_IRECV_REQUEST");
        expect("MPI_Waitall", "MPI_IRECV %d world %d 4", peer, 100 + i);
    }
    DO(MPI_Request_free, (&sends[0]), "MPI_ISEND_COMPLETE");
    for (int i = MANY - 1; i > 0; i--) DO(MPI_Wait, (&sends[i], MPI_STATUS_IGNORE), "MPI_ISEND_COMPLETE");
    MPI_Waitall(MANY, receives, MPI_STATUSES_IGNORE);
}

static void large_counts(void)
{
#if MPI_VERSION >= 4
    DO(MPI_Isend_c, (out, 7, MPI_INT, peer, 50, world, requests), STARTED(50, 28));
    DO(MPI_Recv_c, (in, 9, MPI_INT, peer, 50, world, statuses), GOT(50, 28));
    DO(MPI_Wait, (requests, statuses), "MPI_ISEND_COMPLETE");
#endif
}

int main(void)
{
    static char buffer[10000];
    begin(2);
    peer = 1 - rank;
    MPI_Buffer_attach(buffer, sizeof buffer);
    blocking();
    every_completion(statuses, statuses);
    every_completion(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE);
    persistent();
    barrier();
    matched_probes();
    without_a_message();
    many_at_once();
    large_counts();
    return MPI_Finalize();
}
