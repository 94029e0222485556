/* Threads that are hard to sample. The argument names a scene. */
#include "work.h"
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <threads.h>
#include <unistd.h>

static pthread_t first;
static volatile double angle = 1e300;

static int standard(void *unused) {
    BURN(200);
    return unused != NULL;
}

/* The first to run code of the maths library, once the main thread is gone. */
KEPT void *orphan(void *unused) {
    pthread_join(first, NULL);
    for (double until = processor_ms() + 100; processor_ms() < until;)
        for (int turn = 0; turn < 10000; turn++) angle += sin(angle);
    return unused;
}

static void *raise_and_read(void *urgent) {
    struct pollfd pending = {signalfd(-1, urgent, SFD_NONBLOCK), POLLIN, 0};
    struct signalfd_siginfo info;
    for (int round = 0; round < 4; round++) {
        BURN(5);
        EXPECT(poll(&pending, 1, 0) == 0);
        EXPECT(!(round % 2 ? raise(SIGURG) : kill(getpid(), SIGURG)));
        while (poll(&pending, 1, 10000) < 0) {}
        EXPECT(read(pending.fd, &info, sizeof info) > 0 && info.ssi_pid == (unsigned)getpid());
    }
    return NULL;
}

int main(int count, char **arguments) {
    const char *scene = arguments[count - 1];
    pthread_t thread;
    if (!strcmp(scene, "standard")) {
        thrd_t other;
        EXPECT(thrd_create(&other, standard, NULL) == thrd_success);
        thrd_join(other, NULL);
    } else if (!strcmp(scene, "orphan")) {
        first = pthread_self();
        EXPECT(!pthread_create(&thread, NULL, orphan, NULL));
        pthread_exit(NULL);
    } else if (!strcmp(scene, "urgent")) {
        sigset_t urgent;
        sigemptyset(&urgent);
        sigaddset(&urgent, SIGURG);
        sigprocmask(SIG_BLOCK, &urgent, NULL);
        raise_and_read(&urgent);
        EXPECT(!pthread_create(&thread, NULL, raise_and_read, &urgent));
        pthread_join(thread, NULL);
    }
}
