/* Two threads look for long Collatz sequences. Regions, a parameter and a metric.
 *
 *     partitur cc gcc -O2 -pthread collatz.c -o collatz
 *     ./collatz
 *     partitur report --tree
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#include <scorep/SCOREP_User.h>

enum { THREADS = 2, BLOCKS = 20, BLOCK_SIZE = 5000 };

SCOREP_USER_METRIC_LOCAL(steps_taken)

struct share {
    pthread_t thread;
    int first_block;
    uint64_t longest;
};

static uint64_t steps_from(uint64_t n)
{
    uint64_t steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

static void search_block(struct share *share, int block)
{
    SCOREP_USER_FUNC_BEGIN();
    SCOREP_USER_PARAMETER_STRING("half", block < BLOCKS / 2 ? "lower" : "upper");
    uint64_t total = 0;
    for (uint64_t n = 1; n <= BLOCK_SIZE; n++) {
        uint64_t steps = steps_from((uint64_t)block * BLOCK_SIZE + n);
        total += steps;
        if (steps > share->longest)
            share->longest = steps;
    }
    SCOREP_USER_METRIC_UINT64(steps_taken, total);
    (void)total; /* unused when the macros vanish */
    SCOREP_USER_FUNC_END();
}

static void *search(void *argument)
{
    struct share *share = argument;
    SCOREP_USER_REGION_DEFINE(blocks);
    SCOREP_USER_REGION_BEGIN(blocks, "blocks", SCOREP_USER_REGION_TYPE_LOOP);
    for (int block = share->first_block; block < BLOCKS; block += THREADS)
        search_block(share, block);
    SCOREP_USER_REGION_END(blocks);
    return NULL;
}

int main(void)
{
    SCOREP_USER_METRIC_INIT(steps_taken, "steps", "steps", SCOREP_USER_METRIC_TYPE_UINT64,
                            SCOREP_USER_METRIC_CONTEXT_CALLPATH);
    struct share shares[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i] = (struct share){.first_block = i};
        if (pthread_create(&shares[i].thread, NULL, search, &shares[i]) != 0)
            return 1;
    }

    uint64_t longest = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(shares[i].thread, NULL);
        if (shares[i].longest > longest)
            longest = shares[i].longest;
    }
    printf("the longest sequence has %d steps\n", (int)longest);
    return 0;
}
