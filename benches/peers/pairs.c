/* Runs the functions that benches/src/native.rs writes, in C or Fortran, on the command line
   that benches/programs/src/lib.rs describes. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void set_up(int unused);
void child0(int value);
void parents(int value);

static int is_tree, rounds;

static void* work(void* unused)
{
    for (int round = 0; round < rounds; round++) {
        if (is_tree)
            parents(round % 4);
        else
            for (int call = 0; call < 528; call++)
                child0(call % 4);
    }
    return unused;
}

int main(int count, char** arguments)
{
    if (count != 5)
        return 2;
    is_tree = strcmp(arguments[2], "tree") == 0;
    int others = atoi(arguments[3]) - 1;
    rounds = atoi(arguments[4]);
    set_up(0);
    pthread_t threads[others + 1];
    for (int i = 0; i < others; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
    work(NULL);
    for (int i = 0; i < others; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
