/* Threads that end in every way, or not at all. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t started;

static void *exits(void *result)
{
    pthread_setname_np(pthread_self(), "by itself");
    pthread_mutex_lock(&mutex);
    assert(pthread_mutex_trylock(&mutex) == 0);
    pthread_mutex_unlock(&mutex);
    assert(pthread_cond_timedwait(&never, &mutex, &(struct timespec){0}) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    pthread_exit(result);
}

static void unlock(void *lock) { pthread_mutex_unlock(lock); }

static void *waits(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    sem_post(&started);
    for (;;)
        pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(0);
    return unused;
}

static void *stays(void *unused)
{
    sem_post(&started);
    pause();
    return unused;
}

static void *returns(void *result) { return result; }

int main(void)
{
    pthread_t thread;
    void *result;
    sem_init(&started, 0, 0);
    pthread_create(&thread, NULL, exits, &mutex);
    assert(pthread_join(thread, &result) == 0 && result == &mutex);

    pthread_create(&thread, NULL, waits, NULL);
    sem_wait(&started);
    pthread_cancel(thread);
    assert(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);

    pthread_create(&thread, NULL, stays, NULL);
    pthread_setname_np(thread, "by another");
    sem_wait(&started);
    assert(pthread_tryjoin_np(thread, NULL) == EBUSY);
    pthread_detach(thread);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1UL << 60);
    assert(pthread_create(&thread, &attributes, returns, NULL) != 0);

    pthread_attr_setstacksize(&attributes, sysconf(_SC_THREAD_STACK_MIN));
    assert(pthread_create(&thread, &attributes, returns, NULL) == 0);
    pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &(struct timespec){1L << 40});

    for (long i = 0; i < 20; i++) {
        pthread_create(&thread, NULL, returns, (void *)i);
        assert(pthread_join(thread, &result) == 0 && result == (void *)i);
    }
}
