/* The engine's calls to the operating system, apart from threads. A port replaces os.c alone. */
#ifndef TABLE_BASE_OS_H
#define TABLE_BASE_OS_H

#include "table/base/buffer.h"
#include "table/base/cancel.h"

/* The processors that this process may use, under its affinity mask and its container's quota. At least 1. */
size_t os_processor_count(void);

/* A hint that this memory is about to be written. One call costs less than a fault for each page. */
void os_prefault(void *memory, size_t size);

enum { HUGE_PAGE_SIZE = 2 << 20 };

/* Fresh memory, on huge pages where the system gives them. NULL if there is none. */
void *os_map_huge(size_t pages);
void os_unmap_huge(void *memory, size_t pages);

/* Lets the kernel take the pages, which then read as zeros, until they are next written. False if it cannot. */
bool os_disuse_huge(void *memory, size_t pages);

int64_t os_now(void); /* seconds since 1970, UTC */
int64_t os_now_milliseconds(void);
int64_t os_milliseconds(void);   /* from any start; never goes back */
void os_pause(long nanoseconds); /* under a second */

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer that gets its address */
} os_symbol;

/* Loads a shared library for good. Gives NULL, or the cause of a failure, which the caller must copy at once. */
const char *os_load_symbols(const char *library, const os_symbol *symbols, size_t count);

/*
 * Whether writing to both paths would write one file, which need not exist yet. "-" is standard output.
 * The null device is never the same, since any number of outputs may go there.
 */
bool os_same_file(const char *a, const char *b);

/* Follows symlinks. "-" is not one. */
bool os_is_regular_file(const char *path);

/* Whether an output cannot be replaced whole: "-", a name for a descriptor such as /dev/stdout, a pipe or a device. */
bool os_is_stream(const char *path);

/* Copies the first bytes of a regular file, and returns how many. 0 for anything else, which is left unread. */
size_t os_peek(const char *path, void *bytes, size_t capacity);

/* Makes a private folder under $TMPDIR. Its path is appended to `path`, with a terminator that is not counted. */
larder_status os_make_temporary_folder(buffer *path, larder_error *error);
const char *os_temporary_parent(void);

/* Removes a folder and the files directly in it, as far as it can. */
void os_remove_folder(const char *path);

/* A number that no other process, on any machine, is likely to get. */
larder_status os_random(uint64_t *number, larder_error *error);

/* What matters about a file that processes map and lock together. */
typedef struct {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t process; /* that asked: its locks do not pass to a child */
    unsigned mode;
    bool regular;
    bool folder;
    bool writable;
    bool remote; /* on a network file system */
} os_shared_file;

/* These three follow symlinks, and leave the cause of a failure in errno. */
bool os_describe_shared_file(const char *path, os_shared_file *file);
bool os_create_if_missing(const char *path, unsigned mode);
char *os_real_path(const char *path); /* the caller frees it */

/* All zeros is closed. */
typedef struct {
    const char *name; /* for messages */
    int descriptor;
    bool owned;
    bool regular;
    uint64_t start; /* of a regular file: where reading began, which for standard input may be anywhere */
    uint64_t size;  /* from there */
} os_file;

/* "-" is standard input. `path` must outlive the file. */
larder_status os_open_to_read(const char *path, os_file *file, larder_error *error);

/* Waits for at least one byte, or until cancelled; `*size` is 0 only at the end. */
larder_status os_read(os_file *file, void *into, size_t capacity, size_t *size, cancel_check cancel,
                      larder_error *error);

/* Whether os_read would return at once, now or within the time given. */
bool os_readable(const os_file *file, int milliseconds);

/* For a regular file, from any thread. `*size` is less than `capacity` only at the end. */
larder_status os_read_at(const os_file *file, uint64_t offset, void *into, size_t capacity, size_t *size,
                         larder_error *error);

/* A file under $TMPDIR for os_write and os_read_at. It has no name, so it vanishes however the process ends. */
larder_status os_open_temporary(os_file *file, larder_error *error);

/* Puts a temporary copy in the place of a pipe, ready to be read. It stops once the copy's size is past `limit`. */
larder_status os_keep_in_file(os_file *file, uint64_t limit, cancel_check cancel, larder_error *error);

/* For a path that os_is_stream. "-" is standard output. `path` must outlive the file. */
larder_status os_open_stream(const char *path, os_file *file, larder_error *error);

/* Writes all of it. Gives LARDER_CANCELLED if a pipe's reader has gone, as `head` does, and SIGPIPE is ignored. */
larder_status os_write(os_file *file, const void *bytes, size_t size, larder_error *error);

/* For a regular file: the next os_read or os_write starts at `offset`. */
larder_status os_seek(os_file *file, uint64_t offset, larder_error *error);

void os_close(os_file *file);

/* These three are for the command, which owns the process's standard streams. */

typedef enum { OS_OUTPUT = 1, OS_ERRORS = 2 } os_stream;

/* If the caller closed a standard stream, the first file that we open would take its place, and its text. */
larder_status os_hold_standard_streams(larder_error *error);

/* In cells; 0 if the stream is not a terminal. */
size_t os_terminal_width(os_stream stream);

/* With no buffer and no lock, so a signal handler may call it. A failure is ignored. */
void os_write_now(os_stream stream, const char *text);

#endif
