/* Built twice, with two names for its function, to be loaded at one address in turn. */
#include "work.h"

KEPT static void NAME(double ms) {
    SPIN(200000);
    BURN(ms);
}
void run(double ms) { NAME(ms); }
