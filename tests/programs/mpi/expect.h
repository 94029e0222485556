/* Lets a program state, beside each call, the events that the call must leave in the trace.
 *
 * An event is its name and its values as otf2-print shows them, without request numbers. A rank
 * that differs from its world rank reads `rank@world`. */
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE *expected;
static int rank, size, out[4096], in[4096];
#define world MPI_COMM_WORLD

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

/* `events` are separated by semicolons. */
static void expect(const char *function, const char *events, ...)
{
    va_list values;
    va_start(values, events);
    fprintf(expected, "%s: ", function);
    vfprintf(expected, events, values);
    fputc('\n', expected);
    va_end(values);
}

#define DO(function, arguments, ...) \
    (expect(#function, __VA_ARGS__), REQUIRE(function arguments == MPI_SUCCESS))

/* For a loop that polls, and would fill the trace while its partner waits for a core. */
static int patiently(int goes_on)
{
    if (goes_on) usleep(500);
    return goes_on;
}

static void begin(int ranks)
{
    char name[32];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    MPI_Comm_set_name(world, "world");
    REQUIRE(size == ranks);
    sprintf(name, "expected.%d", rank);
    expected = fopen(name, "w");
}
