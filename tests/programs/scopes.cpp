// Scoped regions in all the places where C++ runs code, left in every way.
#include <stdexcept>
#include <thread>

#include <scorep/SCOREP_User.h>

#define SCOPE(name) SCOREP_USER_REGION(name, SCOREP_USER_REGION_TYPE_COMMON)

struct Static {
    Static() { SCOPE("before main") }
    ~Static() { SCOPE("after main") }
} instance;

struct Local {
    ~Local() { SCOPE("thread exit") }
};

template <int depth> int descend()
{
    SCOPE("descend")
    return descend<depth - 1>();
}

template <> int descend<0>()
{
    SCOPE("throw")
    throw std::runtime_error("deep");
}

int main()
{
    SCOPE("main")
    try {
        descend<2>();
    } catch (const std::exception &) {
        SCOPE("catch")
    }
    std::thread([] {
        thread_local Local local;
        SCOPE("lambda")
    }).join();
}
