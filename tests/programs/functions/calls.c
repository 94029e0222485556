/* The ways in which C functions begin and end. The argument chooses one. */
#include <dlfcn.h>
#include <pthread.h>
#include <scorep/SCOREP_User.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) void
#define UNSEEN __attribute__((no_instrument_function)) static

static volatile long sink;
static volatile int three = 3;

FUNCTION leaf(void) { sink++; }
FUNCTION twin(void) { sink++; }
static inline __attribute__((always_inline)) void inlined(void) { leaf(); }
FUNCTION nap(void) { usleep(50000); }
FUNCTION last_call(void) { twin(); }
FUNCTION recurse(int depth) { if (depth > 1) recurse(depth - 1); sink++; }
FUNCTION growing(int size) { volatile char array[size]; array[0] = 1; leaf(); sink += array[0]; }
FUNCTION plain(void) { inlined(); last_call(); recurse(three); growing(three * 100); nap(); }

/* Far deeper than any stack, unless the optimiser makes a loop of it. */
FUNCTION count_down(long left) { sink += left; if (left) count_down(left - 1); }

static jmp_buf target;
FUNCTION jump(void) { if (three) longjmp(target, 1); }
FUNCTION doomed(void) { jump(); sink++; }
FUNCTION roomy(void) { volatile char array[999]; array[0] = 1; sink += array[0]; }
FUNCTION jumps(void)
{
    for (volatile int i = 0; i < 3; i++) {
        if (!setjmp(target)) doomed();
        usleep(30000);
        roomy();
    }
}

SCOREP_USER_GLOBAL_REGION_DEFINE(timer)
FUNCTION start(void) { SCOREP_USER_REGION_BEGIN(timer, "timer", SCOREP_USER_REGION_TYPE_COMMON) }
FUNCTION stop(void) { SCOREP_USER_REGION_END(timer) twin(); }
FUNCTION crossing(void) { start(); leaf(); stop(); leaf(); }

FUNCTION pair(void) { leaf(); leaf(); }
FUNCTION rarely_marks(int i) { if (i % 10000 == 9999) { SCOREP_USER_REGION_BY_NAME_BEGIN("rare", 0) SCOREP_USER_REGION_BY_NAME_END("rare") } }
FUNCTION always_marks(void) { SCOREP_USER_REGION_BY_NAME_BEGIN("always", 0) SCOREP_USER_REGION_BY_NAME_END("always") }
FUNCTION turns_long(int i) { if (i >= 3000) usleep(1000); }
FUNCTION frequent(void)
{
    for (int i = 0; i < 30000; i++) { pair(); rarely_marks(i); }
    for (int i = 0; i < 3000; i++) always_marks();
    for (int i = 0; i < 3200; i++) turns_long(i);
}

static volatile long signals;
FUNCTION on_signal(void) { signals++; }
FUNCTION handler(int number) { on_signal(); sink += number; }
FUNCTION interrupted(void)
{
    /* Above the frames of the functions that it interrupts. */
    char room[1 << 17];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART};
    struct itimerval often = {{0, 200}, {0, 200}}, never = {{0, 0}, {0, 0}};
    long pairs = 0;
    sigaltstack(&stack, NULL);
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    for (; signals < 200; pairs++) pair();
    setitimer(ITIMER_REAL, &never, NULL);
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, NULL);
    printf("%ld %ld", pairs, signals);
}

static sigjmp_buf safety;
FUNCTION escape(int number) { siglongjmp(safety, number); }
FUNCTION endless(void) { for (;;) pair(); }
FUNCTION escapes(void)
{
    signal(SIGALRM, escape);
    for (volatile int i = 0; i < 200; i++) {
        if (!sigsetjmp(safety, 1)) { ualarm(300, 0); endless(); }
        roomy();
    }
}

static pid_t child;
FUNCTION split(void) { child = fork(); }
FUNCTION quit(void) { pthread_exit(NULL); }
__attribute__((noinline)) void *thread(void *unused) { inlined(); quit(); return unused; }
FUNCTION others(void)
{
    pthread_t id;
    for (int i = 0; i < 2; i++) { pthread_create(&id, NULL, thread, NULL); pthread_join(id, NULL); }
    split();
    if (child) waitpid(child, NULL, 0); else roomy();
}

FUNCTION switch_on(void) { SCOREP_RECORDING_ON() twin(); }
FUNCTION paused(void) { SCOREP_RECORDING_OFF() pair(); pair(); switch_on(); leaf(); }

/* Each is gone before the next one takes its addresses. */
FUNCTION plugins(char **files)
{
    for (; *files; files++) {
        void *plugin = dlopen(*files, RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "run"))();
        dlclose(plugin);
        if (strstr(*files, "deleted")) unlink(*files);
    }
    sink += chdir("/");
}

FUNCTION die(void) { raise(SIGKILL); }

UNSEEN int is(const char *word, const char *name) { return !strcmp(word, name); }

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        if (is(words[i], "plain")) plain();
        if (is(words[i], "deep")) count_down(three * 3000000L);
        if (is(words[i], "jumps")) jumps();
        if (is(words[i], "crossing")) crossing();
        if (is(words[i], "frequent")) frequent();
        if (is(words[i], "interrupted")) interrupted();
        if (is(words[i], "escapes")) escapes();
        if (is(words[i], "others")) others();
        if (is(words[i], "paused")) paused();
        if (is(words[i], "plugins")) plugins(words + i + 1);
        if (is(words[i], "die")) die();
    }
    return 0;
}
