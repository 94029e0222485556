/* Every kind of call, on files that are named after it. */
#include "expect.h"
#include <aio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

static char data[10000];
/* What the compiler cannot see makes it choose the fortified forms. */
static volatile size_t hundred = 100;
static volatile int for_reading = O_RDONLY;

static void descriptors(void)
{
    struct stat status;
    int file = create("./plain");
    EXPECT(fstat(file, &status) == 0 && (status.st_mode & 0777) == 0640);
    EXPECT(write(file, data, 5000) == 5000 && fsync(file) == 0 && fdatasync(file) == 0);
    EXPECT(lseek(file, -150, SEEK_END) == 4850);
    EXPECT(read(file, data, hundred) == 100 && read(file, data, hundred) == 50);
    EXPECT(close(file) == 0);

    file = create("positional");
    struct iovec parts[] = {{data, 10}, {data, 20}};
    EXPECT(pwrite(file, data, 100, 7) == 100 && pread(file, data, hundred, 57) == 50);
    EXPECT(close(file) == 0);
    file = create("vectored");
    EXPECT(writev(file, parts, 2) == 30 && pwritev(file, parts, 2, 30) == 30);
    EXPECT(pwritev2(file, parts, 2, 60, 0) == 30 && readv(file, parts, 2) == 30);
    EXPECT(preadv(file, parts, 2, 0) == 30 && preadv2(file, parts, 2, 80, 0) == 10);
    EXPECT(close(file) == 0);

    int from = open("plain", for_reading), to = creat("copied", 0600);
    EXPECT(copy_file_range(from, NULL, to, NULL, 1000, 0) == 1000);
    EXPECT(sendfile(to, from, NULL, 1 << 20) == 4000 && dprintf(to, "%d %.1f", 12, 0.5) == 6);
    EXPECT(close(from) == 0 && close(to) == 0);
}

static void names(void)
{
    EXPECT(mkdir("folder", 0700) == 0);
    int folder = open("folder", O_RDONLY | O_DIRECTORY);
    int file = openat(folder, "inside", O_WRONLY | O_CREAT, 0600);
    EXPECT(write(file, data, 11) == 11 && close(file) == 0 && chdir("folder") == 0);
    file = openat(AT_FDCWD, "../folder//inside", for_reading);
    EXPECT(read(file, data, hundred) == 11 && close(file) == 0 && chdir("..") == 0);
    EXPECT(unlinkat(folder, "inside", 0) == 0 && close(folder) == 0 && rmdir("folder") == 0);
    EXPECT(close(create("removed")) == 0 && remove("removed") == 0 && unlink("removed") == -1);
}

static void duplicates_and_locks(void)
{
    int file = create("duplicated"), copy = dup(file), replaced = create("replaced");
    EXPECT(dup2(file, replaced) == replaced && dup3(file, 50, O_CLOEXEC) == 50);
    EXPECT(fcntl(file, F_DUPFD, 60) == 60 && close(file) == 0);
    EXPECT(write(copy, data, 1) + write(replaced, data, 2) + write(50, data, 4) == 7);
    EXPECT(fcntl(60, F_SETFL, O_APPEND) == 0 && write(60, data, 8) == 8);

    int rival = open("duplicated", O_RDWR);
    struct flock section = {.l_type = F_RDLCK};
    EXPECT(flock(copy, LOCK_EX) == 0 && flock(rival, LOCK_SH | LOCK_NB) == -1);
    EXPECT(flock(copy, LOCK_UN) == 0 && fcntl(copy, F_SETLKW, &section) == 0);
    EXPECT(lockf(copy, F_ULOCK, 0) == 0 && lockf(rival, F_ULOCK, 0) == 0);
    closefrom(copy);

    /* These get the numbers of the closed files. */
    int ends[2];
    EXPECT(pipe(ends) == 0 && write(ends[1], data, 33) == 33 && read(ends[0], data, hundred) == 33);
}

static void streams(void)
{
    char line[200], *long_line = NULL;
    size_t room = 0;
    int number;
    double real;
    FILE *file = fopen("stream", "w+");
    EXPECT(fprintf(file, "%d %d %d %d %d %.1f\n", 1, 2, 3, 4, 5, 6.5) == 14);
    EXPECT(fputs("second\n", file) >= 0 && fputc('x', file) == 'x' && putc('\n', file) == '\n');
    EXPECT(fwrite(data, 10, 500, file) == 500 && fflush(file) == 0);
    rewind(file);
    EXPECT(fscanf(file, "%*d %*d %*d %*d %d %lf ", &number, &real) == 2 && real == 6.5);
    EXPECT(fgets(line, hundred, file) && ungetc(fgetc(file), file) == 'x' && getc(file) == 'x');
    EXPECT(getline(&long_line, &room, file) == 1 && fread(data, hundred, 60, file) == 50);
    EXPECT(fgetc(file) == EOF && fseek(file, -3, SEEK_END) == 0 && ftell(file) == 5020);

    /* With optimisation, these two are compiled into the program. */
    EXPECT(freopen("inlined", "w+", file));
    for (int count = 0; count < 9999; count++)
        putc_unlocked('y', file);
    EXPECT(fseek(file, 0, SEEK_SET) == 0);
    for (int count = 0; count < 5555; count++)
        EXPECT(getc_unlocked(file) == 'y');
    EXPECT(fclose(file) == 0);

    file = fdopen(create("wrapped"), "w");
    EXPECT(fwrite(data, 1, 21, file) == 21 && write(fileno(file), data, 1) == 1);
    EXPECT(fclose(file) == 0 && (file = tmpfile()) && fputs("secret", file) >= 0);
    EXPECT(fclose(file) == 0 && (file = fmemopen(line, sizeof line, "w")));
    EXPECT(fprintf(file, "%d", number) == 1 && fclose(file) == 0);
    EXPECT(printf("%s %g\n", "done", real) == 9 && puts("really") >= 0);
}

static void asynchronous(void)
{
    struct aiocb block = {.aio_fildes = create("asynchronous"), .aio_buf = data, .aio_nbytes = 700};
    struct aiocb *list[] = {&block};
    EXPECT(aio_write(&block) == 0);
    while (aio_error(&block) == EINPROGRESS)
        aio_suspend((const struct aiocb **)list, 1, NULL);
    EXPECT(aio_return(&block) == 700);
    block.aio_lio_opcode = LIO_READ;
    block.aio_offset = 400;
    EXPECT(lio_listio(LIO_WAIT, list, 1, NULL) == 0 && aio_return(&block) == 300);
}

int main(void)
{
    descriptors();
    names();
    duplicates_and_locks();
    streams();
    asynchronous();
}
