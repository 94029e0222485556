/* Work that takes a given time on a processor, however busy the machine is. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define EXPECT(condition) \
    do { \
        if (!(condition)) { \
            perror(#condition); \
            exit(1); \
        } \
    } while (0)

INLINED double processor_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

#define SPIN(turns) \
    for (long turn = 0; turn < (turns); turn++) __asm__ volatile("")

#define BURN(ms) \
    for (double until = processor_ms() + (ms); processor_ms() < until;) SPIN(400000)
