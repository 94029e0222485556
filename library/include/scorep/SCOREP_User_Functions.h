/* partitur: the functions of Score-P's user API, for language bindings.
 * Programs use the macros of SCOREP_User.h.
 *
 * Any thread may call them, with no set-up, and strings are copied. A null
 * pointer or a bad handle gives one warning, and that call is ignored. */
#ifndef SCOREP_USER_FUNCTIONS_H
#define SCOREP_USER_FUNCTIONS_H

#include "SCOREP_User_Types.h"
#include "SCOREP_User_Variables.h"

#ifndef __cplusplus
#include <stdbool.h>
#endif

/* Calls skip the linker's stub where the compiler can. */
#ifdef __has_attribute
#if __has_attribute(__noplt__)
#define PARTITUR_API __attribute__((__noplt__, __nothrow__, __visibility__("default")))
#elif __has_attribute(__nothrow__)
#define PARTITUR_API __attribute__((__nothrow__, __visibility__("default")))
#endif
#endif
#ifndef PARTITUR_API
#define PARTITUR_API
#endif

/* What describes a region. The two caches are ignored, and `file` may be null. */
#define PARTITUR_REGION_SITE                                                     \
    SCOREP_User_RegionHandle *handle, const char **file_name_cache,              \
        SCOREP_SourceFileHandle *file_cache, const char *name,                   \
        SCOREP_User_RegionType type, const char *file, uint32_t line

#ifdef __cplusplus
extern "C" {
#endif

/* Defines a region and stores it in `handle`, unless that holds one already. */
PARTITUR_API void SCOREP_User_RegionInit(PARTITUR_REGION_SITE);
/* Begins a visit on the calling thread. */
PARTITUR_API void SCOREP_User_RegionEnter(SCOREP_User_RegionHandle handle);
/* Both of the above. */
PARTITUR_API void SCOREP_User_RegionBegin(PARTITUR_REGION_SITE);
/* Ends the calling thread's innermost visit. */
PARTITUR_API void SCOREP_User_RegionEnd(SCOREP_User_RegionHandle handle);
/* Puts a defined region into a named group, such as its module. */
PARTITUR_API void SCOREP_User_RegionSetGroup(SCOREP_User_RegionHandle handle, const char *group);

/* Older names of SCOREP_User_RegionBegin and SCOREP_User_RegionEnd. */
PARTITUR_API void SCOREP_User_OaPhaseBegin(PARTITUR_REGION_SITE);
PARTITUR_API void SCOREP_User_OaPhaseEnd(SCOREP_User_RegionHandle handle);

/* A visit without a handle. The first use of a name settles the rest. */
PARTITUR_API void SCOREP_User_RegionByNameBegin(const char *name, SCOREP_User_RegionType type,
                                                const char *file, uint32_t line);
PARTITUR_API void SCOREP_User_RegionByNameEnd(const char *name);

/* Marks the place in this thread's trace that SCOREP_User_RewindRegionEnd goes
 * back to if `rewind` is true. The profile keeps what the trace drops. */
PARTITUR_API void SCOREP_User_RewindRegionBegin(PARTITUR_REGION_SITE);
PARTITUR_API void SCOREP_User_RewindRegionEnter(SCOREP_User_RegionHandle handle);
PARTITUR_API void SCOREP_User_RewindRegionEnd(SCOREP_User_RegionHandle handle, bool rewind);

/* Gives the innermost visit a value. `handle` remembers the name last used. */
PARTITUR_API void SCOREP_User_ParameterInt64(SCOREP_User_ParameterHandle *handle, const char *name,
                                             int64_t value);
PARTITUR_API void SCOREP_User_ParameterUint64(SCOREP_User_ParameterHandle *handle, const char *name,
                                              uint64_t value);
PARTITUR_API void SCOREP_User_ParameterString(SCOREP_User_ParameterHandle *handle, const char *name,
                                              const char *value);

/* Defines a metric; `unit` may be null. */
PARTITUR_API void SCOREP_User_InitMetric(SCOREP_SamplingSetHandle *handle, const char *name,
                                         const char *unit, SCOREP_User_MetricType type,
                                         int8_t context);
/* Records a value, converted to the metric's type if that can hold it. */
PARTITUR_API void SCOREP_User_TriggerMetricInt64(SCOREP_SamplingSetHandle handle, int64_t value);
PARTITUR_API void SCOREP_User_TriggerMetricUint64(SCOREP_SamplingSetHandle handle, uint64_t value);
PARTITUR_API void SCOREP_User_TriggerMetricDouble(SCOREP_SamplingSetHandle handle, double value);

/* Create a grid of 1 to 16 dimensions, add each of them and initialise it. Then
 * any thread can take its place, with one `int` per dimension, from 0. */
PARTITUR_API void SCOREP_User_CartTopologyCreate(SCOREP_User_CartesianTopologyHandle *handle,
                                                 const char *name, uint32_t dimensions);
PARTITUR_API void SCOREP_User_CartTopologyAddDim(SCOREP_User_CartesianTopologyHandle handle,
                                                 uint32_t size, bool periodic, const char *name);
PARTITUR_API void SCOREP_User_CartTopologyInit(SCOREP_User_CartesianTopologyHandle handle);
PARTITUR_API void SCOREP_User_CartTopologySetCoords(SCOREP_User_CartesianTopologyHandle handle,
                                                    uint32_t dimensions, ...);

/* One switch for all threads of the process. */
PARTITUR_API void SCOREP_User_EnableRecording(void);
PARTITUR_API void SCOREP_User_DisableRecording(void);
PARTITUR_API bool SCOREP_User_RecordingEnabled(void);

#ifdef __cplusplus
}
#endif

/* What follows serves the macros. It spares them the call for a region that is
 * filtered out or not measured, whose handle has this value. */
#define PARTITUR_IGNORED 0xffffffffu

#ifdef __cplusplus
#define PARTITUR_LINKAGE
#define PARTITUR_NUMBER(handle) reinterpret_cast<uintptr_t>(handle)
#else
#define PARTITUR_LINKAGE static
#define PARTITUR_NUMBER(handle) ((uintptr_t)(handle))
#endif

#ifdef __GNUC__
/* Were these instrumented, their own visits would cross those that they begin and end. */
#define PARTITUR_INLINE __inline__ __attribute__((__always_inline__, __no_instrument_function__))
#define PARTITUR_LOAD(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
#else
#define PARTITUR_INLINE inline
#define PARTITUR_LOAD(address) (*(address))
#endif

PARTITUR_LINKAGE PARTITUR_INLINE void partitur_user_enter(SCOREP_User_RegionHandle partitur_region)
{
    if (PARTITUR_NUMBER(partitur_region) != PARTITUR_IGNORED)
        SCOREP_User_RegionEnter(partitur_region);
}

PARTITUR_LINKAGE PARTITUR_INLINE void partitur_user_end(SCOREP_User_RegionHandle partitur_region)
{
    if (PARTITUR_NUMBER(partitur_region) != PARTITUR_IGNORED)
        SCOREP_User_RegionEnd(partitur_region);
}

PARTITUR_LINKAGE PARTITUR_INLINE void
partitur_user_begin(SCOREP_User_RegionHandle *partitur_handle, const char *partitur_name,
                    SCOREP_User_RegionType partitur_type, const char *partitur_file,
                    uint32_t partitur_line)
{
    SCOREP_User_RegionHandle partitur_region = PARTITUR_LOAD(partitur_handle);
    if (partitur_region)
        partitur_user_enter(partitur_region);
    else
        SCOREP_User_RegionBegin(partitur_handle, PARTITUR_NULL, PARTITUR_NULL, partitur_name,
                                partitur_type, partitur_file, partitur_line);
}

#ifdef __cplusplus
extern "C++" {
/* A visit that lasts as long as the object. */
class SCOREP_User_RegionClass
{
public:
    PARTITUR_INLINE SCOREP_User_RegionClass(SCOREP_User_RegionHandle *partitur_handle,
                                            const char *partitur_name,
                                            SCOREP_User_RegionType partitur_type, const char **,
                                            SCOREP_SourceFileHandle *, const char *partitur_file,
                                            uint32_t partitur_line)
        : region_()
    {
        partitur_user_begin(partitur_handle, partitur_name, partitur_type, partitur_file,
                            partitur_line);
        region_ = PARTITUR_LOAD(partitur_handle);
    }

    PARTITUR_INLINE ~SCOREP_User_RegionClass() { partitur_user_end(region_); }

private:
    /* A copy would end the visit twice. */
    SCOREP_User_RegionClass(const SCOREP_User_RegionClass &);
    SCOREP_User_RegionClass &operator=(const SCOREP_User_RegionClass &);

    SCOREP_User_RegionHandle region_;
};
}
#endif

#endif
