/* A metric plugin for tests. NAME, SYNC, PER, DELTA and STATUS choose its kind.
 *
 * Its metric `calls` counts the requests, `level` is half of that as a double, and `broken` cannot
 * be added. It aborts if the calls come out of order. */

#include <assert.h>
#include <scorep/SCOREP_MetricPlugins.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SYNC
#define SYNC SCOREP_METRIC_STRICTLY_SYNC
#endif
#ifndef PER
#define PER SCOREP_METRIC_PER_THREAD
#endif
#ifndef DELTA
#define DELTA 0
#endif
#ifndef STATUS
#define STATUS 0
#endif

#define QUOTE(text) #text
#define PREFIX(name) QUOTE(name) "_"
#define ENTRY(name) SCOREP_METRIC_PLUGIN_ENTRY(name)

static enum { LOADED, READY, RUNNING, STOPPED, FINISHED } state;
static uint64_t (*now)(void);
static uint64_t last_time;
static atomic_int counters;
static struct {
    bool is_level;
    uint64_t calls;
} table[1024];

static void set_clock_function(uint64_t (*clock_time)(void)) { now = clock_time; }

static int32_t initialize(void) {
    assert(state == LOADED && now);
    state = READY;
    return STATUS;
}

static void synchronize(bool is_responsible, SCOREP_MetricSynchronizationMode mode) {
    bool ends = mode == SCOREP_METRIC_SYNCHRONIZATION_MODE_END;
    assert(state == (ends ? RUNNING : READY));
    assert(is_responsible == (counters > 0));
    state = ends ? STOPPED : RUNNING;
    last_time = now();
}

static void finalize(void) {
    assert(state != LOADED && state != FINISHED);
    state = FINISHED;
}

static SCOREP_Metric_Plugin_MetricProperties* get_event_info(char* token) {
    assert(state == READY);
    if (!strcmp(token, "unknown")) return NULL;
    SCOREP_Metric_Plugin_MetricProperties* metric = calloc(2, sizeof *metric);
    metric->name = malloc(100);
    snprintf(metric->name, 100, PREFIX(NAME) "%s", token);
    metric->base = SCOREP_METRIC_BASE_DECIMAL;
    if (!strcmp(token, "level")) {
        metric->mode = SCOREP_METRIC_MODE_ABSOLUTE_POINT;
        metric->value_type = SCOREP_METRIC_VALUE_DOUBLE;
    } else {
        metric->value_type = SCOREP_METRIC_VALUE_UINT64;
        metric->unit = strdup("J");
        metric->exponent = -3;
    }
    return metric;
}

static int32_t add_counter(char* name) {
    if (strstr(name, "broken")) return -1;
    int id = counters++;
    table[id].is_level = strstr(name, "level");
    return id;
}

static uint64_t get_current_value(int32_t id) {
    assert(state != FINISHED);
    uint64_t value = ++table[id].calls;
    if (table[id].is_level) memcpy(&value, &(double){value / 2.0}, sizeof value);
    return value;
}

static bool get_optional_value(int32_t id, uint64_t* value) {
    *value = get_current_value(id);
    return table[id].calls % 2;
}

static uint64_t get_all_values(int32_t id, SCOREP_MetricTimeValuePair** pairs) {
    assert(SYNC != SCOREP_METRIC_ASYNC || state == STOPPED);
    *pairs = malloc(sizeof **pairs);
    **pairs = (SCOREP_MetricTimeValuePair){state == STOPPED ? last_time : now(), get_current_value(id)};
    return 1;
}

ENTRY(NAME) {
    return (SCOREP_Metric_Plugin_Info){
        .plugin_version = SCOREP_METRIC_PLUGIN_VERSION,
        .run_per = PER,
        .sync = SYNC,
        .delta_t = DELTA,
        .initialize = initialize,
        .finalize = finalize,
        .get_event_info = get_event_info,
        .add_counter = add_counter,
        .get_current_value = get_current_value,
        .get_optional_value = get_optional_value,
        .set_clock_function = set_clock_function,
        .get_all_values = get_all_values,
        .synchronize = synchronize,
    };
}
