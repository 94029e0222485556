/* The types that describe a metric. Names, values and layouts match Score-P's, so a plugin that
 * was compiled for either system loads into the other. */

#ifndef SCOREP_METRIC_TYPES_H
#define SCOREP_METRIC_TYPES_H

#include <stdint.h>

/* Where a metric comes from. */
typedef enum SCOREP_MetricSourceType {
    SCOREP_METRIC_SOURCE_TYPE_PAPI,
    SCOREP_METRIC_SOURCE_TYPE_RUSAGE,
    SCOREP_METRIC_SOURCE_TYPE_USER,
    SCOREP_METRIC_SOURCE_TYPE_OTHER,
    SCOREP_METRIC_SOURCE_TYPE_TASK,
    SCOREP_METRIC_SOURCE_TYPE_PLUGIN,
    SCOREP_METRIC_SOURCE_TYPE_PERF,
    SCOREP_INVALID_METRIC_SOURCE_TYPE
} SCOREP_MetricSourceType;

/* How a profile combines values. */
typedef enum SCOREP_MetricProfilingType {
    SCOREP_METRIC_PROFILING_TYPE_EXCLUSIVE,
    SCOREP_METRIC_PROFILING_TYPE_INCLUSIVE,
    SCOREP_METRIC_PROFILING_TYPE_SIMPLE,
    SCOREP_METRIC_PROFILING_TYPE_MAX,
    SCOREP_METRIC_PROFILING_TYPE_MIN,
    SCOREP_INVALID_METRIC_PROFILING_TYPE
} SCOREP_MetricProfilingType;

/* Every value travels in a uint64_t. For the other two types, copy the bits with memcpy. */
typedef enum SCOREP_MetricValueType {
    SCOREP_METRIC_VALUE_INT64,
    SCOREP_METRIC_VALUE_UINT64,
    SCOREP_METRIC_VALUE_DOUBLE,
    SCOREP_INVALID_METRIC_VALUE_TYPE
} SCOREP_MetricValueType;

/* A value is a total (ACCUMULATED), a level (ABSOLUTE) or a change (RELATIVE). It covers the time
 * since the measurement began (START), one moment (POINT), the time since the previous value
 * (LAST) or the time until the following one (NEXT). An ordinary counter is ACCUMULATED_START. */
typedef enum SCOREP_MetricMode {
    SCOREP_METRIC_MODE_ACCUMULATED_START,
    SCOREP_METRIC_MODE_ACCUMULATED_POINT,
    SCOREP_METRIC_MODE_ACCUMULATED_LAST,
    SCOREP_METRIC_MODE_ACCUMULATED_NEXT,
    SCOREP_METRIC_MODE_ABSOLUTE_POINT,
    SCOREP_METRIC_MODE_ABSOLUTE_LAST,
    SCOREP_METRIC_MODE_ABSOLUTE_NEXT,
    SCOREP_METRIC_MODE_RELATIVE_POINT,
    SCOREP_METRIC_MODE_RELATIVE_LAST,
    SCOREP_METRIC_MODE_RELATIVE_NEXT,
    SCOREP_INVALID_METRIC_MODE
} SCOREP_MetricMode;

/* A value stands for value * base^exponent units, with a base of 2 or 10. */
typedef enum SCOREP_MetricBase {
    SCOREP_METRIC_BASE_BINARY,
    SCOREP_METRIC_BASE_DECIMAL,
    SCOREP_INVALID_METRIC_BASE
} SCOREP_MetricBase;

/* A full description. Plugins fill in SCOREP_Metric_Plugin_MetricProperties instead. */
typedef struct SCOREP_Metric_Properties {
    const char* name;
    const char* description;
    SCOREP_MetricSourceType source_type;
    SCOREP_MetricMode mode;
    SCOREP_MetricValueType value_type;
    SCOREP_MetricBase base;
    int64_t exponent;
    const char* unit;
    SCOREP_MetricProfilingType profiling_type;
} SCOREP_Metric_Properties;

/* Who records a plugin's metrics. */
typedef enum SCOREP_MetricPer {
    SCOREP_METRIC_PER_THREAD,  /* each thread */
    SCOREP_METRIC_PER_PROCESS, /* the first thread of each process */
    SCOREP_METRIC_PER_HOST,    /* that thread of one process on each machine */
    SCOREP_METRIC_ONCE,        /* that thread of one process in the job */
    SCOREP_METRIC_PER_MAX
} SCOREP_MetricPer;

/* When a plugin is asked, and through which function. */
typedef enum SCOREP_MetricSynchronicity {
    SCOREP_METRIC_STRICTLY_SYNC, /* get_current_value on entering and leaving; per thread only */
    SCOREP_METRIC_SYNC,          /* get_optional_value on entering and leaving */
    SCOREP_METRIC_ASYNC_EVENT,   /* get_all_values on entering and leaving, and at the end */
    SCOREP_METRIC_ASYNC,         /* get_all_values at the end */
    SCOREP_METRIC_SYNC_TYPE_MAX
} SCOREP_MetricSynchronicity;

/* One value of an asynchronous metric. The time is from the clock of set_clock_function. */
typedef struct SCOREP_MetricTimeValuePair {
    uint64_t timestamp;
    uint64_t value;
} SCOREP_MetricTimeValuePair;

/* The occasions for a plugin's synchronize function. */
typedef enum SCOREP_MetricSynchronizationMode {
    SCOREP_METRIC_SYNCHRONIZATION_MODE_BEGIN,     /* the measurement begins */
    SCOREP_METRIC_SYNCHRONIZATION_MODE_BEGIN_MPP, /* it begins in a job of several processes */
    SCOREP_METRIC_SYNCHRONIZATION_MODE_END,       /* it ends */
    SCOREP_METRIC_SYNCHRONIZATION_MODE_MAX
} SCOREP_MetricSynchronizationMode;

#endif
