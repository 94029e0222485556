/* partitur: the basic handle types of Score-P's user API. */
#ifndef SCOREP_PUBLICTYPES_H
#define SCOREP_PUBLICTYPES_H

#include <stdint.h>

typedef uint32_t SCOREP_LineNo;
#define SCOREP_INVALID_LINE_NO 0

/* Each of these handles is a number, and 0 stands for none. */
typedef uint32_t SCOREP_Allocator_MovableMemory;
typedef SCOREP_Allocator_MovableMemory SCOREP_AnyHandle;
typedef SCOREP_AnyHandle SCOREP_MetricHandle;
typedef SCOREP_AnyHandle SCOREP_RegionHandle;
typedef SCOREP_AnyHandle SCOREP_SamplingSetHandle;
typedef SCOREP_AnyHandle SCOREP_SourceFileHandle;

#define SCOREP_MOVABLE_NULL 0
#define SCOREP_INVALID_METRIC 0
#define SCOREP_INVALID_REGION 0
#define SCOREP_INVALID_SAMPLING_SET 0
#define SCOREP_INVALID_SOURCE_FILE 0

#endif
