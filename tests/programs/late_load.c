/* Loads the library while a thread is already running, uses it there, and unloads it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static pthread_barrier_t step;
static void (*begin)(const char *, unsigned, const char *, unsigned);
static void (*end)(const char *);

static void *work(void *unused)
{
    pthread_barrier_wait(&step);
    begin("loaded", 0, "", 0);
    end("loaded");
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_barrier_init(&step, NULL, 2);
    pthread_create(&thread, NULL, work, NULL);
    void *library = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    begin = dlsym(library, "SCOREP_User_RegionByNameBegin");
    end = dlsym(library, "SCOREP_User_RegionByNameEnd");
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    dlclose(library);
    pthread_barrier_wait(&step);
    return pthread_join(thread, NULL);
}
