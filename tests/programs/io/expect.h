#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition)                                                    \
    do {                                                                     \
        if (!(condition)) {                                                  \
            fprintf(stderr, "line %d: %s (%m)\n", __LINE__, #condition);     \
            _exit(1);                                                        \
        }                                                                    \
    } while (0)

static inline int create(const char *name)
{
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0640);
    EXPECT(file >= 0);
    return file;
}
