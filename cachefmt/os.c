#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#if defined(__SANITIZE_THREAD__)
#define LRD_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define LRD_THREAD_SANITIZER
#endif
#endif

enum { MOST_SYMLINKS = 40, MOST_THREADS = 256 };

const int lrd_os_here = AT_FDCWD;

const char *lrd_os_describe(int cause, char *text, size_t capacity)
{
#ifdef __GLIBC__
    return strerror_r(cause, text, capacity);
#else
    return strerror_r(cause, text, capacity) == 0 ? text : "unknown error";
#endif
}

static lrd_file_facts facts_of(const struct stat *status)
{
    return (lrd_file_facts){.device = status->st_dev,
                            .inode = status->st_ino,
                            .size = (uint64_t)status->st_size,
                            .modified_seconds = status->st_mtim.tv_sec,
                            .modified_nanoseconds = status->st_mtim.tv_nsec,
                            .mode = status->st_mode & 07777,
                            .owner = status->st_uid,
                            .group = status->st_gid,
                            .regular = S_ISREG(status->st_mode)};
}

bool lrd_os_facts(int file, lrd_file_facts *facts)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    *facts = facts_of(&status);
    return true;
}

bool lrd_os_facts_at(int folder, const char *name, lrd_file_facts *facts)
{
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0)
        return false;
    *facts = facts_of(&status);
    return true;
}

bool lrd_os_is_named(int file, int folder, const char *name)
{
    lrd_file_facts opened;
    lrd_file_facts named;
    return lrd_os_facts(file, &opened) && lrd_os_facts_at(folder, name, &named) && lrd_same_file(&opened, &named);
}

/* Opens the folder part of `path`, which it cuts off in place. */
static int open_folder_of(int from, char *path, const char **name)
{
    char *slash = strrchr(path, '/');
    const char *folder = ".";
    *name = path;
    if (slash) {
        *slash = '\0';
        *name = slash + 1;
        folder = slash == path ? "/" : path;
    }
    return openat(from, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int lrd_os_open_parent(const char *path, char **name)
{
    char current[PATH_MAX];
    char target[PATH_MAX];
    if ((size_t)snprintf(current, sizeof current, "%s", path) >= sizeof current) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int folder = AT_FDCWD;
    for (int hops = 0; hops < MOST_SYMLINKS; hops++) {
        const char *last = NULL;
        int next = open_folder_of(folder, current, &last);
        lrd_os_close(folder);
        folder = next;
        if (folder < 0)
            return -1;
        ssize_t size = readlinkat(folder, last, target, sizeof target - 1);
        if (size < 0) {
            bool is_no_link = errno == EINVAL || errno == ENOENT;
            *name = is_no_link ? strdup(*last ? last : ".") : NULL;
            if (*name)
                return folder;
            if (is_no_link)
                errno = ENOMEM; /* clang assumes that an allocation leaves errno alone */
            lrd_os_close(folder);
            return -1;
        }
        memcpy(current, target, (size_t)size);
        current[size] = '\0';
    }
    lrd_os_close(folder);
    errno = ELOOP;
    return -1;
}

int lrd_os_open(int folder, const char *name, bool writable)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for its other end. */
    return openat(folder, name, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int lrd_os_create(int folder, const char *name, unsigned mode)
{
    return openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

int lrd_os_create_unnamed(int folder, unsigned mode)
{
    if (access("/proc/self/fd", X_OK) != 0) {
        errno = EOPNOTSUPP;
        return -1;
    }
    int file = openat(folder, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (file < 0 && (errno == EISDIR || errno == EINVAL))
        errno = EOPNOTSUPP;
    return file;
}

int lrd_os_duplicate(int file)
{
    return fcntl(file, F_DUPFD_CLOEXEC, 0);
}

void lrd_os_close(int file)
{
    int cause = errno;
    if (file >= 0)
        (void)close(file);
    errno = cause;
}

bool lrd_os_link(int file, int folder, const char *name)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return linkat(AT_FDCWD, path, folder, name, AT_SYMLINK_FOLLOW) == 0;
}

bool lrd_os_rename(int folder, const char *from, const char *to)
{
    return renameat(folder, from, folder, to) == 0;
}

bool lrd_os_remove(int folder, const char *name)
{
    return unlinkat(folder, name, 0) == 0;
}

bool lrd_os_copy_access(int file, const lrd_file_facts *model)
{
    unsigned mode = model->mode;
    /* Only root may give a file away. If even the group cannot be kept, the new one gets no more than anyone. */
    if (fchown(file, model->owner, model->group) != 0) {
        mode &= ~(unsigned)(S_ISUID | S_ISGID);
        if (fchown(file, (uid_t)-1, model->group) != 0)
            mode &= ~(unsigned)S_IRWXG | (mode & S_IRWXO) << 3;
    }
    /* Some file systems have no modes. */
    return fchmod(file, mode) == 0 || errno == EPERM || errno == EOPNOTSUPP;
}

bool lrd_os_read(int file, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = ENODATA;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool lrd_os_write(int file, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = ENOSPC;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool lrd_os_would_wait(int file, uint64_t offset)
{
    char byte;
    return preadv2(file, &(struct iovec){&byte, 1}, 1, (off_t)offset, RWF_NOWAIT) < 0 && errno == EAGAIN;
}

void lrd_os_start_reading(int file, uint64_t offset, uint64_t size)
{
    (void)posix_fadvise(file, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
}

void lrd_os_start_writeback(int file, uint64_t offset, uint64_t size)
{
    /* Only a hint: the sync that follows reports any failure. */
    (void)sync_file_range(file, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}

bool lrd_os_sync(int file)
{
    return fsync(file) == 0;
}

bool lrd_os_sync_folder(int folder)
{
    int readable = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (readable < 0)
        return errno == EACCES; /* a drop box, which nobody can sync */
    bool synced = fsync(readable) == 0 || errno == EINVAL;
    lrd_os_close(readable);
    return synced;
}

bool lrd_os_try_lock(int file)
{
    return flock(file, LOCK_EX | LOCK_NB) == 0;
}

void lrd_os_unlock(int file)
{
    /* Closing is not enough: a mapping or a duplicate would keep the lock. */
    if (file >= 0)
        (void)flock(file, LOCK_UN);
}

static void *mapped(void *pages)
{
    return pages == MAP_FAILED ? NULL : pages;
}

void *lrd_os_map_file(int file, size_t size)
{
    return mapped(mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0));
}

void *lrd_os_map_zeros(size_t size)
{
    return mapped(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

void *lrd_os_remap(void *pages, size_t size, size_t new_size)
{
#ifdef LRD_THREAD_SANITIZER
    /* It does not follow mremap, and would take the next user of the old addresses for a racing one. */
    void *moved = lrd_os_map_zeros(new_size);
    if (moved) {
        memcpy(moved, pages, size);
        lrd_os_unmap(pages, size);
    }
    return moved;
#else
    return mapped(mremap(pages, size, new_size, MREMAP_MAYMOVE));
#endif
}

void lrd_os_unmap(const void *pages, size_t size)
{
    if (pages)
        (void)munmap((void *)pages, size);
}

void lrd_os_prefer_huge_pages(const void *pages, size_t size)
{
    (void)madvise((void *)pages, size, MADV_HUGEPAGE);
}

void lrd_os_drop_pages(int file, const void *pages, size_t size)
{
    (void)madvise((void *)pages, size, MADV_DONTNEED);
    (void)posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
}

/* Inside a container, this is the container's limit. */
static uint64_t group_memory(void)
{
    char text[32] = "";
    int file = lrd_os_open(AT_FDCWD, "/sys/fs/cgroup/memory.max", false);
    bool known = file >= 0 && read(file, text, sizeof text - 1) > 0 && text[0] >= '1' && text[0] <= '9';
    lrd_os_close(file);
    return known ? strtoull(text, NULL, 10) : UINT64_MAX;
}

uint64_t lrd_os_total_memory(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t machine = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
    uint64_t group = group_memory();
    return group < machine ? group : machine;
}

size_t lrd_os_fair_memory(void)
{
    const size_t most = (size_t)1 << 30;
    uint64_t quarter = lrd_os_total_memory() / 4;
    return quarter < most ? (size_t)quarter : most;
}

void lrd_os_enter(lrd_mutex *mutex)
{
    (void)pthread_mutex_lock(mutex);
}

void lrd_os_leave(lrd_mutex *mutex)
{
    (void)pthread_mutex_unlock(mutex);
}

void lrd_os_await(lrd_signal *signal, lrd_mutex *mutex)
{
    (void)pthread_cond_wait(signal, mutex);
}

void lrd_os_wake_all(lrd_signal *signal)
{
    (void)pthread_cond_broadcast(signal);
}

size_t lrd_os_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

int lrd_os_process(void)
{
    return getpid();
}

bool lrd_os_start(lrd_thread *thread, void *(*work)(void *), void *context)
{
    int cause = pthread_create(thread, NULL, work, context);
    errno = cause;
    return cause == 0;
}

void lrd_os_join(lrd_thread thread)
{
    (void)pthread_join(thread, NULL);
}

void lrd_os_run(size_t threads, void *(*work)(void *), void *context)
{
    lrd_thread others[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < threads && started < MOST_THREADS && lrd_os_start(&others[started], work, context))
        started++;
    work(context);
    while (started)
        lrd_os_join(others[--started]);
}

void lrd_os_sleep(unsigned milliseconds)
{
    (void)nanosleep(&(struct timespec){milliseconds / 1000, (long)(milliseconds % 1000) * 1000000}, NULL);
}

int64_t lrd_os_now(void)
{
    return time(NULL);
}

bool lrd_os_has_crc(void)
{
    const char *choice = getenv("LARDER_CPU");
    if (choice && strcmp(choice, "portable") == 0)
        return false;
#if defined(__x86_64__)
    return __builtin_cpu_supports("sse4.2");
#elif defined(__aarch64__)
    return getauxval(AT_HWCAP) & HWCAP_CRC32;
#else
    return false;
#endif
}
