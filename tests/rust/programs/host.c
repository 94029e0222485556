/* Loads, runs and unloads each plugin that it is given. Also built without measurement. */
#include <dlfcn.h>
#include <scorep/SCOREP_User.h>

static void back(void)
{
    SCOREP_USER_FUNC_BEGIN()
    SCOREP_USER_FUNC_END()
}

int main(int count, char** files)
{
    SCOREP_USER_REGION_BY_NAME_BEGIN("host", SCOREP_USER_REGION_TYPE_COMMON)
    for (int i = 1; i < count; i++) {
        void* plugin = dlopen(files[i], RTLD_NOW);
        if (!plugin)
            return 1;
        void (*work)(void (*)(void)) = dlsym(plugin, "plugin_work");
        work(back);
        dlclose(plugin);
    }
    SCOREP_USER_REGION_BY_NAME_END("host")
    return 0;
}
