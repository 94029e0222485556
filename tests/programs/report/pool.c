/* Two threads that meet at a barrier, which leaves no region, and outlive `main`. One runs four
   times as long as the other, by their own clocks. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t done;

static void *worker(void *milliseconds) {
    struct timespec ran;
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ran);
    while (ran.tv_nsec < 1000000 * (long)milliseconds);
    pthread_barrier_wait(&done);
    pause();
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&done, NULL, 3);
    pthread_create(&thread, NULL, worker, (void *)400);
    pthread_create(&thread, NULL, worker, (void *)100);
    pthread_barrier_wait(&done);
}
