/* Calls the functions as a language binding does, with names that it cannot vouch for. */
#include <string.h>

#include <scorep/SCOREP_User_Functions.h>
#include <scorep/SCOREP_User_Variables.h>

void SCOREP_RegisterExitHandler(void);

static void visit(const char *name)
{
    SCOREP_User_RegionHandle region = SCOREP_USER_INVALID_REGION;
    SCOREP_User_RegionInit(&region, NULL, &SCOREP_User_LastFileHandle, name, 0, NULL, 0);
    SCOREP_User_RegionSetGroup(region, "module");
    SCOREP_User_RegionEnter(region);
    SCOREP_User_RegionEnd(region);
}

int main(void)
{
    SCOREP_RegisterExitHandler();
    visit("Gr\xf6\xdf" "e");
    visit("Gr\xfc\xdf" "e");
    visit("Größe <&> \"quoted\"");

    /* One buffer and one handle serve all names. */
    char name[16] = "call";
    SCOREP_User_ParameterHandle parameter = SCOREP_USER_INVALID_PARAMETER;
    SCOREP_User_RegionByNameBegin(name, 0, NULL, 0);
    SCOREP_User_ParameterInt64(&parameter, strcpy(name, "rows"), 3);
    SCOREP_User_ParameterInt64(&parameter, strcpy(name, "columns"), 4);
    SCOREP_User_RegionByNameEnd(strcpy(name, "call"));

    SCOREP_User_CartesianTopologyHandle grid;
    SCOREP_User_CartTopologyCreate(&grid, "widest", 16);
    for (int i = 0; i < 16; i++)
        SCOREP_User_CartTopologyAddDim(grid, 2, false, "axis");
    SCOREP_User_CartTopologyInit(grid);
    SCOREP_User_CartTopologySetCoords(grid, 16, 1, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 0, 1, 1, 0, 1);
    return 0;
}
