/* The smallest measured program. */
#include <scorep/SCOREP_User.h>
#include <stdio.h>

int main(void)
{
    SCOREP_USER_REGION_DEFINE(region)
    SCOREP_USER_REGION_BEGIN(region, "greet", SCOREP_USER_REGION_TYPE_COMMON)
    puts("hello");
    SCOREP_USER_REGION_END(region)
    return 0;
}
