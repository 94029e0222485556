/* Passes values in every register that can hold an argument or a result, often enough to meet each
   path of the hooks. Prints how many calls went wrong. */
#include <complex.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define FUNCTION __attribute__((noipa))
#define WIDE __attribute__((noipa, target("avx")))
typedef double Wide __attribute__((vector_size(32)));

FUNCTION __int128 integers(long a, long b, long c, long d, long e, long f)
{
    return (__int128)(a + 2 * b + 3 * c) << 64 | (4 * d + 5 * e + 6 * f);
}
FUNCTION double complex doubles(double a, double b, double c, double d, double e, double f, double g, double h)
{
    return CMPLX(a + 2 * b + 3 * c + 4 * d, 5 * e + 6 * f + 7 * g + 8 * h);
}
FUNCTION long double complex extended(long double a) { return CMPLXL(a + 1, a * 2); }
FUNCTION double variadic(int count, ...)
{
    va_list list;
    va_start(list, count);
    double value = va_arg(list, double);
    va_end(list);
    return value + count;
}
WIDE Wide wide(Wide a, Wide b, Wide c, Wide d, Wide e, Wide f, Wide g, Wide h) { return a + b + c + d + e + f + g + h; }
WIDE int wide_is_wrong(double x)
{
    Wide v = {x, 1, 2, x}, sum = wide(v, v, v, v, v, v, v, v);
    return sum[0] != 8 * x || sum[2] != 16 || sum[3] != 8 * x;
}

int main(void)
{
    int wrong = 0;
    for (long i = 0; i < 40000; i++) {
        FUNCTION long nested(long k) { return k + i; }
        errno = 77;
        wrong += integers(i, 1, 2, 3, 4, i) != ((__int128)(i + 8) << 64 | (32 + 6 * i));
        wrong += doubles(i, 1, 1, 1, 1, 1, 1, i) != CMPLX(i + 9, 18 + 8 * i);
        wrong += extended(i) != CMPLXL(i + 1, 2 * i);
        wrong += variadic(1, (double)i) != i + 1;
        wrong += nested(3) != i + 3;
        wrong += __builtin_cpu_supports("avx") && wide_is_wrong(i);
        wrong += *(volatile int *)&errno != 77;
    }
    printf("%d", wrong);
}
