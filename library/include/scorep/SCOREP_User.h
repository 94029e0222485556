/* partitur: the macros of Score-P's user API, for C and C++.
 *
 *     SCOREP_USER_REGION_DEFINE(solve)
 *     SCOREP_USER_REGION_BEGIN(solve, "solve", SCOREP_USER_REGION_TYPE_COMMON)
 *     ...
 *     SCOREP_USER_REGION_END(solve)
 *
 * Compile with -DSCOREP_USER_ENABLE and link with -lpartitur. Without that
 * definition the macros vanish, and their arguments are not evaluated.
 * Each macro brings its own semicolon, and may be followed by another. */
#ifndef SCOREP_USER_H
#define SCOREP_USER_H

#ifdef SCOREP_USER_ENABLE
#include "SCOREP_User_Functions.h"
#define PARTITUR_IF_ENABLED(...) __VA_ARGS__
#define SCOREP_RECORDING_IS_ON() SCOREP_User_RecordingEnabled()
#else
#define PARTITUR_IF_ENABLED(...)
#define SCOREP_RECORDING_IS_ON() 0
#endif

/* Switches recording for all threads of the process. */
#define SCOREP_RECORDING_ON() PARTITUR_IF_ENABLED(SCOREP_User_EnableRecording();)
#define SCOREP_RECORDING_OFF() PARTITUR_IF_ENABLED(SCOREP_User_DisableRecording();)

/* Region handles: for one function or file, for the whole program, and from another file. */
#define SCOREP_USER_REGION_DEFINE(handle) \
    PARTITUR_IF_ENABLED(static SCOREP_User_RegionHandle handle = SCOREP_USER_INVALID_REGION;)
#define SCOREP_USER_GLOBAL_REGION_DEFINE(handle) \
    PARTITUR_IF_ENABLED(SCOREP_User_RegionHandle handle = SCOREP_USER_INVALID_REGION;)
#define SCOREP_USER_GLOBAL_REGION_EXTERNAL(handle) \
    PARTITUR_IF_ENABLED(extern SCOREP_User_RegionHandle handle;)

/* BEGIN is INIT and then ENTER. A handle keeps the name and type of its first use. */
#define SCOREP_USER_REGION_BEGIN(handle, name, type) \
    PARTITUR_IF_ENABLED(partitur_user_begin(&handle, name, type, __FILE__, __LINE__);)
#define SCOREP_USER_REGION_INIT(handle, name, type)                                         \
    PARTITUR_IF_ENABLED(SCOREP_User_RegionInit(&handle, PARTITUR_NULL, PARTITUR_NULL, name, \
                                               type, __FILE__, __LINE__);)
#define SCOREP_USER_REGION_ENTER(handle) PARTITUR_IF_ENABLED(partitur_user_enter(handle);)
#define SCOREP_USER_REGION_END(handle) PARTITUR_IF_ENABLED(partitur_user_end(handle);)

/* Older names of BEGIN and END. */
#define SCOREP_USER_OA_PHASE_BEGIN(handle, name, type) SCOREP_USER_REGION_BEGIN(handle, name, type)
#define SCOREP_USER_OA_PHASE_END(handle) SCOREP_USER_REGION_END(handle)

/* A region without a handle. It has no file and line, since a name can be used in many places. */
#define SCOREP_USER_REGION_BY_NAME_BEGIN(name, type) \
    PARTITUR_IF_ENABLED(SCOREP_User_RegionByNameBegin(name, type, "", 0);)
#define SCOREP_USER_REGION_BY_NAME_END(name) PARTITUR_IF_ENABLED(SCOREP_User_RegionByNameEnd(name);)

/* The enclosing function as a region. Every way out of it needs the END. */
#ifndef SCOREP_USER_FUNCTION_NAME
#define SCOREP_USER_FUNCTION_NAME __func__
#endif
#define SCOREP_USER_FUNC_BEGIN()                                                 \
    SCOREP_USER_REGION_DEFINE(scorep_user_func_handle)                           \
    SCOREP_USER_REGION_BEGIN(scorep_user_func_handle, SCOREP_USER_FUNCTION_NAME, \
                             SCOREP_USER_REGION_TYPE_FUNCTION)
#define SCOREP_USER_FUNC_END() SCOREP_USER_REGION_END(scorep_user_func_handle)

/* In C++, a region that ends with the enclosing block, however that is left. */
#ifdef __cplusplus
#define PARTITUR_SCOPE_AT(line, name, type)                                                     \
    SCOREP_USER_REGION_DEFINE(partitur_region_##line)                                           \
    SCOREP_User_RegionClass partitur_visit_##line(&partitur_region_##line, name, type,          \
                                                  PARTITUR_NULL, PARTITUR_NULL, __FILE__, line);
#define PARTITUR_SCOPE(line, name, type) PARTITUR_SCOPE_AT(line, name, type)
#define SCOREP_USER_REGION(name, type) PARTITUR_IF_ENABLED(PARTITUR_SCOPE(__LINE__, name, type))
#else
#define SCOREP_USER_REGION(name, type)
#endif

/* If `rewind` is true, CHECK takes this thread's events since POINT out of the trace. */
#define SCOREP_USER_REWIND_DEFINE(handle) SCOREP_USER_REGION_DEFINE(handle)
#define SCOREP_USER_REWIND_POINT(handle, name)                                                     \
    PARTITUR_IF_ENABLED(SCOREP_User_RewindRegionBegin(&handle, PARTITUR_NULL, PARTITUR_NULL, name, \
                                                      SCOREP_USER_REGION_TYPE_COMMON, __FILE__,    \
                                                      __LINE__);)
#define SCOREP_USER_REWIND_CHECK(handle, rewind) \
    PARTITUR_IF_ENABLED(SCOREP_User_RewindRegionEnd(handle, rewind);)

/* Gives the innermost visit a value. The profile keeps visits with different values apart. */
#define PARTITUR_PARAMETER(function, name, value)                                              \
    PARTITUR_IF_ENABLED({                                                                      \
        static SCOREP_User_ParameterHandle partitur_parameter = SCOREP_USER_INVALID_PARAMETER; \
        function(&partitur_parameter, name, value);                                            \
    })
#define SCOREP_USER_PARAMETER_INT64(name, value) \
    PARTITUR_PARAMETER(SCOREP_User_ParameterInt64, name, value)
#define SCOREP_USER_PARAMETER_UINT64(name, value) \
    PARTITUR_PARAMETER(SCOREP_User_ParameterUint64, name, value)
#define SCOREP_USER_PARAMETER_STRING(name, value) \
    PARTITUR_PARAMETER(SCOREP_User_ParameterString, name, value)

/* Metric handles: for one function or file, for the whole program, and from another file. */
#define SCOREP_USER_METRIC_LOCAL(handle) \
    PARTITUR_IF_ENABLED(static SCOREP_SamplingSetHandle handle = SCOREP_INVALID_SAMPLING_SET;)
#define SCOREP_USER_METRIC_GLOBAL(handle) \
    PARTITUR_IF_ENABLED(SCOREP_SamplingSetHandle handle = SCOREP_INVALID_SAMPLING_SET;)
#define SCOREP_USER_METRIC_EXTERNAL(handle) \
    PARTITUR_IF_ENABLED(extern SCOREP_SamplingSetHandle handle;)

/* The trace gets each value, and the profile their sum for each call path. */
#define SCOREP_USER_METRIC_INIT(handle, name, unit, type, context) \
    PARTITUR_IF_ENABLED(SCOREP_User_InitMetric(&handle, name, unit, type, context);)
#define SCOREP_USER_METRIC_INT64(handle, value) \
    PARTITUR_IF_ENABLED(SCOREP_User_TriggerMetricInt64(handle, value);)
#define SCOREP_USER_METRIC_UINT64(handle, value) \
    PARTITUR_IF_ENABLED(SCOREP_User_TriggerMetricUint64(handle, value);)
#define SCOREP_USER_METRIC_DOUBLE(handle, value) \
    PARTITUR_IF_ENABLED(SCOREP_User_TriggerMetricDouble(handle, value);)

/* A grid on which threads take places. CREATE also declares the handle. */
#define SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(handle, name, dimensions)                      \
    PARTITUR_IF_ENABLED(                                                                     \
        SCOREP_User_CartesianTopologyHandle handle = SCOREP_USER_INVALID_CARTESIAN_TOPOLOGY; \
        SCOREP_User_CartTopologyCreate(&handle, name, dimensions);)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(handle, size, periodic, name) \
    PARTITUR_IF_ENABLED(SCOREP_User_CartTopologyAddDim(handle, size, periodic, name);)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(handle) \
    PARTITUR_IF_ENABLED(SCOREP_User_CartTopologyInit(handle);)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(handle, dimensions, ...) \
    PARTITUR_IF_ENABLED(SCOREP_User_CartTopologySetCoords(handle, dimensions, __VA_ARGS__);)

/* Only Fortran needs these declarations. */
#define SCOREP_USER_FUNC_DEFINE()
#define SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(handle)

#endif
