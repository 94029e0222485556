/* A program whose inner region is in a library. */
#include <scorep/SCOREP_User.h>

void solve(void);

int main(void)
{
    SCOREP_USER_REGION_DEFINE(region)
    SCOREP_USER_REGION_BEGIN(region, "app", SCOREP_USER_REGION_TYPE_COMMON)
    solve();
    solve();
    SCOREP_USER_REGION_END(region)
    return 0;
}
