/* Makes the mistake with the given number inside the region "outer". Past the last, exits with 9. */
#include <stdlib.h>

#include <scorep/SCOREP_User.h>

#define COUNTED(...) if (number-- == 0) { __VA_ARGS__; return 0; }
#define BAD_REGION(bits) ((SCOREP_User_RegionHandle)(uintptr_t)(bits))

static int mistake(int number)
{
    SCOREP_User_RegionHandle region = NULL;
    SCOREP_User_ParameterHandle parameter = SCOREP_USER_INVALID_PARAMETER;
    SCOREP_SamplingSetHandle metric = SCOREP_INVALID_SAMPLING_SET, count;
    SCOREP_User_InitMetric(&count, "count", NULL, SCOREP_USER_METRIC_TYPE_UINT64, 0);
    SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(grid, "grid", 1);

    COUNTED(SCOREP_User_RegionBegin(NULL, NULL, NULL, "a", 0, NULL, 0))
    COUNTED(SCOREP_USER_REGION_BEGIN(region, NULL, 0); SCOREP_USER_REGION_END(region))
    COUNTED(SCOREP_USER_REGION_ENTER(region))
    COUNTED(SCOREP_USER_REGION_END(region))
    COUNTED(SCOREP_USER_REGION_ENTER(BAD_REGION(12345)))
    COUNTED(SCOREP_USER_REGION_END(BAD_REGION(12345)))
    COUNTED(SCOREP_USER_REGION_END(BAD_REGION(0x7f0000000003)))
    COUNTED(SCOREP_USER_REGION_END(BAD_REGION(2)))
    COUNTED(SCOREP_USER_REGION_BY_NAME_BEGIN(NULL, 0))
    COUNTED(SCOREP_USER_REGION_BY_NAME_END(NULL))
    COUNTED(SCOREP_User_RegionSetGroup(region, "group"))
    COUNTED(SCOREP_User_RegionSetGroup(BAD_REGION(12345), "group"))
    COUNTED(SCOREP_USER_REGION_INIT(region, "a", 0); SCOREP_User_RegionSetGroup(region, NULL))
    COUNTED(SCOREP_USER_REWIND_CHECK(region, true))
    COUNTED(SCOREP_User_ParameterInt64(NULL, "p", 1))
    COUNTED(SCOREP_User_ParameterUint64(&parameter, NULL, 1))
    COUNTED(SCOREP_User_ParameterString(&parameter, "p", NULL))
    COUNTED(SCOREP_User_InitMetric(NULL, "m", "", 0, 0))
    COUNTED(SCOREP_USER_METRIC_INIT(metric, NULL, "", 0, 0); SCOREP_USER_METRIC_INT64(metric, 1))
    COUNTED(SCOREP_USER_METRIC_INIT(metric, "m", "", 3, 0))
    COUNTED(SCOREP_USER_METRIC_INT64(metric, 1))
    COUNTED(SCOREP_USER_METRIC_DOUBLE(0x82001234, 0.5))
    COUNTED(SCOREP_USER_METRIC_INT64(count, -1))
    COUNTED(SCOREP_USER_METRIC_DOUBLE(count, 0.5))
    COUNTED(SCOREP_User_CartTopologyCreate(NULL, "t", 1))
    COUNTED(SCOREP_User_CartTopologyCreate(&grid, "t", 0); SCOREP_User_CartTopologyInit(grid))
    COUNTED(SCOREP_User_CartTopologyCreate(&grid, "t", 17))
    COUNTED(SCOREP_User_CartTopologyInit(NULL))
    COUNTED(SCOREP_User_CartTopologyInit((SCOREP_User_CartesianTopologyHandle)&region))
    COUNTED(SCOREP_User_CartTopologyInit(grid))
    COUNTED(SCOREP_User_CartTopologyAddDim(grid, 0, false, "x"))
    SCOREP_User_CartTopologyAddDim(grid, 2, false, NULL);
    COUNTED(SCOREP_User_CartTopologyAddDim(grid, 2, false, "y"))
    COUNTED(SCOREP_User_CartTopologySetCoords(grid, 1, 0))
    SCOREP_User_CartTopologyInit(grid);
    COUNTED(SCOREP_User_CartTopologySetCoords(grid, 1, 2))
    COUNTED(SCOREP_User_CartTopologySetCoords(grid, 1, -1))
    COUNTED(SCOREP_User_CartTopologySetCoords(grid, 2, 0, 0))
    COUNTED(SCOREP_User_CartTopologySetCoords(grid, 1000000, 0))
    return 9;
}

int main(int argc, char **argv)
{
    SCOREP_USER_REGION_BY_NAME_BEGIN("outer", 0);
    int status = 0;
    for (int i = 1; i < argc; i++)
        status |= mistake(atoi(argv[i]));
    SCOREP_USER_REGION_BY_NAME_END("outer");
    return status;
}
