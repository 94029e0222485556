/* Collective operations on three ranks, each in its blocking and its non-blocking form. */
#include "expect.h"

static MPI_Request request;
static const int counts[] = {1, 2, 3, 4}, places[] = {0, 8, 16, 24};

/* What each of the ranks sends or receives. */
#define BY_RANK(a, b, c) (rank == 0 ? a : rank == 1 ? b : c)
#define BOTH(blocking, immediate, what, sent, received, ...) \
    DO(blocking, (__VA_ARGS__), "MPI_COLLECTIVE_END %s %d %d", what, sent, received); \
    DO(immediate, (__VA_ARGS__, &request), ""); \
    DO(MPI_Wait, (&request, MPI_STATUS_IGNORE), "NON_BLOCKING_COLLECTIVE_COMPLETE %s %d %d", what, sent, received)

/* Arguments that do not matter are invalid, as they often are in real programs. */
static void rooted(void)
{
    int is_root = rank == 1, own = counts[rank];
    MPI_Datatype at_root = is_root ? MPI_INT : MPI_DATATYPE_NULL, elsewhere = is_root ? MPI_DATATYPE_NULL : MPI_INT;
    const int *root_counts = is_root ? counts : NULL;
    void *in_place = is_root ? MPI_IN_PLACE : out;
    BOTH(MPI_Bcast, MPI_Ibcast, "BCAST world 1", BY_RANK(0, 24, 0), 8, out, 2, MPI_INT, 1, world);
    BOTH(MPI_Gather, MPI_Igather, "GATHER world 1", 8, BY_RANK(0, 24, 0), out, 2, MPI_INT, in, 2, at_root, 1, world);
    BOTH(MPI_Gather, MPI_Igather, "GATHER world 1", BY_RANK(8, 0, 8), BY_RANK(0, 16, 0), in_place, 2, elsewhere, in, 2, at_root, 1, world);
    BOTH(MPI_Gatherv, MPI_Igatherv, "GATHERV world 1", 4 * own, BY_RANK(0, 24, 0), out, own, MPI_INT, in, root_counts, places, at_root, 1, world);
    BOTH(MPI_Scatter, MPI_Iscatter, "SCATTER world 1", BY_RANK(0, 36, 0), 12, out, 3, at_root, in, 3, MPI_INT, 1, world);
    BOTH(MPI_Scatterv, MPI_Iscatterv, "SCATTERV world 1", BY_RANK(0, 16, 0), BY_RANK(4, 0, 12), in, root_counts, places, at_root, in_place, own, elsewhere, 1, world);
    BOTH(MPI_Reduce, MPI_Ireduce, "REDUCE world 1", 20, BY_RANK(0, 60, 0), out, in, 5, MPI_INT, MPI_SUM, 1, world);
    BOTH(MPI_Reduce, MPI_Ireduce, "REDUCE world 1", BY_RANK(20, 0, 20), BY_RANK(0, 40, 0), in_place, in, 5, MPI_INT, MPI_SUM, 1, world);
}

static void unrooted(void)
{
    int own = counts[rank], owns[] = {own, own, own}, ones[] = {1, 1, 1};
    MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE}, own_types[] = {types[rank], types[rank], types[rank]};
    BOTH(MPI_Barrier, MPI_Ibarrier, "BARRIER world NONE", 0, 0, world);
    BOTH(MPI_Allreduce, MPI_Iallreduce, "ALLREDUCE world NONE", 24, 24, out, in, 2, MPI_INT, MPI_MAX, world);
    BOTH(MPI_Allreduce, MPI_Iallreduce, "ALLREDUCE world NONE", 16, 16, MPI_IN_PLACE, in, 2, MPI_INT, MPI_MAX, world);
    BOTH(MPI_Allgather, MPI_Iallgather, "ALLGATHER world NONE", 36, 36, out, 3, MPI_INT, in, 3, MPI_INT, world);
    BOTH(MPI_Allgatherv, MPI_Iallgatherv, "ALLGATHERV world NONE", 12 * own, 24, out, own, MPI_INT, in, counts, places, MPI_INT, world);
    BOTH(MPI_Allgatherv, MPI_Iallgatherv, "ALLGATHERV world NONE", 8 * own, 24 - 4 * own, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, world);
    BOTH(MPI_Alltoall, MPI_Ialltoall, "ALLTOALL world NONE", 32, 32, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 4, MPI_INT, world);
    BOTH(MPI_Alltoallv, MPI_Ialltoallv, "ALLTOALLV world NONE", 24, 12 * own, out, counts, places, MPI_INT, in, owns, places, MPI_INT, world);
    BOTH(MPI_Alltoallw, MPI_Ialltoallw, "ALLTOALLW world NONE", 11, BY_RANK(3, 6, 24), out, ones, places, types, in, ones, places, own_types, world);
    BOTH(MPI_Reduce_scatter, MPI_Ireduce_scatter, "REDUCE_SCATTER world NONE", 24, 12 * own, out, in, counts, MPI_INT, MPI_SUM, world);
    BOTH(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, "REDUCE_SCATTER_BLOCK world NONE", 16, 16, MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, world);
    BOTH(MPI_Scan, MPI_Iscan, "SCAN world NONE", BY_RANK(12, 8, 4), BY_RANK(4, 8, 12), out, in, 1, MPI_INT, MPI_SUM, world);
    BOTH(MPI_Exscan, MPI_Iexscan, "EXSCAN world NONE", BY_RANK(8, 4, 0), BY_RANK(0, 4, 8), out, in, 1, MPI_INT, MPI_SUM, world);
#if MPI_VERSION >= 4
    MPI_Count large[] = {1, 2, 3};
    MPI_Aint large_places[] = {0, 8, 16};
    BOTH(MPI_Allgatherv_c, MPI_Iallgatherv_c, "ALLGATHERV world NONE", 12 * own, 24, out, own, MPI_INT, in, large, large_places, MPI_INT, world);
    MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        DO(MPI_Wait, (&request, MPI_STATUS_IGNORE), "NON_BLOCKING_COLLECTIVE_COMPLETE ALLREDUCE world NONE 12 12");
    }
    MPI_Request_free(&request);
#endif
}

#define CREATED(name) "COMM_CREATE " name "; MPI_COLLECTIVE_END CREATE_HANDLE world NONE 0 0"

static void neighbours(void)
{
    MPI_Comm line, star;
    int edges = BY_RANK(1, 2, 1), twos[] = {2, 2}, leaves[] = {1, 2}, centre = 0;
    MPI_Aint bytes[] = {0, 64};
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
    DO(MPI_Cart_create, (world, 1, &size, (int[]){0}, 0, &line), CREATED("line"));
    MPI_Comm_set_name(line, "line");
    BOTH(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, "ALLGATHER line NONE", 4 * edges, 4 * edges, out, 1, MPI_INT, in, 1, MPI_INT, line);
    BOTH(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, "ALLTOALLV line NONE", BY_RANK(8, 12, 4), BY_RANK(4, 12, 8), out, counts, places, MPI_INT, in, ((int[]){2, 1}), places, MPI_INT, line);
    BOTH(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, "ALLTOALLW line NONE", 8 * edges, 8 * edges, out, twos, bytes, types, in, twos, bytes, types, line);

    DO(MPI_Dist_graph_create_adjacent, (world, rank > 0, &centre, twos, rank ? 0 : 2, leaves, twos, MPI_INFO_NULL, 0, &star), CREATED("star"));
    MPI_Comm_set_name(star, "star");
    BOTH(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, "ALLTOALL star NONE", BY_RANK(24, 0, 0), BY_RANK(0, 12, 12), out, 3, MPI_INT, in, 3, MPI_INT, star);
    BOTH(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, "ALLGATHERV star NONE", BY_RANK(16, 0, 0), BY_RANK(0, 8, 8), out, 2, MPI_INT, in, twos, places, MPI_INT, star);
}

int main(void)
{
    begin(3);
    rooted();
    unrooted();
    neighbours();
    return MPI_Finalize();
}
