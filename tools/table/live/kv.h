/* The little that a live table needs of LMDB or Redis: values under names, and changes that are all or nothing. */
#ifndef TABLE_LIVE_KV_H
#define TABLE_LIVE_KV_H

#include "table/base/buffer.h"
#include "table/base/cancel.h"

/* A table's FORMAT_ENTRY says this, and then its version. */
#define KV_KIND "larder live table"

enum { KV_MAX_READ = 1 << 15 };

/* One connection, for one thread at a time. */
typedef struct kv kv;

typedef struct {
    larder_text name;
    larder_text value;
} kv_entry;

/* It may be run several times, each from the start. Only the last run's writes take effect. */
typedef larder_status (*kv_work)(void *context, larder_error *error);

/* A walk through the entries whose names begin with one byte. All zeros but `first` to begin. */
typedef struct {
    char first;
    buffer position;
    bool is_done;
} kv_scan;

typedef struct {
    /* Copies up to KV_MAX_READ values, all from one moment, to `memory`. One that is not there is NULL. */
    larder_status (*read)(kv *self, const larder_text *names, size_t count, larder_text *values, arena *memory,
                          larder_error *error);
    /* Sets `entries` to a scan's next few, perhaps none. They come in any order, and Redis may repeat some. */
    larder_status (*step)(kv *self, kv_scan *scan, buffer *entries, arena *memory, larder_error *error);
    /* Runs `work`, which writes nothing, so that the steps of a scan in it are all from one moment. */
    larder_status (*view)(kv *self, kv_work work, void *context, larder_error *error);
    /* Makes the writes of `work` as if nothing else ran between its first read and its end. */
    larder_status (*change)(kv *self, kv_work work, void *context, larder_error *error);
    /* Puts about `size` bytes of writes in the place of everything. Their names differ, and are best in order. */
    larder_status (*replace)(kv *self, size_t size, kv_work work, void *context, larder_error *error);
    /* Only within work, whose later reads may or may not see it. A NULL value deletes. */
    larder_status (*write)(kv *self, larder_text name, larder_text value, larder_error *error);
    void (*close)(kv *self);
} kv_ops;

/* The first member of each kind's own struct. */
struct kv {
    const kv_ops *ops;
};

/*
 * `text` is the whole location, and outlives the kv. A table that does not exist yet has no entries. Once `*opened` is
 * set, the caller closes it, after a failure too.
 */
larder_status kv_open_lmdb(const char *text, kv **opened, larder_error *error);
larder_status kv_open_redis(const char *text, cancel_check cancel, kv **opened, larder_error *error);

/* Adds a copy of an entry to the result of a step. */
static inline void kv_entry_append(buffer *entries, kv_entry entry, arena *memory)
{
    entry.name.data = arena_copy(memory, entry.name);
    entry.value.data = arena_copy(memory, entry.value);
    buffer_append(entries, &entry, sizeof entry);
}

#endif
