/* Builds that differ in NAME have the same code at the same addresses. */
static volatile int sink;
__attribute__((noinline)) static void NAME(void) { sink++; }
void run(void) { NAME(); }
