! What every_macro.c does. Valid as fixed and as free form. Numbers
! have the default kinds, and one name comes with padding.
#include "SCOREP_User.inc"
#define NAMED_KIND SCOREP_USER_REGION_TYPE_FUNCTION
#define OUTER SCOREP_USER_REGION_TYPE_LOOP+SCOREP_USER_REGION_TYPE_DYNAMIC
      subroutine callee()
      implicit none
      SCOREP_USER_FUNC_DEFINE()
      SCOREP_USER_PARAMETER_DEFINE(p1)
      SCOREP_USER_PARAMETER_DEFINE(p2)
      SCOREP_USER_PARAMETER_DEFINE(p3)
      SCOREP_USER_FUNC_BEGIN("function   ")
      SCOREP_USER_PARAMETER_INT64(p1, "signed", -1)
      SCOREP_USER_PARAMETER_UINT64(p2, "unsigned", 7)
      SCOREP_USER_PARAMETER_STRING(p3, "text", "odd ")
      SCOREP_USER_FUNC_END()
      end

      program macros
      implicit none
      logical :: was_on
      SCOREP_USER_REGION_DEFINE(outer)
      SCOREP_USER_REGION_DEFINE(shared)
      SCOREP_USER_REGION_DEFINE(online)
      SCOREP_USER_REWIND_DEFINE(attempt)
      SCOREP_USER_METRIC_LOCAL(balance)
      SCOREP_USER_METRIC_LOCAL(items)
      SCOREP_USER_METRIC_LOCAL(ratio)
      SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(grid)

      SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(grid, "grid", 2)
      SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 2, .true., "x")
      SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 3, .false., "y")
      SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(grid)
      SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(grid, 2, (/1, 2/))
      SCOREP_USER_METRIC_INIT(balance, "balance", "coins", 0, 0)
      SCOREP_USER_METRIC_INIT(items, "items", "pieces", 1, 1)
      SCOREP_USER_METRIC_INIT(ratio, "ratio", "parts", 2, 1)

      SCOREP_USER_REGION_INIT(shared, "shared", 0)
      SCOREP_USER_REGION_BEGIN(outer, "outer", OUTER)
      call callee()
      SCOREP_USER_REGION_ENTER(shared)
      SCOREP_USER_METRIC_INT64(balance, -5)
      SCOREP_USER_METRIC_UINT64(items, 10)
      SCOREP_USER_METRIC_DOUBLE(ratio, 0.25)
      SCOREP_USER_REGION_END(shared)
      SCOREP_USER_REWIND_POINT(attempt, "attempt")
      SCOREP_USER_REGION_BY_NAME_BEGIN("rewound", NAMED_KIND)
      SCOREP_USER_REGION_BY_NAME_END("rewound")
      SCOREP_USER_REWIND_CHECK(attempt, .true.)
      SCOREP_USER_OA_PHASE_BEGIN(online, "online", 8)
      SCOREP_USER_OA_PHASE_END(online)
      SCOREP_RECORDING_OFF()
      was_on = .false.
      SCOREP_RECORDING_IS_ON(was_on)
      SCOREP_RECORDING_ON()
      SCOREP_USER_REGION_END(outer)
      if (was_on) stop 1
      end
