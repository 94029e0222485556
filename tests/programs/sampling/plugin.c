/* Built twice, with two names for its function, to be loaded at one address in turn. */
#include "work.h"

KEPT static void NAME(long turns) { SPIN(turns); }
void run(long turns) { NAME(turns); }
