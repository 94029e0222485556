/* Forks while another thread holds the loader's lock: for good in a walk over the objects, or now
 * and then as it loads and unloads ./plugin.so. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t is_busy, may_end;
static volatile int calls;

__attribute__((noinline)) void in_child(void) { calls++; }

static int linger(struct dl_phdr_info *object, size_t size, void *unused)
{
    sem_post(&is_busy), sem_wait(&may_end);
    return 1;
}

static void *walk(void *unused)
{
    dl_iterate_phdr(linger, NULL);
    return unused;
}

static void *unload(void *unused)
{
    for (sem_post(&is_busy); sem_trywait(&may_end);)
        dlclose(dlopen("./plugin.so", RTLD_NOW));
    return unused;
}

/* Takes the place of the plugin as soon as that is free. */
static void *map(void *size)
{
    for (;;)
        munmap(mmap(NULL, (size_t)size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), (size_t)size);
}

int main(int count, char **words)
{
    int is_walking = !strcmp(words[1], "walk"), status;
    pthread_t thread, mapper;
    sem_init(&is_busy, 0, 0), sem_init(&may_end, 0, 0);
    pthread_create(&thread, NULL, is_walking ? walk : unload, NULL);
    if (!is_walking)
        pthread_create(&mapper, NULL, map, (void *)(5 * sysconf(_SC_PAGESIZE)));
    sem_wait(&is_busy);
    for (int children = atoi(words[2]); children > 0; children--) {
        pid_t child = fork();
        if (!child) {
            in_child();
            /* The walk might have been one of ours, which must not keep the child from loading. */
            is_walking ? exit(!dlopen("./plugin.so", RTLD_NOW)) : _exit(0);
        }
        for (int waits = 0; !waitpid(child, &status, WNOHANG); waits++)
            waits < 30000 ? usleep(1000) : kill(child, SIGKILL);
        assert(status == 0);
    }
    sem_post(&may_end);
    return pthread_join(thread, NULL);
}
