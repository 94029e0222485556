/* Calls empty functions: `calls SHAPE COUNT`. With FLOOR, the clock is read around each call. */
#include <stdlib.h>
#include <string.h>

#ifndef FLOOR
#define CLOCK()
#elif defined __x86_64__
#define CLOCK() __asm__ volatile("rdtsc" ::: "rax", "rdx")
#else
#define CLOCK() __asm__ volatile("mrs x9, cntvct_el0" ::: "x9")
#endif

#define FUNCTION(name, body) __attribute__((noinline)) void name(void) { CLOCK(); body; __asm__ volatile(""); CLOCK(); }
#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define CHILD(n) FUNCTION(child##n, )
#define CALL_CHILD(n) child##n();
#define CHILDREN EIGHT(CALL_CHILD, 0) EIGHT(CALL_CHILD, 1) child20(); child21(); child22();
#define PARENT(n) FUNCTION(parent##n, children())
#define CALL_PARENT(n) parent##n();

EIGHT(CHILD, 0) EIGHT(CHILD, 1) EIGHT(CHILD, 2)
__attribute__((always_inline, no_instrument_function)) static inline void children(void) { CHILDREN }
EIGHT(PARENT, 0)

int main(int count, char** words)
{
    long calls = count == 3 ? atol(words[2]) : 0;
    if (calls && strcmp(words[1], "tree") == 0)
        for (; calls > 0; calls -= 8 * 20) {
            EIGHT(CALL_PARENT, 0)
        }
    for (; calls > 0; calls--)
        child00();
    return 0;
}
