// What samples must not disturb. The arguments are milliseconds for each, and the trials to run.
#include "work.h"
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <map>
#include <poll.h>
#include <scorep/SCOREP_User.h>
#include <stdexcept>
#include <string>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

static double length;
static char *program;
#define REPEAT for (double end = processor_ms() + length; processor_ms() < end;)

KEPT static void allocate() {
    void *blocks[64];
    for (auto &block : blocks) block = malloc(rand() % 5000);
    for (auto block : blocks) free(block);
}

KEPT static void fail(int depth) {
    std::string unwound(40, 'x');
    if (!depth) throw std::runtime_error(unwound);
    fail(depth - 1);
}

KEPT static void exceptions() {
    try {
        fail(10);
    } catch (const std::exception &) {
    }
}

KEPT static void load(const char *file, double ms) {
    void *library = dlopen(file, RTLD_NOW);
    EXPECT(library);
    reinterpret_cast<void (*)(double)>(dlsym(library, "run"))(ms);
    dlclose(library);
}

KEPT static void first_loader(double ms) { load("./first.so", ms); }
KEPT static void second_loader(double ms) { load("./second.so", ms); }

KEPT static void mark() {
    for (int visit = 0; visit < 10; visit++) {
        SCOREP_USER_REGION("tiny", SCOREP_USER_REGION_TYPE_COMMON)
    }
}

KEPT static void libraries() {
    std::vector<std::thread> threads;
    for (auto work : {allocate, exceptions, mark}) threads.emplace_back([work] { REPEAT work(); });
    REPEAT first_loader(0), second_loader(0);
    // A coarse timer can miss all of those.
    first_loader(length / 4), second_loader(length / 4);
    for (auto &thread : threads) thread.join();
}

KEPT static void calls() {
    static char block[1 << 17], received[1 << 17];
    int ends[2], poller = epoll_create1(0);
    EXPECT(!pipe(ends));
    std::thread drain([&] { while (read(ends[0], received, sizeof received) > 0) {} });
    REPEAT {
        timespec nap = {0, 1000};
        timeval wait = {0, 1};
        epoll_event event;
        SPIN(rand() % 100000);
        EXPECT(nanosleep(&nap, nullptr) == 0);
        SPIN(rand() % 100000);
        EXPECT(ppoll(nullptr, 0, &nap, nullptr) == 0 && select(0, 0, 0, 0, &wait) == 0);
        for (int turn = 0; turn < 200; turn++) EXPECT(poll(nullptr, 0, 0) == 0);
        EXPECT(rand() % 16 || epoll_wait(poller, &event, 1, 1) == 0);
        EXPECT(write(ends[1], block, sizeof block) == sizeof block);
        errno = 1234;
        SPIN(100000);
        EXPECT(*(volatile int *)&errno == 1234);
    }
    close(ends[1]);
    drain.join();
}

KEPT static void nearly_full() {
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    processor_ms();
    // Less than the kernel's frame for a signal is left.
    volatile char taken[(char *)&size - (char *)low - 800];
    taken[0] = 1;
    BURN(length * taken[0]);
}

KEPT static void coroutine() { BURN(length); }

KEPT static void stacks() {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    EXPECT(!pthread_create(&thread, &attributes, [](void *none) { return nearly_full(), none; }, 0));
    pthread_join(thread, nullptr);

    static char stack[2048];
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = {stack, 0, sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
}

static std::atomic<int> seen[NSIG];
static sigjmp_buf escape;

KEPT static void masked() { BURN(length); }
KEPT static void in_handler() { BURN(15); }

KEPT static void signals() {
    struct sigaction action = {}, old;
    for (int signal : {SIGPROF, SIGURG}) {
        action.sa_handler = [](int signal) { seen[signal]++; };
        EXPECT(!sigaction(signal, &action, &old) && old.sa_handler == SIG_DFL);
    }
    itimerval often = {{0, 1000}, {0, 1000}}, never = {};
    setitimer(ITIMER_PROF, &often, nullptr);
    while (seen[SIGPROF] < 10) SPIN(100000);
    setitimer(ITIMER_PROF, &never, nullptr);
    raise(SIGURG);
    EXPECT(seen[SIGURG] == 1);

    sigset_t all, before, now;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    std::thread([&] {
        masked();
        timespec at_once = {};
        EXPECT(sigtimedwait(&all, nullptr, &at_once) == -1 && errno == EAGAIN);
        EXPECT(!sigprocmask(SIG_BLOCK, nullptr, &now) && sigismember(&now, SIGURG));
    }).join();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);

    // A handler that blocks everything, calls the kernel and jumps away.
    action.sa_mask = all;
    action.sa_handler = [](int) { getppid(), siglongjmp(escape, 1); };
    sigaction(SIGALRM, &action, nullptr);
    itimerval soon = {{}, {0, 7000}};
    REPEAT {
        if (sigsetjmp(escape, 1)) continue;
        setitimer(ITIMER_REAL, &soon, nullptr);
        for (;;) SPIN(1000);
    }

    // One that has a small stack for signals.
    static char small[8192];
    stack_t stack = {small, 0, sizeof small};
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = [](int) { in_handler(); };
    sigemptyset(&action.sa_mask);
    EXPECT(!sigaltstack(&stack, nullptr) && !sigaction(SIGUSR2, &action, nullptr));
    raise(SIGUSR2);
    BURN(length);
}

KEPT static void processes() {
    for (int number = 3; number < 100; number++) close(number);
    for (int child = 0; child < 8; child++) {
        int status;
        if (!fork()) {
            BURN(child);
            char *none[] = {nullptr};
            execle("/bin/sleep", "sleep", "0.001", nullptr, none);
        }
        EXPECT(wait(&status) > 0 && status == 0);
    }
    EXPECT(system("true") == 0 && open("/dev/null", O_RDONLY) == 3);
    for (int round = 0; round < 10; round++) {
        pthread_t thread;
        auto forever = [](void *) -> void * { for (;;) { SPIN(100000); pthread_testcancel(); } };
        EXPECT(!pthread_create(&thread, nullptr, forever, nullptr));
        BURN(2);
        EXPECT(!pthread_cancel(thread) && !pthread_join(thread, nullptr));
    }
    execl(program, program, "0", nullptr);
}

int main(int count, char **arguments) {
    const std::map<std::string, void (*)()> trials = {
        {"libraries", libraries}, {"calls", calls}, {"stacks", stacks},
        {"signals", signals}, {"processes", processes},
    };
    program = arguments[0];
    length = atof(arguments[1]);
    for (int index = 2; index < count; index++) trials.at(arguments[index])();
    puts("done");
}
