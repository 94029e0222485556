/* Meets the mishap that its first argument names, most of them after 1,000 visits of "step" inside
 * "outer". What it prints and how it ends must not depend on whether it is measured. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <scorep/SCOREP_User.h>

#define BEGIN(name) SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)
#define END(name) SCOREP_USER_REGION_BY_NAME_END(name)
#define IS(name) (!strcmp(mishap, name))
#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), _exit(99)))

void SCOREP_FinalizeMeasurement(void);

static const char *mishap;
static char *self;
static volatile long handled;
static volatile int stop;
static sigjmp_buf landing;
static struct sigaction earlier;

static void visit(const char *name, long times)
{
    for (; times > 0; times--) {
        BEGIN(name);
        END(name);
    }
    (void)name;
}

static void say(const char *text) { CHECK(write(1, text, strlen(text)) > 0); }
static void late(void) { visit("late", 1); }

static void on(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    CHECK(!sigaction(number, &action, &earlier));
}

static void every(long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run, argument));
    return thread;
}

static void await(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    printf("child %d\n", status);
}

static void *descend(void *depth)
{
    volatile char frame[256] = {0};
    return stop ? depth : (char *)descend((char *)depth + 1) + frame[0];
}

static void note(int number) { say(number ? "handler\n" : ""); }
static void raise_again(int number) { note(number), signal(number, SIG_DFL), raise(number); }
static void leave(int number) { exit(number); }
static void leave_at_once(int number) { _exit(number); }
static void count(int number) { visit("handler", 1), handled += !!number; }
static void jump(int number) { handled++, siglongjmp(landing, number); }

static void finalize(int number)
{
#ifdef SCOREP_USER_ENABLE
    SCOREP_FinalizeMeasurement();
#endif
    handled = number;
}

static void chain(int number)
{
    note(number);
    if (earlier.sa_handler != SIG_DFL)
        earlier.sa_sigaction(number, NULL, NULL);
}

static void *overflow(void *unused)
{
    late();
    return descend(unused);
}

static void *idle(void *unused)
{
    while (!stop)
        pause();
    return unused;
}

static void show_handlers(void)
{
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        CHECK(!sigaction(number, NULL, &action));
        printf("%d %d %x\n", action.sa_handler == SIG_DFL, action.sa_handler == note,
               action.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_RESTART | SA_NODEFER));
    }
}

static void end(void)
{
    char *environment[] = {"WORD=environment", NULL};
    if (IS("exit")) {
        atexit(late), exit(3);
    } else if (IS("_exit")) {
        late(), _exit(3);
    } else if (IS("_Exit")) {
        late(), _Exit(3);
    } else if (IS("quick_exit")) {
        at_quick_exit(late), quick_exit(3);
    } else if (IS("pthread_exit")) {
        late(), printf("still in a buffer\n"), pthread_exit(NULL);
    } else if (IS("exec")) {
        printf("%d\n", execl("/absent", "a", "b", NULL) + execlp("absent", "a", NULL) + errno);
        late(), fflush(stdout);
        execle("/bin/sh", "sh", "-c", "echo $WORD $*", "1", "2", "3", "4", "5", "6", "7", NULL, environment);
    } else if (IS("exec self")) {
        execv(self, (char *[]){self, "nothing", NULL});
    } else if (IS("abort")) {
        abort();
    } else if (IS("fault")) {
        *(volatile int *)handled = 1;
    } else if (IS("overflow")) {
        descend(NULL);
    } else if (IS("thread overflow")) {
        pthread_join(start(overflow, NULL), NULL);
    } else if (IS("SIGTERM") || IS("SIGINT")) {
        kill(getpid(), IS("SIGINT") ? SIGINT : SIGTERM);
    } else if (IS("SIGKILL")) {
        say("ready\n"), idle(NULL);
    }
}

static void handle(void)
{
    sigset_t none, alarm;
    sigemptyset(&none), sigemptyset(&alarm), sigaddset(&alarm, SIGALRM);
    if (IS("raise again")) {
        signal(SIGTERM, raise_again), raise(SIGTERM);
    } else if (IS("one shot")) {
        on(SIGSEGV, note, SA_RESETHAND), *(volatile int *)handled = 1;
    } else if (IS("abort handler")) {
        on(SIGABRT, note, 0), abort();
    } else if (IS("sigsuspend")) {
        sigprocmask(SIG_BLOCK, &alarm, NULL), raise(SIGALRM), sigsuspend(&none);
    } else if (IS("chain")) {
        on(SIGTERM, chain, 0), raise(SIGTERM);
    } else if (IS("dispositions")) {
        show_handlers();
        on(SIGTERM, note, SA_RESETHAND), on(SIGINT, note, SA_NODEFER), signal(SIGHUP, SIG_IGN);
        if (vfork() == 0)
            signal(SIGINT, SIG_DFL), _exit(0);
        show_handlers();
        raise(SIGTERM), raise(SIGINT), raise(SIGHUP);
        printf("%d %d\n", signal(SIGTERM, note) == SIG_DFL, signal(SIGTERM, SIG_DFL) == note);
    } else if (IS("exit asleep")) {
        signal(SIGALRM, leave), sigprocmask(SIG_BLOCK, &alarm, NULL), raise(SIGALRM), sigsuspend(&none);
    } else if (IS("exit in malloc")) {
        sigprocmask(SIG_BLOCK, &alarm, NULL), start(idle, NULL), sigprocmask(SIG_UNBLOCK, &alarm, NULL);
        signal(SIGALRM, leave_at_once), every(5000);
        for (void *volatile block;; free(block))
            block = calloc(1, 100000);
    } else if (IS("finalize")) {
        signal(SIGALRM, finalize), every(2000);
        while (!handled)
            visit("busy", 1);
    } else if (IS("handlers") || IS("jumps")) {
        count(0), visit("busy", 1);
        signal(SIGALRM, IS("jumps") ? jump : count);
        if (!sigsetjmp(landing, 1))
            every(300);
        while (handled < 100) {
            /* A jump may leave the region open. */
            BEGIN("busy");
            END("busy");
        }
        every(0), visit("after", 1000);
        fprintf(stderr, "handled %ld\n", handled + 1);
    }
}

static void multiply(void)
{
    pid_t child;
    char *arguments[] = {"true", NULL};
    if (IS("fork")) {
        if (!(child = fork()))
            visit("child", 7), _exit(4);
        await(child);
    } else if (IS("clone")) {
        if (!(child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)))
            visit("step", 500), visit("child", 7), say("child\n"), _exit(4);
        await(child), late();
    } else if (IS("container")) {
        CHECK(!unshare(CLONE_NEWUSER | CLONE_NEWPID));
        if (!(child = fork()))
            CHECK(unshare(CLONE_NEWNS) == 0 && mount("proc", "/proc", "proc", 0, NULL) == 0), visit("child", 7), _exit(4);
        await(child), late();
    } else if (IS("spawn")) {
        if (!(child = vfork()))
            execvp("true", arguments), _exit(1);
        await(child);
        if (!(child = vfork()))
            execvp("absent", arguments), _exit(5);
        await(child);
        CHECK(!posix_spawnp(&child, "true", NULL, NULL, arguments, environ));
        await(child);
        printf("%d\n", system("exit 6"));
        late();
    } else if (IS("daemon")) {
        child = getpid();
        CHECK(!daemon(0, 0));
        while (getppid() == child)
            usleep(1000);
        visit("child", 7);
    }
}

static void *brief(void *meeting)
{
    visit("thread", 1);
    if (meeting)
        pthread_barrier_wait(meeting);
    return NULL;
}

static void *cancelled(void *meeting)
{
    BEGIN("cancelled");
    brief(meeting);
    for (;;)
        visit("busy", 100), pthread_testcancel();
}

static void *stranger(void *unused)
{
    END("outer");
    return unused;
}

static void *churn(void *unused)
{
    for (;;)
        pthread_join(start(brief, NULL), NULL);
    return unused;
}

static void *first_in_handler(void *unused)
{
    raise(SIGUSR1);
    return unused;
}

static void destroy(void *value) { visit("destructor", !!value); }

static void *with_key(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

/* Counts each visit in a shared file once it is complete. */
static void *acknowledge(void *visits)
{
    for (;;)
        visit("acknowledged", 1), ++*(volatile long *)visits;
}

static void thread(void)
{
    pthread_t threads[300];
    pthread_barrier_t meeting;
    if (IS("crowd")) {
        for (int i = 0; i < 2000; i++)
            pthread_join(start(brief, NULL), NULL);
        pthread_barrier_init(&meeting, NULL, 300);
        for (int i = 0; i < 300; i++)
            threads[i] = start(brief, &meeting);
        for (int i = 0; i < 300; i++)
            pthread_join(threads[i], NULL);
    } else if (IS("odd threads")) {
        pthread_key_t key;
        pthread_barrier_init(&meeting, NULL, 2);
        threads[0] = start(cancelled, &meeting);
        pthread_barrier_wait(&meeting), pthread_cancel(threads[0]), pthread_join(threads[0], NULL);
        pthread_key_create(&key, destroy), pthread_join(start(with_key, &key), NULL);
        signal(SIGUSR1, count), pthread_join(start(first_in_handler, NULL), NULL);
        pthread_join(start(stranger, NULL), NULL);
    } else if (IS("small stack")) {
        pthread_attr_t small;
        pthread_attr_init(&small), pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN + (16 << 10));
        CHECK(!pthread_create(threads, &small, brief, NULL) && !pthread_join(threads[0], NULL));
    } else if (IS("churn")) {
        start(churn, NULL), start(churn, NULL), usleep(10000);
    } else if (IS("acknowledge")) {
        int file = open("acknowledged", O_RDWR | O_CREAT | O_TRUNC, 0600);
        CHECK(!ftruncate(file, 3 * sizeof(long)));
        long *visits = mmap(NULL, 3 * sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        start(acknowledge, visits), start(acknowledge, visits + 1);
        say("ready\n"), acknowledge(visits + 2);
    }
}

static void limit(int resource, rlim_t value) { CHECK(!setrlimit(resource, &(struct rlimit){value, value})); }

int capset(cap_user_header_t, cap_user_data_t);

static void disturb(void)
{
    struct stat found;
    if (IS("close all")) {
        for (int round = 0; round < 20000; round++) {
            closefrom(3);
            CHECK(open("own", O_WRONLY | O_CREAT | O_APPEND, 0600) == 3);
            visit("busy", 5);
            CHECK(write(3, "x", 1) == 1);
        }
        CHECK(!stat("own", &found) && !unlink("own"));
        printf("%ld\n", (long)found.st_size);
    } else if (IS("close stderr")) {
        CHECK(!close(2) && open("own", O_WRONLY | O_CREAT, 0600) == 2);
    } else if (IS("ulimit -n")) {
        limit(RLIMIT_NOFILE, 20);
        while (open("/dev/null", O_RDONLY) >= 0)
            handled++;
        visit("busy", 100000), printf("%ld\n", handled);
    } else if (IS("ulimit -f")) {
        limit(RLIMIT_FSIZE, 500000), visit("busy", 100000);
    } else if (IS("ulimit -v")) {
        long pages;
        CHECK(fscanf(fopen("/proc/self/statm", "r"), "%ld", &pages) == 1);
        limit(RLIMIT_AS, pages * getpagesize() + (900 << 10)), visit("busy", 100000);
    } else if (IS("chdir")) {
        CHECK(!chdir("/"));
        visit("busy", 100000);
    } else if (IS("namespaces")) {
        int mounts;
        CHECK(!unshare(CLONE_NEWUSER | CLONE_NEWNS) && (mounts = open("/proc/self/ns/mnt", O_RDONLY)) >= 0);
        visit("busy", 50000);
        CHECK(!setns(mounts, 0) && setns(-1, 0) == -1 && errno == EBADF);
        /* From here on no thread can start. */
        CHECK(!unshare(CLONE_THREAD | CLONE_NEWPID));
        visit("busy", 50000);
    } else if (IS("capabilities")) {
        struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
        struct __user_cap_data_struct none[2] = {0};
        CHECK(!capset(&header, none) && setuid(12345) == -1);
        visit("busy", 100000);
    } else if (IS("remove")) {
        visit("busy", 50000);
        /* Nothing is lost before the writer has had its turn. */
        CHECK(!system("while [ -d experiment ] && ! find -name '*.evt' -size +1 | grep -q .; do :; done"));
        CHECK(!system("until rm -rf experiment 2>/dev/null; do :; done"));
        visit("busy", 50000);
    } else if (IS("long")) {
        visit("busy", 400000);
    }
}

static void nest(long depth)
{
    BEGIN("deep");
    if (depth > 1)
        nest(depth - 1);
    END("deep");
}

int main(int argc, char **argv)
{
    self = argv[0], mishap = argv[1];
    limit(RLIMIT_CORE, 0);
    if (IS("raise early"))
        signal(SIGTERM, raise_again);
    if (IS("start in handler"))
        signal(SIGUSR1, count), raise(SIGUSR1);
    BEGIN("outer");
    visit("step", 1000);
    end(), handle(), multiply(), thread(), disturb();
    if (IS("raise early"))
        raise(SIGTERM);
    if (IS("deep"))
        nest(atol(argv[argc - 1]));
    for (long i = IS("names") ? atol(argv[argc - 1]) : 0; i > 0; i--) {
        char name[32];
        sprintf(name, "name %ld", i), visit(name, 1);
    }
    /* A jump may have left other regions open, which would be reported. */
    if (!IS("jumps")) {
        END("outer");
    }
    return 0;
}
