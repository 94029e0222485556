/* Communicators of three ranks. Their messages show whether all members mean the same one. */
#include "expect.h"

#define CREATED(name, over) "COMM_CREATE " name "; MPI_COLLECTIVE_END CREATE_HANDLE " over " NONE 0 0"

static const char *shown(char *text, int member, int world_rank)
{
    sprintf(text, member == world_rank ? "%d" : "%d@%d", member, world_rank);
    return text;
}

/* Names it, and exchanges a message with the member `peer`, which is `world_rank`. */
static void use(MPI_Comm comm, const char *name, int peer, int world_rank)
{
    char text[32];
    shown(text, peer, world_rank);
    MPI_Comm_set_name(comm, name);
    DO(MPI_Sendrecv, (out, 1, MPI_INT, peer, 7, in, 1, MPI_INT, peer, 7, comm, MPI_STATUS_IGNORE),
       "MPI_SEND %s %s 7 4; MPI_RECV %s %s 7 4", text, name, text, name);
}

static void drop(MPI_Comm *comm, const char *name)
{
    DO(MPI_Comm_free, (comm), "COMM_DESTROY %s; MPI_COLLECTIVE_END DESTROY_HANDLE %s NONE 0 0", name, name);
}

/* Each has the parent, the members and most likely the handle of the one before. */
static void reused_handles(void)
{
    for (int i = 0; i < 3; i++) {
        MPI_Comm copy;
        char name[16];
        sprintf(name, "copy%d", i);
        DO(MPI_Comm_dup, (world, &copy), CREATED("%s", "world"), name);
        use(copy, name, 2 - rank, 2 - rank);
        drop(&copy, name);
    }
}

static void subsets(void)
{
    MPI_Comm reversed, later, ends, grid, row;
    MPI_Group all, group;
    MPI_Request request;
    DO(MPI_Comm_split, (world, 0, -rank, &reversed), CREATED("reversed", "world"));
    use(reversed, "reversed", rank, 2 - rank);
    MPI_Comm_idup(reversed, &later, &request);
    DO(MPI_Wait, (&request, MPI_STATUS_IGNORE), "COMM_CREATE later; NON_BLOCKING_COLLECTIVE_COMPLETE CREATE_HANDLE reversed NONE 0 0");
    use(later, "later", rank, 2 - rank);

    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 2, (int[]){2, 0}, &group);
    DO(MPI_Comm_create, (world, group, &ends), rank == 1 ? "MPI_COLLECTIVE_END CREATE_HANDLE world NONE 0 0" : CREATED("ends", "world"));
    if (rank != 1) {
        use(ends, "ends", rank / 2, 2 - rank);
        DO(MPI_Comm_create_group, (world, group, 5, &ends), CREATED("again", "again"));
        use(ends, "again", rank / 2, 2 - rank);
    }
    DO(MPI_Cart_create, (world, 2, (int[]){1, 3}, (int[]){0, 1}, 0, &grid), CREATED("grid", "world"));
    use(grid, "grid", 2 - rank, 2 - rank);
    DO(MPI_Cart_sub, (grid, (int[]){1, 0}, &row), CREATED("alone", "grid"));
    use(row, "alone", 0, rank);
}

/* Ranks 0 and 1 on one side, and rank 2 on the other. */
static void between_groups(void)
{
    MPI_Comm side, bridge, copy, merged;
    const char *name = rank < 2 ? "pair" : "single";
    DO(MPI_Comm_split, (world, rank / 2, 0, &side), CREATED("%s", "world"), name);
    MPI_Comm_set_name(side, name);
    DO(MPI_Intercomm_create, (side, 0, world, rank < 2 ? 2 : 0, 9, &bridge), CREATED("bridge", "bridge"));
    MPI_Comm_set_name(bridge, "bridge");
    DO(MPI_Comm_dup, (bridge, &copy), CREATED("bridge2", "bridge"));
    if (rank == 1) use(copy, "bridge2", 0, 2);
    if (rank == 2) use(copy, "bridge2", 1, 1);
    DO(MPI_Bcast, (out, 2, MPI_INT, rank == 0 ? MPI_PROC_NULL : rank == 1 ? MPI_ROOT : 1, bridge),
       "MPI_COLLECTIVE_END BCAST bridge %s", rank == 0 ? "THIS_GROUP 0 0" : rank == 1 ? "SELF 8 0" : "1 0 8");
    DO(MPI_Allgather, (out, 1, MPI_INT, in, 1, MPI_INT, bridge),
       "MPI_COLLECTIVE_END ALLGATHER bridge NONE %s", rank < 2 ? "4 4" : "8 8");
    DO(MPI_Intercomm_merge, (bridge, rank < 2, &merged), CREATED("merged", "bridge"));
    use(merged, "merged", (3 - rank) % 3, 2 - rank);
    drop(&bridge, "bridge");
}

/* As another tool, or a callback, would make and free it. */
static void unseen(void)
{
    MPI_Comm hidden;
    PMPI_Comm_split(world, 0, -rank, &hidden);
    use(hidden, "hidden", rank, 2 - rank);
    PMPI_Comm_free(&hidden);
    PMPI_Comm_dup(world, &hidden);
    use(hidden, "hidden2", 2 - rank, 2 - rank);
}

int main(void)
{
    begin(3);
    reused_handles();
    subsets();
    between_groups();
    unseen();
    return MPI_Finalize();
}
