/* What a program may do around its I/O. The argument chooses. */
#include "expect.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>

static char data[100];
static int ends[2], log_file;
static sigjmp_buf way_out;
static volatile sig_atomic_t jumps, is_reading;

static void errors(void)
{
    errno = EDOM;
    EXPECT(write(1, "", 0) == 0 && errno == EDOM);
    int file = create("file");
    EXPECT(write(file, data, 10) == 10 && pread(file, data, 99, 4) == 6 && errno == EDOM);
    errno = EPERM;
    EXPECT(printf("%m\n") > 0 && errno == EPERM);
    EXPECT(open("absent", O_RDONLY) == -1 && errno == ENOENT);
    EXPECT(read(999, data, 1) == -1 && errno == EBADF && close(-1) == -1);
    void *volatile nowhere = (void *)8;
    EXPECT(open(nowhere, O_RDONLY) == -1 && errno == EFAULT && unlink(nowhere) == -1);
    EXPECT(writev(file, nowhere, 1) == -1 && errno == EFAULT);
    EXPECT(fcntl(file, F_SETLK, nowhere) == -1 && errno == EFAULT);
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[0], data, 5) == 5);
}

static void on_alarm(int signal)
{
    EXPECT(write(log_file, data, 1) == 1);
    if (jumps && is_reading) {
        is_reading = 0;
        siglongjmp(way_out, signal);
    }
}

/* Sends the signal once the main thread sleeps in its read. */
static void *interrupt(void *main_thread)
{
    char name[64], state[512] = "";
    snprintf(name, sizeof name, "/proc/self/task/%d/syscall", getpid());
    for (long first = -1; first != ends[0]; usleep(500)) {
        FILE *file = fopen(name, "r");
        EXPECT(file && fgets(state, sizeof state, file) && fclose(file) == 0);
        if (!is_reading || sscanf(state, "%*d %lx", &first) != 1)
            first = -1;
    }
    pthread_kill(*(pthread_t *)main_thread, SIGALRM);
    return NULL;
}

static void signals(void)
{
    pthread_t main_thread = pthread_self(), helper;
    log_file = create("log");
    EXPECT(pipe(ends) == 0 && sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL) == 0);
    for (jumps = 0; jumps < 3; jumps++) {
        pthread_create(&helper, NULL, interrupt, &main_thread);
        if (!sigsetjmp(way_out, 1)) {
            is_reading = 1;
            EXPECT(read(ends[0], data, 1) == -1 && errno == EINTR && !jumps);
            is_reading = 0;
        }
        pthread_join(helper, NULL);
    }
}

static void clean_up(void *unused)
{
    EXPECT(write(log_file, data, 7) == 7);
}

static void *wait_for_input(void *stream)
{
    pthread_cleanup_push(clean_up, NULL);
    int number;
    EXPECT(write(ends[1], " ", 1) == 1);
    while (stream ? fscanf(stream, "%d", &number) : read(ends[0], data, 9))
        is_reading = 1;
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    pthread_t thread;
    void *result;
    log_file = create("log");
    EXPECT(pipe(ends) == 0);
    for (int round = 0; round < 2; round++) {
        pthread_create(&thread, NULL, wait_for_input, round ? fdopen(ends[0], "r") : NULL);
        usleep(20000);
        EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        EXPECT(result == PTHREAD_CANCELED);
    }
    /* This one is still reading when the process ends. */
    is_reading = 0;
    pthread_create(&thread, NULL, wait_for_input, NULL);
    while (!is_reading)
        usleep(1000);
    usleep(20000);
}

static void await(pid_t child)
{
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void children(void)
{
    int file = create("parent"), other = create("child");
    pid_t child = vfork();
    if (child == 0) {
        dup2(other, 1);
        dup2(other, file);
        close(other);
        execlp("echo", "echo", "hello", NULL);
    }
    await(child);
    EXPECT(write(file, data, 3) == 3 && write(other, data, 10) == 10);
    if ((child = fork()) == 0) {
        EXPECT(dup2(other, file) == file && write(file, data, 20) == 20 && write(other, data, 40) == 40);
        exit(0);
    }
    await(child);
    if ((child = fork()) == 0) {
        close(file);
        execlp("true", "true", NULL);
    }
    await(child);
    EXPECT(write(file, data, 4) == 4);
}

static void *share(void *stream)
{
    char name[32];
    for (int round = 0; round < 300; round++) {
        snprintf(name, sizeof name, "own%d", round % 3);
        int file = open(name, O_WRONLY | O_CREAT, 0600);
        EXPECT(write(file, data, 2) == 2 && close(file) == 0 && fwrite(data, 1, 5, stream) == 5);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[4];
    FILE *stream = fopen("shared", "w");
    for (int index = 0; index < 4; index++)
        pthread_create(&all[index], NULL, share, stream);
    for (int index = 0; index < 4; index++)
        pthread_join(all[index], NULL);
}

/* Each name leads to the same file, which spares the disk. */
static void many(long count)
{
    char name[64];
    EXPECT(close(create("file")) == 0 && symlink(".", "a") == 0 && symlink(".", "b") == 0);
    for (long number = 0; number < count; number++) {
        char *end = name;
        for (long rest = number; rest; rest /= 2)
            end = stpcpy(end, rest % 2 ? "a/" : "b/");
        strcpy(end, "file");
        int file = open(name, O_WRONLY);
        EXPECT(write(file, data, 1) == 1 && close(file) == 0);
    }
}

static void killed(void)
{
    EXPECT(write(create("file"), data, 77) == 77);
    raise(SIGKILL);
}

int main(int count, char **arguments)
{
#define CASE(name, ...) \
    if (strcmp(arguments[1], #name) == 0) \
        name(__VA_ARGS__)
    CASE(errors);
    CASE(signals);
    CASE(cancellation);
    CASE(children);
    CASE(threads);
    CASE(many, atol(arguments[2]));
    CASE(killed);
}
