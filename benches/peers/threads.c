/* Repeats one piece of work, for the benchmark `openmp`: threads WORK ROUNDS */
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NOTHING __asm__ volatile("")

static void *idle(void *unused) { return unused; }

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    const char *work = words[1];
    long rounds = atol(words[2]);
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    omp_lock_t lock;
    omp_init_lock(&lock);
    /* The C library's mutexes are cheaper until there has been a second thread. */
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);

#define REPEAT(name) \
    if (!strcmp(work, name)) \
        for (long round = 0; round < rounds; round++)

    REPEAT("parallel") {
#pragma omp parallel num_threads(2)
        NOTHING;
    }
    REPEAT("alone") {
#pragma omp parallel num_threads(1)
        NOTHING;
    }
    REPEAT("create") {
        pthread_create(&thread, NULL, idle, NULL);
        pthread_join(thread, NULL);
    }
    REPEAT("mutex") {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
#pragma omp parallel num_threads(1)
    {
        REPEAT("task") {
#pragma omp task
            NOTHING;
        }
        REPEAT("critical") {
#pragma omp critical
            NOTHING;
        }
        REPEAT("lock") {
            omp_set_lock(&lock);
            omp_unset_lock(&lock);
        }
    }
}
