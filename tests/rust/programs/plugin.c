/* A plugin that is measured through the C library. */
#include <scorep/SCOREP_User.h>

void plugin_work(void (*back)(void))
{
    SCOREP_USER_REGION_DEFINE(region)
    SCOREP_USER_REGION_BEGIN(region, "in C", SCOREP_USER_REGION_TYPE_COMMON)
    back();
    SCOREP_USER_REGION_END(region)
}
