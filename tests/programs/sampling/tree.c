/* Functions with known shares of the time, around and inside marked regions. */
#include "work.h"
#include <fcntl.h>
#include <pthread.h>
#include <scorep/SCOREP_User.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

KEPT void heavy(void) { BURN(300); }
KEPT void light(void) { BURN(100); }
INLINED void folded(void) { BURN(100); }

KEPT void marked(void) {
    SCOREP_USER_REGION_DEFINE(step)
    SCOREP_USER_REGION_BEGIN(step, "step", SCOREP_USER_REGION_TYPE_COMMON)
    light();
    folded();
    SCOREP_USER_REGION_END(step)
}

KEPT void both(void) {
    SCOREP_USER_FUNC_DEFINE()
    SCOREP_USER_FUNC_BEGIN()
    BURN(10);
    SCOREP_USER_FUNC_END()
}

KEPT void first(void) { marked(); }
KEPT void second(void) { marked(); }

KEPT void sleeper(void) {
    SCOREP_USER_REGION_DEFINE(nap)
    SCOREP_USER_REGION_BEGIN(nap, "nap", SCOREP_USER_REGION_TYPE_COMMON)
    EXPECT(usleep(300000) == 0);
    SCOREP_USER_REGION_END(nap)
}

KEPT void reader(void) {
    static char block[16 << 20];
    int random = open("/dev/urandom", O_RDONLY);
    for (double until = processor_ms() + 100; processor_ms() < until;)
        EXPECT(read(random, block, sizeof block) == sizeof block);
}

/* GCC aligns this stack through another register than the frame pointer. */
KEPT void aligned(int size) {
    __attribute__((aligned(64))) volatile char fixed[64];
    volatile char variable[size];
    fixed[0] = variable[0] = 1;
    light();
    fixed[1] = variable[0] + fixed[0];
}

KEPT void handler(int signal) { (void)signal; light(); }
KEPT void raiser(void) { raise(SIGUSR1); }
KEPT void *worker(void *unused) { light(); return unused; }
KEPT void deep(int depth) { depth ? deep(depth - 1) : light(); }

KEPT void toucher(void) {
    volatile char *pages = malloc(64 << 20);
    for (int page = 0; page < 8000; page++) pages[page * 4096] = 1;
}

int main(int count, char **arguments) {
    const char *what = count > 1 ? arguments[1] : "";
    if (!strcmp(what, "shares")) {
        heavy();
        both();
        first();
        second();
        sleeper();
        reader();
    } else if (!strcmp(what, "stacks")) {
        pthread_t thread;
        EXPECT(!pthread_create(&thread, NULL, worker, NULL) && !pthread_join(thread, NULL));
        aligned(count * 20);
        signal(SIGUSR1, handler);
        raiser();
        deep(5000);
        if (fork() == 0) {
            BURN(20);
            worker(NULL);
            exit(0);
        }
        wait(NULL);
    } else if (!strcmp(what, "sleeps")) {
        reader();
        heavy();
        usleep(300000);
        light();
        usleep(300000);
    } else if (!strcmp(what, "killed")) {
        first();
        raise(SIGKILL);
    } else {
        toucher();
        first();
    }
}
