// Tasks that copy objects, in teams that threads of the standard library fork.
#include <atomic>
#include <cassert>
#include <mutex>
#include <string>
#include <thread>

static std::atomic<size_t> letters;
static std::mutex turn;

static void count(std::string text)
{
    std::lock_guard<std::mutex> guard(turn);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task firstprivate(text)
        letters += text.size();
#pragma omp taskloop firstprivate(text) num_tasks(3)
        for (int i = 0; i < 9; i++)
            letters += text.size();
    }
}

int main()
{
    std::thread first(count, std::string(100, 'a')), second(count, "b");
    first.join();
    second.join();
    assert(letters == 1010);
}
