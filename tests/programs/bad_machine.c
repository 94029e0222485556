/* Preloaded, this makes writes of events slow, and the clock step back again and again. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    usleep(2000);
    return pwritev(file, &(struct iovec){(void *)bytes, size}, 1, offset);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int (*real)(clockid_t, struct timespec *);
    static _Thread_local long calls;
    if (!real)
        real = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(clock, time);
    time->tv_sec -= ++calls % 1001 == 0;
    return result;
}
