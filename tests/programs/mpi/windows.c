/* One-sided communication between two ranks, with every kind of synchronisation. */
#include "expect.h"

static int peer;
static MPI_Win win;

#define HERE "RMA_OP_COMPLETE_NON_BLOCKING w; "
#define THERE "RMA_OP_COMPLETE_REMOTE w; "
#define FENCED "RMA_COLLECTIVE_END BARRIER w {PROCESS,MEMORY} NONE 0 0"

static void put(void)
{
    DO(MPI_Put, (out, 2, MPI_INT, peer, 0, 2, MPI_INT, win), "RMA_PUT w %d 8", peer);
}

static void fences(void)
{
    DO(MPI_Win_fence, (0, win), FENCED);
    put();
    MPI_Put(out, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, win);
    DO(MPI_Get, (in, 3, MPI_INT, peer, 4, 3, MPI_INT, win), "RMA_GET w %d 12", peer);
    DO(MPI_Accumulate, (out, 1, MPI_INT, peer, 8, 1, MPI_INT, MPI_SUM, win), "RMA_ATOMIC w %d ACCUMULATE 4 0", peer);
    DO(MPI_Win_fence, (MPI_MODE_NOSUCCEED, win), HERE HERE HERE THERE FENCED);
}

static void groups(void)
{
    MPI_Group all, other;
    int flag;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 1, &peer, &other);
    for (int tests = 0; tests < 2; tests++) {
        DO(MPI_Win_post, (other, 0, win), "RMA_GROUP_SYNC NONE w");
        DO(MPI_Win_start, (other, 0, win), "RMA_GROUP_SYNC NONE w");
        put();
        DO(MPI_Win_complete, (win), HERE "RMA_GROUP_SYNC {PROCESS,MEMORY} w");
        expect(tests ? "MPI_Win_test" : "MPI_Win_wait", "RMA_GROUP_SYNC {PROCESS,MEMORY} w");
        if (tests) do MPI_Win_test(win, &flag); while (patiently(!flag));
        else MPI_Win_wait(win);
    }
}

static void locks(void)
{
    MPI_Request request;
    DO(MPI_Win_lock, (MPI_LOCK_EXCLUSIVE, peer, 0, win), "RMA_REQUEST_LOCK w %d 0 EXCLUSIVE", peer);
    put();
    DO(MPI_Win_flush_local, (peer, win), HERE);
    DO(MPI_Win_flush, (peer, win), THERE);
    DO(MPI_Fetch_and_op, (out, in, MPI_INT, peer, 8, MPI_NO_OP, win), "RMA_ATOMIC w %d FETCH_AND_ACCUMULATE 0 4", peer);
    DO(MPI_Get_accumulate, (out, 2, MPI_INT, in + 1, 2, MPI_INT, peer, 10, 2, MPI_INT, MPI_SUM, win), "RMA_ATOMIC w %d FETCH_AND_ACCUMULATE 8 8", peer);
    DO(MPI_Win_unlock, (peer, win), HERE HERE THERE THERE "RMA_RELEASE_LOCK w %d 0", peer);

    DO(MPI_Win_lock_all, (0, win), "RMA_REQUEST_LOCK w UNDEFINED 0 SHARED");
    DO(MPI_Compare_and_swap, (out, out + 1, in, MPI_INT, peer, 8, win), "RMA_ATOMIC w %d COMPARE_AND_SWAP 8 4", peer);
    DO(MPI_Win_flush_local_all, (win), HERE);
    DO(MPI_Rget, (in, 1, MPI_INT, peer, 4, 1, MPI_INT, win, &request), "RMA_GET w %d 4", peer);
    DO(MPI_Wait, (&request, MPI_STATUS_IGNORE), HERE THERE);
    DO(MPI_Rput, (out, 1, MPI_INT, peer, 0, 1, MPI_INT, win, &request), "RMA_PUT w %d 4", peer);
    DO(MPI_Win_flush_all, (win), HERE THERE THERE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    DO(MPI_Win_sync, (win), "RMA_SYNC w %d MEMORY", rank);
    DO(MPI_Win_unlock_all, (win), "RMA_RELEASE_LOCK w UNDEFINED 0");
}

#define MADE(name, op) "RMA_WIN_CREATE " name "; RMA_COLLECTIVE_END " op " " name " {PROCESS} NONE 0 0"
#define FREED(name, op) "RMA_WIN_DESTROY " name "; RMA_COLLECTIVE_END " op " " name " {PROCESS} NONE 0 0"

int main(void)
{
    void *base;
    begin(2);
    peer = 1 - rank;
    DO(MPI_Win_allocate, (256, sizeof(int), MPI_INFO_NULL, world, &base, &win), MADE("w", "CREATE_HANDLE_AND_ALLOCATE"));
    MPI_Win_set_name(win, "w");
    fences();
    groups();
    locks();
    DO(MPI_Win_free, (&win), FREED("w", "DESTROY_HANDLE_AND_DEALLOCATE"));
    DO(MPI_Win_create_dynamic, (MPI_INFO_NULL, world, &win), MADE("MPI_Win_create_dynamic window", "CREATE_HANDLE"));
    DO(MPI_Win_free, (&win), FREED("MPI_Win_create_dynamic window", "DESTROY_HANDLE"));
    return MPI_Finalize();
}
