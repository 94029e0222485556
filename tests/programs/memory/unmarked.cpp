// Knows nothing of partitur. With LIBRARY, it is the library whose constructor allocates.
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <string>

#ifdef LIBRARY
void *early = std::malloc(12345);
std::string *lasting = new std::string(3000, 'x');
#else
extern void *early;

int main(int count, char **arguments)
{
    std::free(early);
    std::map<int, std::string> texts;
    for (int i = 0; i < 3000; i++)
        texts[i * 7 % 1000] += std::string(i % 90, 'y');
    return count > 1 && !dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
}
#endif
