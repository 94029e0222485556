/* The interface of a metric plugin, with Score-P's names and layouts.
 *
 * The plugin `meter` is the library libmeter.so, which defines
 *
 *     SCOREP_METRIC_PLUGIN_ENTRY(meter) {
 *         SCOREP_Metric_Plugin_Info info = {0};
 *         info.plugin_version = SCOREP_METRIC_PLUGIN_VERSION;
 *         ...
 *         return info;
 *     }
 *
 * SCOREP_METRIC_PLUGINS=meter loads it, and SCOREP_METRIC_METER=a,b selects its metrics.
 *
 * The calls come in this order: set_clock_function, initialize, get_event_info, add_counter,
 * synchronize (begin), requests for values, synchronize (end), get_all_values, finalize. */

#ifndef SCOREP_METRIC_PLUGINS_H
#define SCOREP_METRIC_PLUGINS_H

#include <stdbool.h>

#include <scorep/SCOREP_MetricTypes.h>

#define SCOREP_METRIC_PLUGIN_VERSION 1

#ifdef __cplusplus
#define EXTERN extern "C"
#else
#define EXTERN extern
#endif

/* The head of the one function that a plugin exports. */
#define SCOREP_METRIC_PLUGIN_ENTRY(plugin) \
    EXTERN SCOREP_Metric_Plugin_Info SCOREP_MetricPlugin_##plugin##_get_info(void)

/* One metric. The description and the unit may be null. */
typedef struct SCOREP_Metric_Plugin_MetricProperties {
    char* name;
    char* description;
    SCOREP_MetricMode mode;
    SCOREP_MetricValueType value_type;
    SCOREP_MetricBase base;
    int64_t exponent;
    char* unit;
} SCOREP_Metric_Plugin_MetricProperties;

/* A plugin. Leave at zero whatever it does not use. */
typedef struct SCOREP_Metric_Plugin_Info {
    uint32_t plugin_version;
    SCOREP_MetricPer run_per;
    SCOREP_MetricSynchronicity sync;

    /* The least number of clock ticks between two requests, unless strictly synchronous. */
    uint64_t delta_t;

    /* Once per process. Anything but 0 leaves the plugin out. */
    int32_t (*initialize)(void);
    void (*finalize)(void);

    /* The metrics that one name in the plugin's setting stands for, in an array that ends with a
     * null name. Allocate the array and its strings with malloc, and leave them alone after. */
    SCOREP_Metric_Plugin_MetricProperties* (*get_event_info)(char* token);

    /* Once per metric on each thread that records it. Returns the id for the requests below, or
     * a negative number on failure. */
    int32_t (*add_counter)(char* metric_name);

    /* For SCOREP_METRIC_STRICTLY_SYNC. */
    uint64_t (*get_current_value)(int32_t id);

    /* For SCOREP_METRIC_SYNC. Returns whether it has stored a value. */
    bool (*get_optional_value)(int32_t id, uint64_t* value);

    /* Receives the measurement's clock. Asynchronous plugins need it. */
    void (*set_clock_function)(uint64_t (*clock_time)(void));

    /* For the asynchronous kinds. Stores an array from malloc, which the caller frees, with the
     * values since the previous request, and returns its length. */
    uint64_t (*get_all_values)(int32_t id, SCOREP_MetricTimeValuePair** time_value_list);

    /* Optional: the place to start and stop sampling. Every process gets the call, and
     * is_responsible tells it whether it records the plugin's metrics. */
    void (*synchronize)(bool is_responsible, SCOREP_MetricSynchronizationMode sync_mode);

    uint64_t reserved[92];
} SCOREP_Metric_Plugin_Info;

#endif
