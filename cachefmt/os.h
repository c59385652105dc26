/* Every call that the library makes to the operating system. A false, NULL or negative result leaves errno set. */
#ifndef CACHEFMT_OS_H
#define CACHEFMT_OS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t modified_seconds;
    int64_t modified_nanoseconds;
    unsigned mode;
    unsigned owner;
    unsigned group;
    bool regular;
} lrd_file_facts;

/* The folder that relative paths start from. */
extern const int lrd_os_here;

const char *lrd_os_describe(int cause, char *text, size_t capacity);

bool lrd_os_facts(int file, lrd_file_facts *facts);
bool lrd_os_facts_at(int folder, const char *name, lrd_file_facts *facts);

static inline bool lrd_same_file(const lrd_file_facts *a, const lrd_file_facts *b)
{
    return a->device == b->device && a->inode == b->inode;
}

/* The same file, and not written in between. */
static inline bool lrd_same_generation(const lrd_file_facts *a, const lrd_file_facts *b)
{
    return lrd_same_file(a, b) && a->size == b->size && a->modified_seconds == b->modified_seconds &&
           a->modified_nanoseconds == b->modified_nanoseconds;
}

/* Follows the symlinks at the end of `path`, dangling ones too, and opens the folder they lead to. Free `*name`. */
int lrd_os_open_parent(const char *path, char **name);

int lrd_os_open(int folder, const char *name, bool writable);
int lrd_os_create(int folder, const char *name, unsigned mode); /* EEXIST if the name is taken */
int lrd_os_create_unnamed(int folder, unsigned mode);           /* EOPNOTSUPP where it could never get a name */
int lrd_os_duplicate(int file);
void lrd_os_close(int file); /* ignores a negative one, and keeps errno */

bool lrd_os_link(int file, int folder, const char *name);
bool lrd_os_rename(int folder, const char *from, const char *to);
bool lrd_os_remove(int folder, const char *name);
bool lrd_os_copy_access(int file, const lrd_file_facts *model);

bool lrd_os_read(int file, void *bytes, size_t size, uint64_t offset); /* ENODATA if the file ends early */
bool lrd_os_write(int file, const void *bytes, size_t size, uint64_t offset);
bool lrd_os_would_wait(int file, uint64_t offset); /* to read there; false where the system cannot tell */
void lrd_os_start_reading(int file, uint64_t offset, uint64_t size);
void lrd_os_start_writeback(int file, uint64_t offset, uint64_t size);
bool lrd_os_sync(int file);
bool lrd_os_sync_folder(int folder);

bool lrd_os_try_lock(int file); /* EWOULDBLOCK while another holds it */
void lrd_os_unlock(int file);

/* Whether `name` still leads to the open file. */
bool lrd_os_is_named(int file, int folder, const char *name);

/* ---- Memory ---- */

enum { LRD_PAGE = 4096, LRD_HUGE_PAGE = 2 << 20 };

void *lrd_os_map_file(int file, size_t size);
void *lrd_os_map_zeros(size_t size); /* takes memory only where it is touched */
void *lrd_os_remap(void *pages, size_t size, size_t new_size);
void lrd_os_unmap(const void *pages, size_t size);
void lrd_os_prefer_huge_pages(const void *pages, size_t size);

/* Takes a mapped file out of the page cache, but for what other mappings use. It is read again when it is touched. */
void lrd_os_drop_pages(int file, const void *pages, size_t size);

/* A quarter of the machine's or the container's memory, and at most 1 GiB. */
size_t lrd_os_fair_memory(void);
uint64_t lrd_os_total_memory(void);

/* ---- Threads and time ---- */

typedef pthread_t lrd_thread;
typedef pthread_mutex_t lrd_mutex;
typedef pthread_cond_t lrd_signal;
#define LRD_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define LRD_SIGNAL_INIT PTHREAD_COND_INITIALIZER

void lrd_os_enter(lrd_mutex *mutex);
void lrd_os_leave(lrd_mutex *mutex);
void lrd_os_await(lrd_signal *signal, lrd_mutex *mutex);
void lrd_os_wake_all(lrd_signal *signal);

size_t lrd_os_processors(void);
int lrd_os_process(void);

bool lrd_os_start(lrd_thread *thread, void *(*work)(void *), void *context);
void lrd_os_join(lrd_thread thread);

/* Runs `work` on this thread and on up to `threads` - 1 others, as far as they can be started, and waits for all. */
void lrd_os_run(size_t threads, void *(*work)(void *), void *context);

void lrd_os_sleep(unsigned milliseconds);
int64_t lrd_os_now(void);

/* Whether the processor has CRC32C instructions, and LARDER_CPU=portable does not forbid them. */
bool lrd_os_has_crc(void);

#endif
