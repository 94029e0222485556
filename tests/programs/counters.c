/* Regions with known counts. The argument chooses the case. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <scorep/SCOREP_User.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BEGIN(name) SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)
#define END(name) SCOREP_USER_REGION_BY_NAME_END(name)
#define REGION(name, body) BEGIN(name) body; END(name)

static long page;

static void touch(long pages)
{
    volatile char *memory = mmap(0, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

static void faults(void)
{
    REGION("empty", )
    REGION("outer", touch(7); REGION("touch", touch(5000)))
}

/* Work for the measurement, and none for the program: new names, new call paths, many buffers. */
static void busywork(void)
{
    static char names[2000][8];
    for (int i = 0; i < 2000; i++)
        snprintf(names[i], sizeof names[i], "r%d", i);
    BEGIN("quiet")
    for (int i = 0; i < 2000; i++) {
        REGION(names[i], )
    }
    for (int i = 0; i < 100000; i++) {
        REGION("again", )
    }
    END("quiet")
}

static void features(void)
{
    SCOREP_USER_METRIC_LOCAL(cells)
    SCOREP_USER_METRIC_INIT(cells, "cells", "#", SCOREP_USER_METRIC_TYPE_UINT64, SCOREP_USER_METRIC_CONTEXT_CALLPATH)
    for (int size = 100; size <= 200; size += 100) {
        BEGIN("sized")
        SCOREP_USER_PARAMETER_INT64("size", size)
        SCOREP_USER_METRIC_UINT64(cells, 3)
        touch(size);
        END("sized")
    }
    REGION("paused", SCOREP_RECORDING_OFF() touch(300); SCOREP_RECORDING_ON() touch(40))
}

static void *worker(void *pages)
{
    touch(1);
    REGION("work", touch((long)pages))
    return 0;
}

static void run_threads(int count, long pages)
{
    pthread_t threads[500];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], &small, worker, (void *)pages))
            exit(2);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], 0);
}

static void forked(void)
{
    BEGIN("parent")
    if (fork() == 0) {
        touch(1);
        REGION("child", touch(600))
        exit(0);
    }
    wait(0);
    END("parent")
}

/* Closes every descriptor, as a daemon does, and puts files of its own in all their places. */
static void closing(void)
{
    REGION("before", touch(100))
    int file = open("/proc/self/exe", O_RDONLY);
    for (int other = file + 1; other < 200; other++)
        dup2(file, other);
    REGION("after", touch(100))
    printf("offset %ld\n", (long)lseek(file, 0, SEEK_CUR));
}

int main(int argc, char **argv)
{
    const char *which = argc > 1 ? argv[1] : "";
    /* The program's own first calls fault, so they come before any region. */
    page = sysconf(_SC_PAGESIZE);
    touch(1);
    usleep(1);
    if (!strcmp(which, "unmarked")) {
        touch(5000);
        return 0;
    }
    BEGIN("main")
    if (!strcmp(which, "faults"))
        faults();
    if (!strcmp(which, "busywork"))
        busywork();
    if (!strcmp(which, "features"))
        features();
    if (!strcmp(which, "naps")) {
        REGION("nap", for (int i = 0; i < 50; i++) usleep(1000))
    }
    if (!strcmp(which, "spin")) {
        REGION("spin", for (volatile long i = 0; i < 200000000; i++) {})
    }
    if (!strcmp(which, "threads")) {
        REGION("team", run_threads(2, 1000))
    }
    if (!strcmp(which, "short_threads"))
        for (int round = 0; round < 10; round++)
            run_threads(500, 3);
    if (!strcmp(which, "fork"))
        forked();
    if (!strcmp(which, "close"))
        closing();
    if (!strcmp(which, "exec"))
        execl("/bin/sh", "sh", "-c", "ls -l /proc/$$/fd; cat /proc/$$/maps", (char *)0);
    if (!strcmp(which, "kill")) {
        REGION("doomed", touch(250); REGION("last", raise(SIGKILL)))
    }
    END("main")
    return 0;
}
