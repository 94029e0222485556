/* What happens before MPI_Init, in MPI_Finalize and after it. */
#include <mpi.h>
#include <scorep/SCOREP_User.h>
#include <stdio.h>
#include <stdlib.h>

static void visit(const char *name, int times)
{
    while (times--) {
        SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)
        SCOREP_USER_REGION_BY_NAME_END(name)
    }
}

static int rank;

static void report(const char *moment)
{
    int initialized, finalized;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (rank == 0) printf("%s: %d %d\n", moment, initialized, finalized);
}

static int on_delete(MPI_Comm comm, int key, void *name, void *state)
{
    report(name);
    return MPI_Barrier(MPI_COMM_WORLD);
}

static int attach(char *name)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, name);
    return key;
}

int main(int argc, char **argv)
{
    visit("before", 200000);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    report("running");
    int first = attach("first"), deleted = attach("deleted");
    attach("last");
    MPI_Comm_free_keyval(&first);
    MPI_Comm_delete_attr(MPI_COMM_SELF, deleted);
    MPI_Finalize();
    report("ended");
    visit("after", 100000 * (1 + rank));
    return 0;
}
