/* Runs the OpenMP scenario that its argument names, and checks what that computes. */
#include <assert.h>
#include <omp.h>
#include <scorep/SCOREP_User.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BEGIN(name) SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)
#define END(name) SCOREP_USER_REGION_BY_NAME_END(name)

static void constructs(void)
{
    long sum = 0, inside = 0, order = 0, parts = 0;
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(3) /* whole */
    {
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 30; i++)
            sum += i;
#pragma omp for schedule(dynamic) ordered
        for (int i = 0; i < 6; i++) {
#pragma omp ordered
            assert(order++ == i);
        }
#pragma omp sections reduction(+ : parts)
        {
#pragma omp section
            parts += 1;
#pragma omp section
            parts += 2;
        }
#pragma omp critical(named)
        {
#pragma omp critical
            inside++;
        }
        int copied;
#pragma omp single copyprivate(copied)
        copied = 7;
#pragma omp barrier
        omp_set_lock(&lock);
        assert(!omp_test_lock(&lock) && copied == 7);
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest);
        assert(omp_test_nest_lock(&nest) == 2);
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
    }
#pragma omp parallel for schedule(guided) num_threads(2)
    for (int i = 0; i < 10; i++) {
#pragma omp atomic
        sum++;
    }
    assert(sum == 445 && inside == 3 && parts == 3);
}

/* One thread works for 0.3 s while the other waits, and then the program is serial for 1 s. */
static void imbalance(void)
{
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 0)
            usleep(150000);
        usleep(500000);
    }
}

/* One thread makes a value in 0.2 s while the other waits for it. Then they change roles. */
static void copying(void)
{
#pragma omp parallel num_threads(2)
    {
        int value = 0, has_made = 0;
#pragma omp single copyprivate(value)
        {
            BEGIN("making")
            usleep(200000);
            END("making")
            value = has_made = 1;
        }
        if (!has_made) {
            BEGIN("using")
            usleep(200000 * value);
            END("using")
        }
    }
}

static void teams(void)
{
    omp_set_max_active_levels(2);
    BEGIN("solve")
    for (int round = 0; round < 6; round++) {
#pragma omp parallel num_threads(round % 3 + 1)
        {
            BEGIN("outer")
#pragma omp parallel num_threads(2)
            {
                BEGIN("inner")
                END("inner")
            }
            END("outer")
        }
    }
    END("solve")
}

/* LLVM's runtime frees a team as soon as another thread needs a larger one. */
static void churn(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(4)
    for (int round = 0; round < 500; round++) {
#pragma omp parallel num_threads(1 + (round + omp_get_thread_num()) % 4)
        {
            BEGIN("inner")
            END("inner")
        }
    }
}

static int fibonacci(int n)
{
    int a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void recursion(void)
{
#pragma omp parallel num_threads(3)
#pragma omp single
    assert(fibonacci(14) == 377);
}

static void tasks(void)
{
    long chain = 0, sum = 0, untied = 0, reduced = 0, last = 0;
    struct {
        _Alignas(64) int numbers[300];
    } large = {{[299] = 5}};
#pragma omp parallel num_threads(3) reduction(task, + : reduced)
#pragma omp single
    {
        for (int i = 0; i < 10; i++) {
#pragma omp task depend(inout : chain)
            assert(chain++ == i);
        }
#pragma omp task depend(in : chain) if (0)
        assert(chain == 10);
#pragma omp taskgroup
        for (int i = 0; i < 10; i++) {
#pragma omp task untied
            {
                BEGIN("moving")
#pragma omp task
                usleep(100);
#pragma omp taskyield
#pragma omp atomic
                untied++;
                END("moving")
            }
        }
#pragma omp task in_reduction(+ : reduced)
        reduced += 10;
#pragma omp taskloop num_tasks(5) reduction(+ : sum) lastprivate(last)
        for (int i = 0; i < 100; i++)
            sum += last = i;
#pragma omp task firstprivate(large)
        assert(large.numbers[299] == 5 && (size_t)&large % 16 == 0);
        omp_event_handle_t event;
#pragma omp task detach(event)
        omp_fulfill_event(event);
    }
    assert(sum == 4950 && last == 99 && untied == 10 && reduced == 10);
}

static void undeferred(void)
{
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(2)
        {
            int value = 0;
#pragma omp task depend(out : value) shared(value)
            value++;
#pragma omp task depend(in : value) shared(value) if (0)
            assert(value == 1);
        }
    }
}

static void league(void)
{
    for (int size = 1; size < 3; size++) {
#pragma omp teams num_teams(size) thread_limit(2)
#pragma omp parallel
        usleep(1);
        BEGIN("after")
        END("after")
    }
}

static void cancellation(void)
{
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp for schedule(monotonic : dynamic)
            for (int i = 0; i < 100; i++) {
#pragma omp cancel for
            }
#ifndef __clang__ /* LLVM 14 hangs here by itself. */
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
            assert(!"reached");
#endif
        }
    }
}

static void withdrawn(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int round = 0; round < 20; round++) {
#pragma omp taskgroup
        for (int i = 0; i < 20; i++) {
#pragma omp task untied
            {
#pragma omp taskyield
#ifdef __clang__ /* libgomp drops cancelled tasks unseen. */
#pragma omp cancel taskgroup if (i == 3)
#endif
#pragma omp taskyield
            }
        }
    }
}

static void pauses(void)
{
    for (int round = 0; round < 4; round++) {
        if (round == 1)
            SCOREP_RECORDING_OFF()
        if (round == 3)
            SCOREP_RECORDING_ON()
        recursion();
    }
}

static void child(void)
{
    recursion();
    if (fork() == 0) {
#pragma omp parallel num_threads(1)
        usleep(1);
        return;
    }
    wait(NULL);
}

static void killed(void)
{
    imbalance();
    BEGIN("last")
    raise(SIGKILL);
}

static void abandoned(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task
    {
#pragma omp task if (0)
        raise(SIGKILL);
    }
}

int main(int count, char **words)
{
#define SCENARIO(name) \
    if (count == 2 && !strcmp(words[1], #name)) \
        return name(), 0;
    SCENARIO(constructs) SCENARIO(imbalance) SCENARIO(teams) SCENARIO(recursion) SCENARIO(tasks)
    SCENARIO(cancellation) SCENARIO(pauses) SCENARIO(child) SCENARIO(killed) SCENARIO(abandoned)
    SCENARIO(copying) SCENARIO(churn) SCENARIO(undeferred) SCENARIO(league) SCENARIO(withdrawn)
    return 2;
}
