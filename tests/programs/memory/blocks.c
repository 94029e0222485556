/* Allocates known amounts in known regions. The argument names a scene. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <scorep/SCOREP_User.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IN(name, ...)                                                                    \
    do {                                                                                 \
        SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)           \
        __VA_ARGS__;                                                                     \
        SCOREP_USER_REGION_BY_NAME_END(name)                                             \
    } while (0)

enum { MANY = 5000 };
void *volatile kept[8], *volatile many[MANY];
static volatile size_t too_much = SIZE_MAX / 2;

static void family(void)
{
    void *block;
    IN("malloc", kept[0] = malloc(1000); free(malloc(8)); free(malloc(0)); free(NULL));
    IN("calloc", kept[1] = calloc(30, 100));
    IN("realloc", kept[0] = realloc(kept[0], 1 << 20); kept[2] = realloc(NULL, 10));
    IN("reallocarray", kept[2] = reallocarray(kept[2], 7, 10));
    IN("aligned", assert(posix_memalign(&block, 64, 100) == 0); free(block);
       free(aligned_alloc(256, 512)); free(memalign(32, 64)); free(valloc(4096)));
    IN("strdup", kept[3] = strdup("partitur"));
    IN("free", errno = EDOM; free(kept[0]); free(kept[1]); assert(errno == EDOM));
}

static void failures(void)
{
    void *block = NULL;
    IN("allocate", kept[0] = malloc(300); kept[1] = malloc(20));
    IN("fail", assert(!malloc(too_much) && errno == ENOMEM); assert(!calloc(too_much, 4));
       assert(!realloc(kept[0], too_much)); assert(!reallocarray(kept[1], too_much, 4));
       assert(posix_memalign(&block, 3, 8) == EINVAL));
    IN("free", assert(!realloc(kept[0], 0)); free(kept[1]));
    IN("pause", SCOREP_RECORDING_OFF(); IN("hidden", kept[2] = malloc(77)); SCOREP_RECORDING_ON());
}

static pthread_key_t key;
static __thread int rounds;

/* Still runs after the thread's location has ended. */
static void destroy(void *block)
{
    free(block);
    free(malloc(1 << 16));
    if (++rounds < 4)
        pthread_setspecific(key, malloc(50));
}

static void *produce(void *unused)
{
    IN("produce", for (int i = 0; i < MANY; i++) many[i] = malloc(i % 2 ? 24 : 1000));
    IN("for teardown", pthread_setspecific(key, malloc(50)));
    return unused;
}

static void *consume(void *unused)
{
    IN("consume", for (int i = 10; i < MANY; i++) free(many[i]));
    return unused;
}

static void *churn(void *unused)
{
    static void *shared[16];
    IN("churn", for (int i = 0; i < 20000; i++)
                    free(__atomic_exchange_n(&shared[i % 16], malloc(400), __ATOMIC_ACQ_REL)));
    return unused;
}

/* Has no region, and so perhaps no location. */
static void *tidy(void *unused)
{
    for (int i = 0; i < 4; i++)
        free(many[i]);
    return unused;
}

static void threads(void)
{
    pthread_t thread[3];
    void *(*const steps[])(void *) = {produce, consume, tidy};
    pthread_key_create(&key, destroy);
    for (int i = 0; i < 3; i++) {
        pthread_create(thread, NULL, steps[i], NULL);
        pthread_join(thread[0], NULL);
    }
    for (int i = 0; i < 3; i++)
        pthread_create(thread + i, NULL, churn, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(thread[i], NULL);
}

static void in_child(void) { free(malloc(5)); }

static void forks(void)
{
    int status;
    pthread_atfork(NULL, NULL, in_child);
    IN("parent", kept[0] = malloc(5000));
    if (fork() == 0) {
        IN("child", free(kept[0]); kept[1] = malloc(700));
        exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
}

static void killed(void)
{
    IN("spike", free(malloc(50 << 20)));
    IN("churn", for (int i = 0; i < 100000; i++) free(malloc(100000)));
    IN("grow", for (int i = 0; i < MANY; i++) many[i] = malloc(1000); free(many[0]); raise(SIGKILL));
}

/* Takes 200 MB in small blocks. */
static void crowd(void)
{
    for (int i = 0; i < 800000; i++)
        assert(malloc(240));
}

__attribute__((noinline)) void brief(void) { free(malloc(10)); }

static void calls(void)
{
    for (int i = 0; i < 50000; i++)
        brief();
}

int main(int count, char **arguments)
{
#define SCENE(name) if (count > 1 && !strcmp(arguments[1], #name)) name()
    SCENE(family);
    SCENE(failures);
    SCENE(threads);
    SCENE(forks);
    SCENE(killed);
    SCENE(crowd);
    SCENE(calls);
}
