/* Loads a library as Python loads MPI, if it is given one, and calls it by way of the global scope. */
#include <dlfcn.h>
#include <stdio.h>

#define CALL(type, function) ((type (*)())dlsym(RTLD_DEFAULT, #function))

int main(int argc, char **argv)
{
    int out = 7, in[2] = {0}, one = 1, is_running = 1;
    if (argc == 1) {
        int code = CALL(int, MPI_Initialized)(&is_running);
        printf("%d %d\n", code, is_running);
        return 0;
    }
    if (!dlopen(argv[1], RTLD_NOW | RTLD_LOCAL)) return 1;
    CALL(int, MPI_Init)(NULL, NULL);
    int code = CALL(int, MPI_Allgatherv)(&out, 1, 4L, in, &one, &one, 4L, 0x123456789aL);
    printf("%d %d %g\n", code, in[1], CALL(double, MPI_Wtime)());
    return CALL(int, MPI_Finalize)();
}
