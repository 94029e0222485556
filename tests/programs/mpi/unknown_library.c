/* An MPI of no known family, with one rank, as serial stub libraries have it. */
#include <string.h>

int MPI_Init(int *argc, char ***argv) { return 0; }
int MPI_Finalize(void) { return 0; }
double MPI_Wtime(void) { return 2.5; }

int MPI_Allgatherv(const void *out, int count, long type, void *in, const int *counts, const int *places, long in_type, long comm)
{
    memcpy((char *)in + places[0] * in_type, out, count * type);
    return comm == 0x123456789a ? 0 : 1;
}
