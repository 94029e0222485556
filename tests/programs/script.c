/* Does what the words of its argument say, so that a test reads as its own scenario.
 *
 *   +a  -a            begin and end a visit; names that start with "dyn" are dynamic
 *   9[ ... ]          repeat
 *   { ... }  join     run on a new thread; wait for all threads
 *   meet              wait for one other thread that does the same
 *   off  on           switch recording
 *   point=p  keep=p  rewind=p
 *   int=9  text=t     parameters; `serial` counts up on its thread, `spelled` as text
 *   metric=9
 *   sleep=9           milliseconds
 *   cd=d  exit=9  finalize
 *   where  peak       print the experiment's directory; the peak memory in KiB
 *   hang              print "ready" and wait to be killed
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <scorep/SCOREP_User.h>

const char *SCOREP_GetExperimentDirName(void);
void SCOREP_FinalizeMeasurement(void);

enum { MAX_WORDS = 50000, MAX_THREADS = 1000 };

struct word {
    const char *text;
    SCOREP_User_RegionHandle region;
    struct word *closed_by;
};

static struct word words[MAX_WORDS];
static pthread_t threads[MAX_THREADS];
static int started;
static pthread_barrier_t meeting;
static _Thread_local uint64_t serial;

static void *run(void *first);

/* One line for all, so that a name is one region. */
static SCOREP_User_RegionHandle region(struct word *word, const char *name)
{
    if (!word->region)
        SCOREP_USER_REGION_INIT(word->region, name, strncmp(name, "dyn", 3) ? 0 : SCOREP_USER_REGION_TYPE_DYNAMIC);
    return word->region;
}

static void print_peak(void)
{
    char line[200];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "VmHWM:", 6))
            printf("%ld\n", atol(line + 6));
    fclose(status);
}

static void command(struct word *word)
{
    const char *text = word->text, *value = text + strcspn(text, "=") + 1;
#define IS(name) (!strncmp(text, name, strlen(name)))
    if (IS("point=")) {
        SCOREP_User_RewindRegionEnter(region(word, value));
    } else if (IS("keep=") || IS("rewind=")) {
        SCOREP_USER_REWIND_CHECK(region(word, value), IS("rewind="));
    } else if (IS("serial")) {
        SCOREP_USER_PARAMETER_UINT64("serial", serial++);
    } else if (IS("spelled")) {
        char digits[24];
        snprintf(digits, sizeof digits, "%llu", (unsigned long long)serial++);
        SCOREP_USER_PARAMETER_STRING("spelled", digits);
    } else if (IS("int=")) {
        SCOREP_USER_PARAMETER_INT64("int", atol(value));
    } else if (IS("text=")) {
        SCOREP_USER_PARAMETER_STRING("text", value);
    } else if (IS("metric=")) {
        SCOREP_USER_METRIC_LOCAL(metric);
        SCOREP_USER_METRIC_INIT(metric, "metric", "", SCOREP_USER_METRIC_TYPE_INT64, 0);
        SCOREP_USER_METRIC_INT64(metric, atol(value));
    } else if (IS("off")) {
        SCOREP_RECORDING_OFF();
    } else if (IS("on")) {
        SCOREP_RECORDING_ON();
    } else if (IS("meet")) {
        pthread_barrier_wait(&meeting);
    } else if (IS("join")) {
        while (started > 0)
            pthread_join(threads[--started], NULL);
    } else if (IS("sleep=")) {
        usleep(1000 * atoi(value));
    } else if (IS("cd=")) {
        if (chdir(value))
            abort();
    } else if (IS("exit=")) {
        exit(atoi(value));
    } else if (IS("finalize")) {
        SCOREP_FinalizeMeasurement();
    } else if (IS("where")) {
        puts(SCOREP_GetExperimentDirName());
    } else if (IS("peak")) {
        print_peak();
    } else if (IS("hang")) {
        puts("ready");
        fflush(stdout);
        for (;;)
            pause();
    } else {
        abort();
    }
}

/* Runs the words from `first` to the end of their block. */
static void *run(void *first)
{
    for (struct word *word = first; word->text && !strchr("]}", word->text[0]); word++) {
        if (word->text[0] == '+') {
            SCOREP_USER_REGION_ENTER(region(word, word->text + 1));
        } else if (word->text[0] == '-') {
            SCOREP_USER_REGION_END(region(word, word->text + 1));
        } else if (word->text[0] == '{') {
            if (started == MAX_THREADS || pthread_create(&threads[started++], NULL, run, word + 1))
                abort();
            word = word->closed_by;
        } else if (word->closed_by) {
            for (long count = atol(word->text); count > 0; count--)
                run(word + 1);
            word = word->closed_by;
        } else {
            command(word);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    struct word *open[100], *word = words;
    int depth = 0;
    char *script = strdup(argv[argc - 1]);
    for (; (word->text = strtok(word == words ? script : NULL, " \n")); word++) {
        if (strpbrk(word->text, "[{"))
            open[depth++] = word;
        else if (strpbrk(word->text, "]}"))
            open[--depth]->closed_by = word;
    }
    pthread_barrier_init(&meeting, NULL, 2);
    run(words);
    return 0;
}
