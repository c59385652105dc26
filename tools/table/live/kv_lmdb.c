/* live:PATH. Reads copy what they find, so that no transaction stays open to hold back a writer's free pages. */
#include <errno.h>
#include <stdlib.h>

#include "table/live/kv.h"
#include "table/live/lmdb_file.h"

enum { STEP_BYTES = 192 << 10 };

typedef struct {
    kv base;
    const char *name;
    lmdb_file *file;      /* NULL while there is none */
    MDB_txn *transaction; /* during work */
    MDB_dbi database;
    bool replacing;
    int code; /* of the write that failed, which may only call for a larger map */
} lmdb_kv;

static larder_status open_file(lmdb_kv *self, bool create, larder_error *error)
{
    lmdb_options options = {.path = strchr(self->name, ':') + 1, .kind = KV_KIND, .create = create};
    if (!*options.path)
        return fail(error, LARDER_BAD_CALL, "a live table needs a path, as in live:customers.live");
    larder_status status = self->file ? LARDER_OK : lmdb_open(&options, &self->file, error);
    return status == LARDER_MISS ? LARDER_OK : status;
}

static larder_status run_read(lmdb_kv *self, lmdb_work work, void *context, larder_error *error)
{
    int code = 0;
    if (self->transaction)
        code = work(context, self->transaction, self->database);
    else if (self->file)
        code = lmdb_read(self->file, work, context);
    return code ? lmdb_fail(self->name, code, error) : LARDER_OK;
}

typedef struct {
    const larder_text *names;
    size_t count;
    larder_text *values;
    arena *memory;
} reading;

static int copy_values(void *context, MDB_txn *transaction, MDB_dbi database)
{
    const reading *job = context;
    for (size_t i = 0; i < job->count; i++) {
        MDB_val name = lmdb_value(job->names[i]);
        MDB_val value;
        int code = mdb_get(transaction, database, &name, &value);
        if (!code)
            job->values[i] = (larder_text){arena_copy(job->memory, lmdb_text(value)), value.mv_size};
        else if (code != MDB_NOTFOUND)
            return code;
    }
    return job->memory->failed ? ENOMEM : 0;
}

static larder_status read_values(kv *base, const larder_text *names, size_t count, larder_text *values, arena *memory,
                                 larder_error *error)
{
    memset(values, 0, count * sizeof *values);
    return run_read((lmdb_kv *)base, copy_values, &(reading){names, count, values, memory}, error);
}

typedef struct {
    kv_scan *scan;
    buffer *entries;
    arena *memory;
} scanning;

static int copy_entries(void *context, MDB_txn *transaction, MDB_dbi database)
{
    scanning *job = context;
    MDB_cursor *cursor;
    int code = mdb_cursor_open(transaction, database, &cursor);
    if (code)
        return code;
    kv_scan *scan = job->scan;
    MDB_val name = scan->position.size ? lmdb_value(buffer_text(&scan->position)) : (MDB_val){1, &scan->first};
    MDB_val value;
    code = mdb_cursor_get(cursor, &name, &value, MDB_SET_RANGE);
    for (size_t size = 0; !code && *(const char *)name.mv_data == scan->first && size < STEP_BYTES;) {
        kv_entry_append(job->entries, (kv_entry){lmdb_text(name), lmdb_text(value)}, job->memory);
        size += name.mv_size + value.mv_size;
        code = mdb_cursor_get(cursor, &name, &value, MDB_NEXT);
    }
    mdb_cursor_close(cursor);
    scan->is_done = code || *(const char *)name.mv_data != scan->first;
    scan->position.size = 0;
    if (!scan->is_done)
        buffer_append(&scan->position, name.mv_data, name.mv_size);
    if (scan->position.failed || job->entries->failed || job->memory->failed)
        return ENOMEM;
    return code == MDB_NOTFOUND ? 0 : code;
}

static larder_status step(kv *base, kv_scan *scan, buffer *entries, arena *memory, larder_error *error)
{
    entries->size = 0;
    return run_read((lmdb_kv *)base, copy_entries, &(scanning){scan, entries, memory}, error);
}

static larder_status write_value(kv *base, larder_text name, larder_text value, larder_error *error)
{
    lmdb_kv *self = (lmdb_kv *)base;
    MDB_val key = lmdb_value(name);
    MDB_val data = lmdb_value(value);
    int code = MDB_KEYEXIST; /* which is how an append refuses a name that is out of order */
    if (!value.data)
        code = mdb_del(self->transaction, self->database, &key, NULL);
    else if (self->replacing)
        code = mdb_put(self->transaction, self->database, &key, &data, MDB_APPEND);
    if (code == MDB_KEYEXIST)
        code = mdb_put(self->transaction, self->database, &key, &data, 0);
    self->code = code == MDB_NOTFOUND ? 0 : code;
    return self->code ? lmdb_fail(self->name, code, error) : LARDER_OK;
}

typedef struct {
    lmdb_kv *table;
    kv_work work;
    void *context;
    larder_error *error;
    larder_status status;
} working;

static int run_work(void *context, MDB_txn *transaction, MDB_dbi database)
{
    working *job = context;
    lmdb_kv *self = job->table;
    job->status = LARDER_OK;
    self->code = self->replacing ? mdb_drop(transaction, database, 0) : 0;
    if (self->code)
        return self->code;
    self->transaction = transaction;
    self->database = database;
    job->status = job->work(job->context, job->error);
    self->transaction = NULL;
    return job->status && !self->code ? ECANCELED : self->code;
}

static larder_status run_transaction(lmdb_kv *self, int (*run)(lmdb_file *, lmdb_work, void *), kv_work work,
                                     void *context, larder_error *error)
{
    working job = {self, work, context, error, LARDER_OK};
    int code = run(self->file, run_work, &job);
    if (code == ECANCELED && job.status)
        return job.status;
    return code ? lmdb_fail(self->name, code, error) : LARDER_OK;
}

static larder_status view_state(kv *base, kv_work work, void *context, larder_error *error)
{
    return run_transaction((lmdb_kv *)base, lmdb_read, work, context, error);
}

static larder_status change(kv *base, kv_work work, void *context, larder_error *error)
{
    return run_transaction((lmdb_kv *)base, lmdb_write, work, context, error);
}

static larder_status replace(kv *base, size_t size, kv_work work, void *context, larder_error *error)
{
    enum { HEADROOM = 4 }; /* for the old table and for half-empty pages, so that the work need not start again */
    lmdb_kv *self = (lmdb_kv *)base;
    larder_status status = open_file(self, true, error);
    int code = status ? 0 : lmdb_widen(self->file, size * HEADROOM + 1);
    if (code)
        return lmdb_fail(self->name, code, error);
    self->replacing = true;
    status = status ? status : run_transaction(self, lmdb_write, work, context, error);
    self->replacing = false;
    return status;
}

static void close_kv(kv *base)
{
    lmdb_close(((lmdb_kv *)base)->file);
    free(base);
}

larder_status kv_open_lmdb(const char *text, kv **opened, larder_error *error)
{
    static const kv_ops ops = {read_values, step, view_state, change, replace, write_value, close_kv};
    lmdb_kv *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (lmdb_kv){.base.ops = &ops, .name = text};
    *opened = &self->base;
    return open_file(self, false, error);
}
