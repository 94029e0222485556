// An exception that passes a destructor on its way out.
#include <scorep/SCOREP_User.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))

static volatile int sink = 1;

namespace app {
struct Guard {
    FUNCTION ~Guard() { sink = sink + 1; }
};
FUNCTION void thrower(int code) { if (sink) throw code; }
template <class T> FUNCTION void middle(T code) { Guard guard; thrower(code); }
FUNCTION void roomy() { volatile char array[999]; array[0] = 1; sink = array[0]; }
}

int main()
{
    for (int i = 0; i < 3; i++) {
        try {
            app::middle(sink);
        } catch (int) {
            SCOREP_USER_REGION("caught", SCOREP_USER_REGION_TYPE_COMMON)
            usleep(30000);
        }
        app::roomy();
    }
}
