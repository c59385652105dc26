/*
 * Makes calls to the system fail. The linker's --wrap sends the command's calls here, so the product has no hooks.
 *
 *   FAULT="KIND N HOW"  the Nth call of a kind fails "once", fails "onward" from there, or is where a "kill" strikes
 *   FAULT_TRACE=PATH    gets a line for each call, "fired" for each fault, and "leak ..." at the exit
 *   FAULT_SYSTEM=basic  there are no unnamed files, and reads and writes are interrupted and fall short
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { MOST_DESCRIPTORS = 64 };

static struct {
    const char *kind;
    size_t kind_size;
    long nth;
    const char *how;
    bool basic;
    int trace;
} plan = {.trace = -1};

static atomic_long calls, mapped_pages;
static int descriptors_at_start;
static _Thread_local int spared;

static void trace(const char *line)
{
    char text[32];
    (void)syscall(SYS_write, plan.trace, text, snprintf(text, sizeof text, "%s\n", line));
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

/* LeakSanitizer sees neither of these. */
static void report_leaks(void)
{
    if (count_descriptors() != descriptors_at_start)
        trace("leak of a descriptor");
    if (mapped_pages)
        trace("leak of a mapping");
}

__attribute__((constructor)) static void read_plan(void)
{
    const char *path = getenv("FAULT_TRACE");
    if (path)
        plan.trace = (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    plan.basic = getenv("FAULT_SYSTEM") != NULL;
    plan.kind = getenv("FAULT");
    if (plan.kind) {
        char *rest;
        plan.kind_size = strcspn(plan.kind, " ");
        plan.nth = strtol(plan.kind + plan.kind_size, &rest, 10);
        plan.how = rest;
    }
    descriptors_at_start = count_descriptors();
    if (atexit(report_leaks) != 0)
        abort();
}

static bool fails(const char *kind, int cause)
{
    if (spared)
        return false;
    if (!plan.kind)
        trace(kind);
    if (!plan.kind || strncmp(kind, plan.kind, plan.kind_size) != 0)
        return false;
    long number = ++calls;
    if (number < plan.nth || (number > plan.nth && strcmp(plan.how, " onward") != 0))
        return false;
    trace("fired");
    if (strcmp(plan.how, " kill") == 0)
        (void)raise(SIGKILL);
    errno = cause;
    return true;
}

/* On the basic system, every other transfer is interrupted, and the rest move only a part of what was asked. */
static bool transfer_fails(const char *kind, int cause, size_t *size)
{
    static _Thread_local bool interrupted;
    if (plan.basic && (interrupted = !interrupted)) {
        errno = EINTR;
        return true;
    }
    if (plan.basic && *size > 4096)
        *size -= *size / 8;
    return fails(kind, cause);
}

static long pages(size_t size)
{
    return (long)((size + (size_t)getpagesize() - 1) / (size_t)getpagesize());
}

static bool takes_mode(int flags)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

/* CMakeLists.txt takes the names to wrap from the lines that begin with these macros. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses): the linker's names
// clang-format off
#define WRAP(type, name, parameters) \
    type __real_##name parameters; \
    type __wrap_##name parameters; \
    type __wrap_##name parameters
#define FAIL(type, name, parameters, arguments, condition, failure) \
    WRAP(type, name, parameters) { return (condition) ? (failure) : __real_##name arguments; }

FAIL(void *, malloc, (size_t size), (size), fails("memory", ENOMEM), NULL)
FAIL(void *, calloc, (size_t count, size_t size), (count, size), fails("memory", ENOMEM), NULL)
FAIL(void *, realloc, (void *old, size_t size), (old, size), fails("memory", ENOMEM), NULL)
FAIL(void *, aligned_alloc, (size_t unit, size_t size), (unit, size), fails("memory", ENOMEM), NULL)
FAIL(int, posix_memalign, (void **out, size_t unit, size_t size), (out, unit, size), fails("memory", ENOMEM), ENOMEM)
FAIL(char *, strdup, (const char *text), (text), fails("memory", ENOMEM), NULL)
FAIL(int, mkostemp64, (char *path, int flags), (path, flags), fails("open", EMFILE), -1)
FAIL(int, fstat64, (int file, struct stat *out), (file, out), fails("stat", EIO), -1)
FAIL(int, fstatat64, (int at, const char *name, struct stat *out, int flags), (at, name, out, flags),
     fails("stat", EIO), -1)
FAIL(int, fchmod, (int file, mode_t mode), (file, mode), fails("stat", EIO), -1)
FAIL(ssize_t, read, (int file, void *into, size_t size), (file, into, size), transfer_fails("read", EIO, &size), -1)
FAIL(ssize_t, pread64, (int file, void *into, size_t size, off_t at), (file, into, size, at),
     transfer_fails("read", EIO, &size), -1)
FAIL(ssize_t, write, (int file, const void *from, size_t size), (file, from, size),
     file != STDERR_FILENO && transfer_fails("write", ENOSPC, &size), -1)
FAIL(ssize_t, pwrite64, (int file, const void *from, size_t size, off_t at), (file, from, size, at),
     transfer_fails("write", ENOSPC, &size), -1)
FAIL(int, linkat, (int a, const char *from, int b, const char *to, int flags), (a, from, b, to, flags),
     fails("link", ENOSPC), -1)
FAIL(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to), fails("rename", EIO), -1)
FAIL(int, pthread_create, (pthread_t *thread, const pthread_attr_t *how, void *(*work)(void *), void *context),
     (thread, how, work, context), fails("thread", EAGAIN), EAGAIN)
// clang-format on

/* zstd does not survive a failure inside these two, so each fails as a whole. test_real_limits.py covers the rest. */
WRAP(size_t, ZDICT_trainFromBuffer, (void *out, size_t room, const void *samples, const size_t *sizes, unsigned count))
{
    if (fails("memory", ENOMEM))
        return -(size_t)ZSTD_error_memory_allocation;
    spared++;
    size_t size = __real_ZDICT_trainFromBuffer(out, room, samples, sizes, count);
    spared--;
    return size;
}

WRAP(ZSTD_CDict *, ZSTD_createCDict, (const void *bytes, size_t size, int level))
{
    if (fails("memory", ENOMEM))
        return NULL;
    spared++;
    ZSTD_CDict *dictionary = __real_ZSTD_createCDict(bytes, size, level);
    spared--;
    return dictionary;
}

/* No power is cut here, so nothing is gained by waiting for the disk. */
WRAP(int, fsync, (int file))
{
    (void)file;
    return fails("sync", EIO) ? -1 : 0;
}

WRAP(int, openat64, (int folder, const char *name, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (plan.basic && (flags & O_TMPFILE) == O_TMPFILE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return fails("open", EMFILE) ? -1 : __real_openat64(folder, name, flags, mode);
}

WRAP(int, open64, (const char *path, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return __wrap_openat64(AT_FDCWD, path, flags, mode);
}

WRAP(void *, mmap64, (void *near, size_t size, int access, int flags, int file, off_t at))
{
    void *start = fails("map", ENOMEM) ? MAP_FAILED : __real_mmap64(near, size, access, flags, file, at);
    mapped_pages += start == MAP_FAILED ? 0 : pages(size);
    return start;
}

/* These four are LMDB's. */
WRAP(void *, mmap, (void *near, size_t size, int access, int flags, int file, long at))
{
    return __wrap_mmap64(near, size, access, flags, file, at);
}

WRAP(ssize_t, pwrite, (int file, const void *from, size_t size, long at))
{
    return __wrap_pwrite64(file, from, size, at);
}

WRAP(ssize_t, writev, (int file, const struct iovec *pieces, int count))
{
    return fails("write", ENOSPC) ? -1 : __real_writev(file, pieces, count);
}

WRAP(int, fdatasync, (int file))
{
    return __wrap_fsync(file);
}

WRAP(void *, mremap, (void *old, size_t old_size, size_t size, int flags, ...))
{
    void *start = fails("map", ENOMEM) ? MAP_FAILED : __real_mremap(old, old_size, size, flags);
    mapped_pages += start == MAP_FAILED ? 0 : pages(size) - pages(old_size);
    return start;
}

WRAP(int, munmap, (void *start, size_t size))
{
    mapped_pages -= pages(size);
    return __real_munmap(start, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
