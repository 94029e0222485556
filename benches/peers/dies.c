/* Visits many call paths and is killed: dies PATHS PAIRS. */
#include <scorep/SCOREP_User.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    long paths = atol(arguments[1]), pairs = atol(arguments[2]);
    char name[32];
    for (long pair = 0; pair < pairs; pair++) {
        sprintf(name, "region %ld", pair % paths);
        SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)
        SCOREP_USER_REGION_BY_NAME_END(name)
    }
    return raise(SIGKILL);
}
