/* Watches the clock for some milliseconds, and prints the percent of them lost to interrupts. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

__attribute__((noinline)) static long watch(long length, int depth) {
    if (depth > 0) {
        volatile long lost = watch(length, depth - 1);
        return lost;
    }
    long lost = 0;
    for (long last = now(), end = last + length, next; last < end; last = next) {
        next = now();
        /* In a longer gap another process has run. */
        if (next - last > 200000) end += next - last;
        else if (next - last > 300) lost += next - last;
    }
    return lost;
}

int main(int count, char **words) {
    long length = (count > 1 ? atol(words[1]) : 1000) * 1000000;
    fprintf(stderr, "%f\n", 100.0 * watch(length, 6) / length);
}
