/* partitur: the types and constants of Score-P's user API. */
#ifndef SCOREP_USER_TYPES_H
#define SCOREP_USER_TYPES_H

#include <stddef.h>

#include "SCOREP_PublicTypes.h"

#if defined(__cplusplus) && __cplusplus >= 201103L
#define PARTITUR_NULL nullptr
#else
#define PARTITUR_NULL NULL
#endif

/* Two handles have the type of a pointer, but all hold numbers. */
typedef struct SCOREP_User_Region *SCOREP_User_RegionHandle;
typedef struct SCOREP_User_Topology *SCOREP_User_CartesianTopologyHandle;
typedef uint64_t SCOREP_User_ParameterHandle;

/* What a handle holds before its first use. */
#define SCOREP_USER_INVALID_REGION PARTITUR_NULL
#define SCOREP_USER_INVALID_CARTESIAN_TOPOLOGY PARTITUR_NULL
#define SCOREP_USER_INVALID_PARAMETER 0xffffffffffffffffu
#define SCOREP_USER_INVALID_TOPOLOGY (-1)

/* Region types are bits; combine them with `|`. */
typedef uint32_t SCOREP_User_RegionType;
#define SCOREP_USER_REGION_TYPE_COMMON 0
#define SCOREP_USER_REGION_TYPE_FUNCTION 1
#define SCOREP_USER_REGION_TYPE_LOOP 2
#define SCOREP_USER_REGION_TYPE_DYNAMIC 4 /* the profile keeps its visits apart */
#define SCOREP_USER_REGION_TYPE_PHASE 8

typedef uint32_t SCOREP_User_MetricType;
#define SCOREP_USER_METRIC_TYPE_INT64 0
#define SCOREP_USER_METRIC_TYPE_UINT64 1
#define SCOREP_USER_METRIC_TYPE_DOUBLE 2

/* In either context a value belongs to the call path where it is recorded. */
#define SCOREP_USER_METRIC_CONTEXT_GLOBAL 0
#define SCOREP_USER_METRIC_CONTEXT_CALLPATH 1

#endif
