/* A forked child ends while only its parent's thread knows of a block. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t barrier;

static void *work(void *argument)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    free(argument);
    return NULL;
}

static void *start(void *thread)
{
    pthread_create(thread, NULL, work, malloc(4321));
    return NULL;
}

int main(void)
{
    static pthread_t starter, worker;
    int status;
    pthread_barrier_init(&barrier, NULL, 2);
    /* So that no stack that lives on has seen the address. */
    pthread_create(&starter, NULL, start, &worker);
    pthread_join(starter, NULL);
    pthread_barrier_wait(&barrier);
    if (fork() == 0)
        exit(0);
    wait(&status);
    pthread_barrier_wait(&barrier);
    pthread_join(worker, NULL);
    return status != 0;
}
