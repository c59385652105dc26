/*
 * Answers go into the youngest of a ring of databases. When that is full, the oldest is emptied to take its place.
 * So a hit writes nothing, eviction needs no index, and a write copies pages of one small tree only.
 */
#include "lookup/fetch/store.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "lookup/fetch/miss_list.h"
#include "table/base/os.h"
#include "table/live/lmdb_file.h"

#define STORE_KIND "larder store"
#define STORE_FORMAT STORE_KIND " 1"
#define YOUNGEST_KEY "youngest"
#define DEFAULT_SIZE ((uint64_t)1 << 30)

enum {
    RING = 4,
    SHARES = 9, /* one for each database, as many for pages that are copied or not yet free, and one in reserve */
    SMALLEST_SIZE = 64 << 10,
    LONGEST_QUEUE = 16 << 20,
    REST = 10 /* after a write, answers queue up for this many times as long as it took, since each write syncs */
};

/* Misses cannot be compiled as rows are. A run that meets many lists them all, in one pass through the store. */
enum { ENTRIES_LISTED_FOR_ONE_READ = 32, FEWEST_READS_BEFORE_LISTING = 4096 };

enum { ENTRY_KEY, ENTRY_FETCHED, ENTRY_ROWS, ENTRY_WIDTH };

struct answer_store {
    lmdb_file *file;
    const char *name;
    bool is_shared;
    size_t size;
    lifetimes lives;
    buffer digest; /* of the identity: the start of each entry's name */
    MDB_dbi ring[RING];
    atomic_uint_fast64_t evictions;
    atomic_size_t misses_read;
    atomic_bool is_listing; /* or has listed */
    atomic_bool has_list;   /* `listed` then never changes */
    miss_list listed;
    pthread_mutex_t lock; /* over the next two */
    buffer queue;         /* a record of a name and an entry, for each answer that is not yet written */
    int64_t next_write;
};

/* Some answers to read, or to queue. */
typedef struct {
    answer_store *store;
    answer *const *answers;
    size_t count;
    int64_t time;
    arena *memory;
    buffer name;
    buffer key; /* the digest and the whole key, so that the entry's checksum covers what it answers */
    buffer entry;
    size_t misses; /* that were read */
    size_t stored; /* the entries that the store has */
} store_job;

typedef struct {
    larder_text name;
    larder_text entry;
} queued_entry;

typedef struct {
    answer_store *store;
    const queued_entry *entries;
    size_t count;
    size_t start; /* of this transaction */
    size_t end;
    uint64_t evicted;
} write_job;

static int set_up(void *context, MDB_txn *transaction, MDB_dbi main_database)
{
    answer_store *self = context;
    MDB_val key = lmdb_value(text_of(FORMAT_ENTRY));
    MDB_val format = lmdb_value(text_of(STORE_FORMAT));
    int code = mdb_put(transaction, main_database, &key, &format, MDB_NOOVERWRITE);
    if (code == MDB_KEYEXIST)
        code = text_equal(lmdb_text(format), text_of(STORE_FORMAT)) ? 0 : MDB_VERSION_MISMATCH;
    for (size_t i = 0; !code && i < RING; i++)
        code = mdb_dbi_open(transaction, (char[]){'r', (char)('0' + i), '\0'}, MDB_CREATE, &self->ring[i]);
    return code;
}

larder_status store_open(const char *path, uint64_t size, larder_text identity, lifetimes lives, answer_store **opened,
                         larder_error *error)
{
    if (size && size < SMALLEST_SIZE)
        return fail(error, LARDER_BAD_CALL, "--store-size must be at least %dK", SMALLEST_SIZE >> 10);
    answer_store *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->name = path ? path : "the temporary store";
    self->size = (size_t)(size ? size : DEFAULT_SIZE);
    self->is_shared = path != NULL;
    self->lives = lives;
    digest_append(&self->digest, identity);
    if (self->digest.failed)
        return fail_memory(error);
    lmdb_options options = {path, STORE_KIND, .create = true, .disposable = true,
                            .map_size = self->size - self->size / SHARES};
    larder_status status = lmdb_open(&options, &self->file, error);
    int code = status == LARDER_OK ? lmdb_write(self->file, set_up, self) : 0;
    if (code == MDB_VERSION_MISMATCH)
        return fail(error, LARDER_UNSUPPORTED, "%s was made by another version of larder: delete it", self->name);
    return code ? lmdb_fail(self->name, code, error) : status;
}

uint64_t store_evictions(const answer_store *self)
{
    return self->evictions;
}

static size_t youngest(MDB_txn *transaction, MDB_dbi main_database)
{
    MDB_val key = lmdb_value(text_of(YOUNGEST_KEY));
    MDB_val value;
    return mdb_get(transaction, main_database, &key, &value) ? 0 : number_get(lmdb_text(value)) % RING;
}

static int name_entry(store_job *job, larder_text key)
{
    job->name.size = job->key.size = 0;
    buffer_append(&job->name, job->store->digest.data, DIGEST_SIZE);
    key_name_append(&job->name, key);
    buffer_append(&job->key, job->store->digest.data, DIGEST_SIZE);
    buffer_append(&job->key, key.data, key.size);
    return job->name.failed || job->key.failed ? ENOMEM : 0;
}

/* Its key is NULL if the entry is damaged, or is of another identity. */
static answer answer_in(const store_job *job, larder_text entry)
{
    larder_text values[ENTRY_WIDTH];
    if (record_take(&entry, values, ENTRY_WIDTH, NULL) != LARDER_OK || values[ENTRY_KEY].size < DIGEST_SIZE ||
        memcmp(values[ENTRY_KEY].data, job->store->digest.data, DIGEST_SIZE) != 0)
        return (answer){0};
    /* An answer from the future means that the clock was put back, and its age is unknown. */
    uint64_t fetched = number_get(values[ENTRY_FETCHED]);
    return (answer){.key = {values[ENTRY_KEY].data + DIGEST_SIZE, values[ENTRY_KEY].size - DIGEST_SIZE},
                    .rows = values[ENTRY_ROWS],
                    .expires = fetched > (uint64_t)job->time
                                   ? 0
                                   : expiry_of(job->store->lives, (int64_t)fetched, values[ENTRY_ROWS])};
}

static void accept_entry(store_job *job, larder_text entry, answer *wanted)
{
    answer found = answer_in(job, entry);
    if (found.expires <= job->time || !text_equal(found.key, wanted->key))
        return;
    wanted->expires = found.expires;
    wanted->rows = (larder_text){arena_copy(job->memory, found.rows), found.rows.size};
    job->misses += !found.rows.size;
}

static int read_entries(void *context, MDB_txn *transaction, MDB_dbi main_database)
{
    store_job *job = context;
    size_t first = youngest(transaction, main_database);
    for (size_t i = 0; i < RING; i++) {
        MDB_stat counts;
        job->stored += mdb_stat(transaction, job->store->ring[i], &counts) ? 0 : counts.ms_entries;
    }
    for (size_t i = 0; i < job->count; i++) {
        if (job->answers[i]->rows.data)
            continue;
        if (name_entry(job, job->answers[i]->key))
            return ENOMEM;
        MDB_val name = lmdb_value(buffer_text(&job->name));
        MDB_val entry;
        int code = MDB_NOTFOUND;
        for (size_t age = 0; code == MDB_NOTFOUND && age < RING; age++)
            code = mdb_get(transaction, job->store->ring[(first + RING - age) % RING], &name, &entry);
        if (!code)
            accept_entry(job, lmdb_text(entry), job->answers[i]);
        else if (code != MDB_NOTFOUND)
            return code;
    }
    return job->memory->failed ? ENOMEM : 0;
}

static int list_database(store_job *job, MDB_cursor *cursor)
{
    answer_store *self = job->store;
    answer found[64];
    size_t count = 0;
    MDB_val name = lmdb_value(buffer_text(&self->digest));
    MDB_val entry;
    int code = mdb_cursor_get(cursor, &name, &entry, MDB_SET_RANGE);
    while (!code && name.mv_size > DIGEST_SIZE && memcmp(name.mv_data, self->digest.data, DIGEST_SIZE) == 0 &&
           !miss_list_is_full(&self->listed)) {
        found[count] = answer_in(job, lmdb_text(entry));
        count += found[count].key.data != NULL;
        if (count == COUNT_OF(found) && !miss_list_add(&self->listed, found, count))
            return ENOMEM;
        count %= COUNT_OF(found);
        code = mdb_cursor_get(cursor, &name, &entry, MDB_NEXT);
    }
    if (code && code != MDB_NOTFOUND)
        return code;
    return miss_list_add(&self->listed, found, count) ? 0 : ENOMEM;
}

/* Youngest first, so that a key's latest answer is the one that is listed. */
static int list_entries(void *context, MDB_txn *transaction, MDB_dbi main_database)
{
    store_job *job = context;
    size_t first = youngest(transaction, main_database);
    int code = 0;
    for (size_t age = 0; !code && age < RING; age++) {
        MDB_cursor *cursor;
        if ((code = mdb_cursor_open(transaction, job->store->ring[(first + RING - age) % RING], &cursor)))
            break;
        code = list_database(job, cursor);
        mdb_cursor_close(cursor);
    }
    job->store->has_list = !code;
    return code;
}

static larder_status finish_job(store_job *job, int code, larder_error *error)
{
    buffer_release(&job->name);
    buffer_release(&job->key);
    buffer_release(&job->entry);
    return code ? lmdb_fail(job->store->name, code, error) : LARDER_OK;
}

larder_status store_fill(answer_store *self, int64_t now, answer *const *wanted, size_t count, arena *memory,
                         larder_error *error)
{
    store_job job = {self, wanted, count, now, .memory = memory};
    if (self->has_list)
        miss_list_fill(&self->listed, now, wanted, count);
    int code = lmdb_read(self->file, read_entries, &job);
    self->misses_read += job.misses;
    bool is_due = self->misses_read > job.stored / ENTRIES_LISTED_FOR_ONE_READ + FEWEST_READS_BEFORE_LISTING;
    if (!code && is_due && !atomic_exchange(&self->is_listing, true))
        code = lmdb_read(self->file, list_entries, &job);
    return finish_job(&job, code, error);
}

static int evict(write_job *job, MDB_txn *transaction, MDB_dbi database)
{
    MDB_stat counts;
    int code = mdb_stat(transaction, database, &counts);
    if (code)
        return code;
    job->evicted += counts.ms_entries;
    return mdb_drop(transaction, database, 0);
}

static int turn_ring(write_job *job, MDB_txn *transaction, MDB_dbi main_database, size_t next)
{
    char bytes[NUMBER_SIZE];
    MDB_val key = lmdb_value(text_of(YOUNGEST_KEY));
    MDB_val value = lmdb_value(number_put(bytes, next));
    int code = evict(job, transaction, job->store->ring[next]);
    return code ? code : mdb_put(transaction, main_database, &key, &value, 0);
}

static int evict_all(void *context, MDB_txn *transaction, MDB_dbi main_database)
{
    (void)main_database;
    write_job *job = context;
    int code = 0;
    job->evicted = 0;
    for (size_t i = 0; !code && i < RING; i++)
        code = evict(job, transaction, job->store->ring[i]);
    return code;
}

/* Stops after a turn of the ring, since the pages that it frees are of no use until a later transaction. */
static int write_entries(void *context, MDB_txn *transaction, MDB_dbi main_database)
{
    write_job *job = context;
    size_t young = youngest(transaction, main_database);
    job->evicted = 0;
    for (job->end = job->start; job->end < job->count; job->end++) {
        MDB_val name = lmdb_value(job->entries[job->end].name);
        MDB_val entry = lmdb_value(job->entries[job->end].entry);
        MDB_stat counts;
        int code = mdb_stat(transaction, job->store->ring[young], &counts);
        if (code)
            return code;
        if (counts.ms_entries && lmdb_bytes(&counts) + entry.mv_size >= job->store->size / SHARES)
            return turn_ring(job, transaction, main_database, (young + 1) % RING);
        if ((code = mdb_put(transaction, job->store->ring[young], &name, &entry, 0)))
            return code;
    }
    return 0;
}

/* LMDB reports a short write as EIO. */
static bool means_full(int code)
{
    return code == MDB_MAP_FULL || code == ENOSPC || code == EDQUOT || code == EFBIG || code == EIO;
}

/* Of two for one key, the later is written last. */
static int compare_entries(const void *a, const void *b)
{
    larder_text left = ((const queued_entry *)a)->name;
    larder_text right = ((const queued_entry *)b)->name;
    int order = text_compare(left, right);
    return order ? order : (left.data > right.data) - (left.data < right.data);
}

/* In order, entries fill pages while those are still in the processor's cache. */
static int sort_queue(const buffer *queue, buffer *list)
{
    larder_text pair[2];
    for (larder_text rest = buffer_text(queue); rest.size && !record_take(&rest, pair, 2, NULL);)
        buffer_append(list, &(queued_entry){pair[0], pair[1]}, sizeof(queued_entry));
    if (list->size)
        qsort(list->data, list->size / sizeof(queued_entry), sizeof(queued_entry), compare_entries);
    return list->failed ? ENOMEM : 0;
}

static int write_queue(answer_store *self, const buffer *queue)
{
    buffer list = {0};
    int code = sort_queue(queue, &list);
    write_job job = {self, (const void *)list.data, .count = list.size / sizeof(queued_entry)};
    for (; !code && job.start < job.count; job.start = job.end) {
        code = lmdb_write(self->file, write_entries, &job);
        if (code == MDB_MAP_FULL) {
            /* Slow readers or scattered pages have used up the map, and even deleting takes room: hence the reserve. */
            job.end = job.count;
            code = lmdb_widen(self->file, self->size);
            code = code ? code : lmdb_write(self->file, evict_all, &job);
        }
        self->evictions += code ? 0 : job.evicted;
    }
    buffer_release(&list);
    return means_full(code) ? 0 : code;
}

static int queue_entries(store_job *job, buffer *queue)
{
    char fetched[NUMBER_SIZE];
    for (size_t i = 0; i < job->count; i++) {
        const answer *found = job->answers[i];
        if (found->expires <= job->time || found->rows.size > job->store->size / SHARES)
            continue;
        if (name_entry(job, found->key))
            return ENOMEM;
        larder_text values[] = {buffer_text(&job->key), number_put(fetched, (uint64_t)job->time), found->rows};
        job->entry.size = 0;
        record_append(&job->entry, values, ENTRY_WIDTH);
        if (job->entry.failed)
            return ENOMEM;
        record_append(queue, (larder_text[]){buffer_text(&job->name), buffer_text(&job->entry)}, 2);
    }
    return queue->failed ? ENOMEM : 0;
}

larder_status store_add(answer_store *self, int64_t fetched, answer *const *found, size_t count, larder_error *error)
{
    store_job job = {self, found, count, .time = fetched};
    buffer due = {0};
    int64_t start = os_milliseconds();
    pthread_mutex_lock(&self->lock);
    int code = queue_entries(&job, &self->queue);
    bool others_wait = self->is_shared && start >= self->next_write;
    if (others_wait || self->queue.size > LONGEST_QUEUE || self->queue.size > self->size / SHARES) {
        due = self->queue;
        self->queue = (buffer){0};
    }
    self->next_write = due.size ? NEVER : self->next_write;
    pthread_mutex_unlock(&self->lock);
    if (!code && due.size) {
        code = write_queue(self, &due);
        int64_t end = os_milliseconds();
        pthread_mutex_lock(&self->lock);
        self->next_write = end + (end - start + 1) * REST;
        pthread_mutex_unlock(&self->lock);
    }
    buffer_release(&due);
    return finish_job(&job, code, error);
}

void store_close(answer_store *self)
{
    if (!self)
        return;
    if (self->is_shared)
        (void)write_queue(self, &self->queue); /* the run is over, and a failure only leaves these to be asked again */
    lmdb_close(self->file);
    buffer_release(&self->digest);
    miss_list_release(&self->listed);
    buffer_release(&self->queue);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
