/* A library that forks a team as it is loaded; or, with HOST, a program that loads some. */
#include <assert.h>

#ifdef HOST
#include <dlfcn.h>

int main(int count, char **files)
{
    for (int i = 1; i < count; i++)
        assert(dlopen(files[i], RTLD_LAZY | RTLD_LOCAL));
}
#else
#include <omp.h>

__attribute__((constructor)) static void add_up(void)
{
    int numbers = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        numbers += omp_get_thread_num();
    }
    assert(numbers == 3);
}
#endif
