// Every form of new and delete, and what happens when there is no memory.
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <scorep/SCOREP_User.h>

void *volatile kept;
static void *reserve;
static int handled;
static volatile std::size_t too_much = SIZE_MAX / 4;

static void handler()
{
    std::free(reserve);
    reserve = nullptr;
    if (++handled == 2)
        std::set_new_handler(nullptr);
}

int main(int count, char **)
{
    const std::align_val_t wide{64};
    const auto &quiet = std::nothrow;
    {
        SCOREP_USER_REGION("forms", SCOREP_USER_REGION_TYPE_COMMON)
        operator delete(operator new(64));
        operator delete(operator new(64), 64);
        operator delete(operator new(64, quiet), quiet);
        operator delete(operator new(64, wide), wide);
        operator delete(operator new(64, wide), 64, wide);
        operator delete(operator new(64, wide, quiet), wide, quiet);
        operator delete[](operator new[](128));
        operator delete[](operator new[](128), 128);
        operator delete[](operator new[](128, quiet), quiet);
        operator delete[](operator new[](128, wide), wide);
        operator delete[](operator new[](128, wide), 128, wide);
        operator delete[](operator new[](128, wide, quiet), wide, quiet);
        kept = new char[1000];
    }
    if (count == 1)
        return 0;
    {
        SCOREP_USER_REGION("reserve", SCOREP_USER_REGION_TYPE_COMMON)
        reserve = std::malloc(500);
    }
    std::set_new_handler(handler);
    try {
        kept = operator new(too_much);
        return 1;
    } catch (const std::bad_alloc &) {
        assert(handled == 2 && !operator new[](too_much, quiet));
    }
    SCOREP_USER_REGION("afterwards", SCOREP_USER_REGION_TYPE_COMMON)
    kept = new int;
}
