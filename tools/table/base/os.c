#include "table/base/os.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, CANCEL_POLL_MILLISECONDS = 50, MOST_SYMLINKS = 40 };

/* ---- The machine ---- */

/* cgroup v2 gives "QUOTA PERIOD" in microseconds, or "max PERIOD". */
static size_t processor_quota(void)
{
    char text[64] = "";
    os_peek("/sys/fs/cgroup/cpu.max", text, sizeof text - 1);
    char *rest;
    unsigned long quota = strtoul(text, &rest, 10);
    unsigned long period = strtoul(rest, NULL, 10);
    return quota && period ? (quota + period - 1) / period : SIZE_MAX;
}

size_t os_processor_count(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    if (count <= 1)
        return 1;
    size_t quota = processor_quota();
    return quota < (size_t)count ? quota : (size_t)count;
}

void os_prefault(void *memory, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    size_t skew = (uintptr_t)memory % (size_t)getpagesize();
    (void)madvise((char *)memory - skew, size + skew, MADV_POPULATE_WRITE);
#else
    (void)memory, (void)size;
#endif
}

/* Older kernels do not align a mapping, so it is cut out of a larger one. */
void *os_map_huge(size_t pages)
{
    size_t size = pages * HUGE_PAGE_SIZE;
    char *start = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t before = (0 - (uintptr_t)start) % HUGE_PAGE_SIZE;
    if (before)
        (void)munmap(start, before);
    (void)munmap(start + before + size, HUGE_PAGE_SIZE - before);
    (void)madvise(start + before, size, MADV_HUGEPAGE);
    return start + before;
}

void os_unmap_huge(void *memory, size_t pages)
{
    (void)munmap(memory, pages * HUGE_PAGE_SIZE);
}

bool os_disuse_huge(void *memory, size_t pages)
{
    return madvise(memory, pages * HUGE_PAGE_SIZE, MADV_FREE) == 0;
}

int64_t os_now(void)
{
    return time(NULL);
}

static int64_t milliseconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t os_now_milliseconds(void)
{
    return milliseconds_on(CLOCK_REALTIME);
}

int64_t os_milliseconds(void)
{
    return milliseconds_on(CLOCK_MONOTONIC);
}

void os_pause(long nanoseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

const char *os_load_symbols(const char *library, const os_symbol *symbols, size_t count)
{
    void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    void *address = loaded;
    for (size_t i = 0; address && i < count; i++) {
        address = dlsym(loaded, symbols[i].name);
        memcpy(symbols[i].pointer, (const void *)&address, sizeof address);
    }
    const char *cause = address ? NULL : dlerror();
    return address || cause ? cause : "no cause is known";
}

larder_status os_random(uint64_t *number, larder_error *error)
{
    return getentropy(number, sizeof *number) == 0 ? LARDER_OK : fail_errno(error, "cannot get a random number");
}

/* ---- Paths ---- */

/* The descriptor that a path stands for, or -1. Opening such a path anew would lose the shell's `>>`. */
static int named_descriptor(const char *path, int dash)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0)
        return dash;
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (strcmp(path, standard[i]) == 0)
            return (int)i;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!starts_with(path, folders[i]))
            continue;
        const char *digits = path + strlen(folders[i]);
        size_t count = strspn(digits, "0123456789");
        if (count > 0 && count < 9 && !digits[count])
            return (int)strtol(digits, NULL, 10);
    }
    return -1;
}

static bool output_status(const char *path, struct stat *status)
{
    int descriptor = named_descriptor(path, STDOUT_FILENO);
    return (descriptor >= 0 ? fstat(descriptor, status) : stat(path, status)) == 0;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Where a file that does not exist would be made. */
typedef struct {
    char path[PATH_MAX];
    char *name; /* within `path` */
    struct stat folder;
} future_file;

static bool find_future_file(const char *path, future_file *file)
{
    char target[PATH_MAX];
    if ((size_t)snprintf(file->path, sizeof file->path, "%s", path) >= sizeof file->path)
        return false;
    for (int hops = 0; hops < MOST_SYMLINKS; hops++) {
        char *slash = strrchr(file->path, '/');
        file->name = slash ? slash + 1 : file->path;
        size_t folder_size = (size_t)(file->name - file->path);
        ssize_t size = readlink(file->path, target, sizeof target);
        if (size <= 0) {
            snprintf(target, sizeof target, "%.*s.", (int)folder_size, file->path);
            return stat(target, &file->folder) == 0;
        }
        size_t kept = target[0] == '/' ? 0 : folder_size;
        if (kept + (size_t)size >= sizeof file->path)
            return false;
        *(char *)mempcpy(file->path + kept, target, (size_t)size) = '\0';
    }
    return false;
}

bool os_same_file(const char *a, const char *b)
{
    struct stat first, second, null;
    bool first_exists = output_status(a, &first);
    if (first_exists != output_status(b, &second))
        return false;
    if (first_exists)
        return same_inode(&first, &second) && !(stat("/dev/null", &null) == 0 && same_inode(&first, &null));

    future_file one, other;
    if (!find_future_file(a, &one) || !find_future_file(b, &other))
        return strcmp(a, b) == 0;
    return same_inode(&one.folder, &other.folder) && strcmp(one.name, other.name) == 0;
}

bool os_is_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool os_is_stream(const char *path)
{
    struct stat status;
    return named_descriptor(path, STDOUT_FILENO) >= 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

size_t os_peek(const char *path, void *bytes, size_t capacity)
{
    int descriptor = os_is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return 0;
    ssize_t size = TEMP_FAILURE_RETRY(pread(descriptor, bytes, capacity, 0));
    close(descriptor);
    return size > 0 ? (size_t)size : 0;
}

const char *os_temporary_parent(void)
{
    const char *parent = getenv("TMPDIR");
    return parent && *parent ? parent : "/tmp";
}

larder_status os_make_temporary_folder(buffer *path, larder_error *error)
{
    const char *parent = os_temporary_parent();
    size_t start = path->size;
    buffer_printf(path, "%s/larder-XXXXXX", parent);
    if (path->failed)
        return fail_memory(error);
    return mkdtemp(path->data + start) ? LARDER_OK : fail_errno(error, "cannot make a temporary folder in %s", parent);
}

static bool is_remote(const char *path)
{
    enum { NFS = 0x6969, SMB = 0x517B };
    const uint32_t cifs = 0xFF534D42;
    const uint32_t smb2 = 0xFE534D42;
    struct statfs system;
    uint32_t type = statfs(path, &system) == 0 ? (uint32_t)system.f_type : 0;
    return type == NFS || type == SMB || type == cifs || type == smb2;
}

bool os_describe_shared_file(const char *path, os_shared_file *file)
{
    struct stat found;
    if (stat(path, &found) != 0)
        return false;
    *file = (os_shared_file){.device = found.st_dev,
                             .inode = found.st_ino,
                             .size = (uint64_t)found.st_size,
                             .process = getpid(),
                             .mode = found.st_mode & 0666,
                             .regular = S_ISREG(found.st_mode),
                             .folder = S_ISDIR(found.st_mode),
                             .writable = access(path, W_OK) == 0,
                             .remote = is_remote(path)};
    return true;
}

bool os_create_if_missing(const char *path, unsigned mode)
{
    if (access(path, F_OK) == 0)
        return true;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
    return descriptor >= 0 && close(descriptor) == 0;
}

char *os_real_path(const char *path)
{
    return realpath(path, NULL);
}

void os_remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (folder) {
        for (const struct dirent *entry; (entry = readdir(folder));)
            unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
    }
    rmdir(path);
}

/* ---- Files ---- */

static larder_status open_file(const char *path, int dash, int flags, os_file *file, larder_error *error)
{
    const char *dash_name = dash == STDIN_FILENO ? "standard input" : "standard output";
    *file = (os_file){.name = strcmp(path, "-") == 0 ? dash_name : path, .descriptor = named_descriptor(path, dash)};
    if (file->descriptor < 0) {
        file->descriptor = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC | O_NOCTTY));
        file->owned = file->descriptor >= 0;
    }
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        error_set_errno(error, "cannot open %s", file->name);
        os_close(file);
        return LARDER_SYSTEM;
    }
    /* A larger pipe means fewer switches between processes. Where it is not allowed, the small one works too. */
    if (S_ISFIFO(status.st_mode))
        fcntl(file->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    off_t start = S_ISREG(status.st_mode) && !file->owned ? lseek(file->descriptor, 0, SEEK_CUR) : 0;
    file->regular = S_ISREG(status.st_mode) && start >= 0 && start <= status.st_size;
    if (file->regular) {
        file->start = (uint64_t)start;
        file->size = (uint64_t)(status.st_size - start);
    }
    return LARDER_OK;
}

/* Without O_NONBLOCK, opening a FIFO would wait for its writer where nothing can cancel it. */
larder_status os_open_to_read(const char *path, os_file *file, larder_error *error)
{
    return open_file(path, STDIN_FILENO, O_RDONLY | O_NONBLOCK, file, error);
}

larder_status os_open_stream(const char *path, os_file *file, larder_error *error)
{
    return open_file(path, STDOUT_FILENO, O_WRONLY, file, error);
}

static int wait_for(const os_file *file, short event, int milliseconds)
{
    return poll(&(struct pollfd){.fd = file->descriptor, .events = event}, 1, milliseconds);
}

bool os_readable(const os_file *file, int milliseconds)
{
    return file->regular || wait_for(file, POLLIN, milliseconds) > 0;
}

larder_status os_read(os_file *file, void *into, size_t capacity, size_t *size, cancel_check cancel,
                      larder_error *error)
{
    *size = 0;
    while (!is_cancelled(cancel)) {
        int ready = file->regular ? 1 : wait_for(file, POLLIN, CANCEL_POLL_MILLISECONDS);
        if (ready == 0)
            continue;
        ssize_t count = ready > 0 ? read(file->descriptor, into, capacity) : -1;
        if (count >= 0) {
            *size = (size_t)count;
            return LARDER_OK;
        }
        if (errno != EINTR && errno != EAGAIN)
            return fail_errno(error, "cannot read %s", file->name);
    }
    return fail_cancelled(error);
}

larder_status os_read_at(const os_file *file, uint64_t offset, void *into, size_t capacity, size_t *size,
                         larder_error *error)
{
    for (*size = 0; *size < capacity;) {
        off_t at = (off_t)(file->start + offset + *size);
        ssize_t count = TEMP_FAILURE_RETRY(pread(file->descriptor, (char *)into + *size, capacity - *size, at));
        if (count < 0)
            return fail_errno(error, "cannot read %s", file->name);
        if (count == 0)
            break;
        *size += (size_t)count;
    }
    return LARDER_OK;
}

larder_status os_open_temporary(os_file *file, larder_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/larder-XXXXXX", os_temporary_parent());
    *file = (os_file){.name = "a temporary file in $TMPDIR", .descriptor = mkostemp(path, O_CLOEXEC), .regular = true};
    if (file->descriptor < 0)
        return fail_errno(error, "cannot make a temporary file in %s", os_temporary_parent());
    file->owned = true;
    unlink(path);
    return LARDER_OK;
}

larder_status os_write(os_file *file, const void *bytes, size_t size, larder_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file->descriptor, (const char *)bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EPIPE)
            return fail(error, LARDER_CANCELLED, "%s was closed by its reader", file->name);
        else if (errno == EAGAIN) /* whoever gave us the descriptor made it non-blocking */
            wait_for(file, POLLOUT, -1);
        else if (errno != EINTR)
            return fail_errno(error, "cannot write %s", file->name);
    }
    return LARDER_OK;
}

larder_status os_seek(os_file *file, uint64_t offset, larder_error *error)
{
    if (lseek(file->descriptor, (off_t)offset, SEEK_SET) < 0)
        return fail_errno(error, "cannot seek in %s", file->name);
    return LARDER_OK;
}

larder_status os_keep_in_file(os_file *file, uint64_t limit, cancel_check cancel, larder_error *error)
{
    char bytes[64 << 10];
    os_file copy = {0};
    larder_status status = os_open_temporary(&copy, error);
    for (size_t size = 1; !status && size && copy.size <= limit; copy.size += size)
        if (!(status = os_read(file, bytes, sizeof bytes, &size, cancel, error)))
            status = os_write(&copy, bytes, size, error);
    if (!status)
        status = os_seek(&copy, 0, error);
    copy.name = file->name;
    os_close(file);
    *file = copy;
    return status;
}

void os_close(os_file *file)
{
    if (file->owned)
        close(file->descriptor);
    file->owned = false;
}

/* ---- The standard streams ---- */

larder_status os_hold_standard_streams(larder_error *error)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        bool is_closed = fcntl(descriptor, F_GETFD) < 0 && errno == EBADF;
        if (is_closed && open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return fail_errno(error, "cannot open /dev/null");
    }
    return LARDER_OK;
}

size_t os_terminal_width(os_stream stream)
{
    enum { USUAL_WIDTH = 80 };
    struct winsize size;
    if (!isatty((int)stream))
        return 0;
    return ioctl((int)stream, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

void os_write_now(os_stream stream, const char *text)
{
    ssize_t written = write((int)stream, text, strlen(text));
    (void)written;
}
