! app.c in Fortran.
#include "scorep/SCOREP_User.inc"
program app
  implicit none
  interface
    subroutine solve() bind(c)
    end subroutine
  end interface
  SCOREP_USER_REGION_DEFINE(region)
  SCOREP_USER_REGION_BEGIN(region, "app", SCOREP_USER_REGION_TYPE_COMMON)
  call solve()
  call solve()
  SCOREP_USER_REGION_END(region)
end program
