/* The main thread runs for 100 ms, sleeps, and then runs for 200 ms beside another thread. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static void *run_until(void *milliseconds) {
    struct timespec ran;
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ran);
    while (ran.tv_nsec < 1000000 * (long)milliseconds);
    return NULL;
}

static void *worker(void *met) {
    pthread_barrier_wait(met);
    run_until((void *)200);
    pthread_barrier_wait(met);
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_t met;
    pthread_barrier_init(&met, NULL, 2);
    run_until((void *)100);
    usleep(200000);
    pthread_create(&thread, NULL, worker, &met);
    pthread_barrier_wait(&met);
    run_until((void *)300);
    pthread_barrier_wait(&met);
    return pthread_join(thread, NULL);
}
