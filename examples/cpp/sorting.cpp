// Two ways to sort, on inputs of three sizes. Scoped regions and a parameter.
//
//     partitur cc g++ -O2 sorting.cpp -o sorting
//     ./sorting
//     partitur report --tree
#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

#include <scorep/SCOREP_User.h>

using Numbers = std::vector<unsigned long>;

static Numbers generate(std::size_t size)
{
    SCOREP_USER_REGION("generate", SCOREP_USER_REGION_TYPE_FUNCTION);
    Numbers numbers(size);
    std::generate(numbers.begin(), numbers.end(), std::minstd_rand());
    return numbers;
}

static Numbers quick_sorted(Numbers numbers)
{
    SCOREP_USER_REGION("quick sort", SCOREP_USER_REGION_TYPE_FUNCTION);
    std::sort(numbers.begin(), numbers.end());
    return numbers;
}

static Numbers heap_sorted(Numbers numbers)
{
    SCOREP_USER_REGION("heap sort", SCOREP_USER_REGION_TYPE_FUNCTION);
    std::make_heap(numbers.begin(), numbers.end());
    std::sort_heap(numbers.begin(), numbers.end());
    return numbers;
}

int main()
{
    for (std::size_t size = 1000; size <= 100000; size *= 10) {
        SCOREP_USER_REGION("trial", SCOREP_USER_REGION_TYPE_COMMON);
        SCOREP_USER_PARAMETER_UINT64("size", size);
        const Numbers numbers = generate(size);
        if (quick_sorted(numbers) != heap_sorted(numbers))
            return 1;
    }
    std::cout << "both ways agree\n";
}
