/* Allocation patterns. Arguments: the pattern, the threads, and the blocks for each thread. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static long blocks;

static char *touched(size_t size)
{
    char *volatile block = malloc(size);
    *block = 1;
    return block;
}

static void *at_once(void *unused)
{
    for (long i = 0; i < blocks; i++)
        free(touched(64));
    return unused;
}

static void *large(void *unused)
{
    for (long i = 0; i < blocks; i++)
        free(touched(50000));
    return unused;
}

/* Replaces random ones of many blocks, whose sizes spread over the powers of two up to 4 KiB. */
static void *mixed(void *seed)
{
    enum { LIVE = 10000 };
    char **live = calloc(LIVE, sizeof *live);
    uint64_t random = (uintptr_t)seed;
    for (long i = 0; i < blocks; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        char **chosen = &live[(random >> 40) % LIVE];
        free(*chosen);
        *chosen = touched(8 + (random >> 20) % (16 << (random >> 32) % 9));
    }
    return live;
}

static void *all_live(void *unused)
{
    char *list = NULL;
    for (long i = 0; i < blocks; i++) {
        char *block = malloc(24);
        memcpy(block, &list, sizeof list);
        list = block;
    }
    for (char *volatile block; (block = list); free(block))
        memcpy(&list, block, sizeof list);
    return unused;
}

/* Each thread frees the batches that the other has allocated, whenever it finds one. */
static void *exchange(void *unused)
{
    enum { BATCH = 1000 };
    static char **_Atomic waiting;
    for (long i = 0; i < blocks / BATCH; i++) {
        char **batch = malloc(BATCH * sizeof *batch);
        for (int j = 0; j < BATCH; j++)
            batch[j] = touched(64);
        batch = atomic_exchange(&waiting, batch);
        for (int j = 0; batch && j < BATCH; j++)
            free(batch[j]);
        free(batch);
    }
    return unused;
}

int main(int count, char **arguments)
{
    void *(*work)(void *) = NULL;
#define PATTERN(name) if (count == 4 && !strcmp(arguments[1], #name)) work = name
    PATTERN(at_once);
    PATTERN(large);
    PATTERN(mixed);
    PATTERN(all_live);
    PATTERN(exchange);
    if (!work)
        return 0;
    pthread_t other;
    int is_shared = atoi(arguments[2]) > 1;
    blocks = atol(arguments[3]);
    if (is_shared)
        pthread_create(&other, NULL, work, &other);
    work(NULL);
    if (is_shared)
        pthread_join(other, NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    FILE *file = fopen("resident", "w");
    fprintf(file, "%ld", usage.ru_maxrss);
    return fclose(file);
}
