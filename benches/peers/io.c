/* One kind of I/O call in a loop: io KIND ROUNDS. The files are the quickest that there are. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define LOOP(name, body)                              \
    if (strcmp(arguments[1], name) == 0)              \
        for (long round = 0; round < rounds; round++) \
            if (!(body))                              \
    return 1

static int open_and_close(const char *path)
{
    return close(open(path, O_RDONLY)) == 0;
}

/* A name that no other round has, for the one file. */
static int open_anew(long round)
{
    char name[160], *end = name;
    for (; round; round /= 2)
        end = stpcpy(end, round % 2 ? "a/" : "b/");
    strcpy(end, "file");
    return open_and_close(name);
}

int main(int count, char **arguments)
{
    static char data[1 << 16];
    long rounds = atol(arguments[2]);
    if (rounds == 0)
        return 0;
    int files[500], file = open("file", O_RDWR | O_CREAT, 0600), null = open("/dev/null", O_WRONLY);
    FILE *stream = fopen("/dev/null", "w");
    struct iovec parts[] = {{data, 8}, {data, 100}};
    if (write(file, data, sizeof data) < 0 || symlink(".", "a") || symlink(".", "b"))
        return 1;
    for (int index = 0; index < 500; index++) {
        sprintf(data, "link%d", index);
        files[index] = symlink("/dev/null", data) ? -1 : open(data, O_WRONLY);
    }
    LOOP("write", write(null, data, 8) == 8);
    LOOP("spread", write(files[round % 500], data, 1 << round % 16) > 0);
    LOOP("pread", pread(file, data, 64, round % 1024 * 64) == 64);
    LOOP("writev", writev(null, parts, 2) == 108);
    LOOP("lseek", lseek(file, round % 1024, SEEK_SET) >= 0);
    LOOP("fwrite", fwrite(data, 8, 1, stream) == 1);
    LOOP("fputc", fputc('x', stream) == 'x');
    LOOP("fprintf", fprintf(stream, "%ld\n", round) > 0);
    LOOP("open", open_and_close("file"));
    LOOP("anew", open_anew(round));
}
