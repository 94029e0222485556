/* Has its own malloc, in which a function is called for the first time while the lock is held. */
#include <stdlib.h>

void *__libc_malloc(size_t size);

static __thread int is_locked;
static volatile int sink;

__attribute__((noinline)) void refill(void) { sink++; }

__attribute__((noinline)) void *malloc(size_t size)
{
    if (is_locked) abort();
    *(volatile int *)&is_locked = 1;
    if (size == 12345) refill();
    *(volatile int *)&is_locked = 0;
    return __libc_malloc(size);
}

int main(void)
{
    void *volatile block = malloc(12345);
    return block == NULL;
}
