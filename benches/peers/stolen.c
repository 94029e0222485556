/* Watches the clock for some milliseconds, and prints the percent of them lost to interrupts. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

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

static void ignore(int number) { (void)number; }

/* The floors: a perf event of 1 kHz that does nothing, or that also calls an empty handler. */
static void interrupt(int with_signal) {
    struct perf_event_attr clock = {
        .size = sizeof clock, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 1000000, .exclude_kernel = 1,
    };
    int event = syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
    if (event < 0) abort();
    if (!with_signal) return;
    signal(SIGIO, ignore);
    fcntl(event, F_SETOWN, getpid());
    fcntl(event, F_SETFL, O_ASYNC);
}

int main(int count, char **words) {
    if (count > 2) interrupt(words[2][0] == 's');
    long length = (count > 1 ? atol(words[1]) : 1000) * 1000000;
    fprintf(stderr, "%f\n", 100.0 * watch(length, 6) / length);
}
