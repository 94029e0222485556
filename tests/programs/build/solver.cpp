#include <scorep/SCOREP_User.h>

extern "C" void solve(void)
{
    SCOREP_USER_REGION("solve", SCOREP_USER_REGION_TYPE_FUNCTION)
}
