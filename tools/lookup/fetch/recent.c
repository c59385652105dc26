#include "lookup/fetch/recent.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Weights are in answer_weight's units. */
enum {
    BOUND = 128 << 20,
    BATCH_COST = 8 << 10, /* of making a small cache at all */
    LARGEST_BATCHES = 4,  /* the bound gives way to this many of the largest batch's answers */
    TURNOVER = 16         /* a full memory starts afresh after refusing this many times its own weight */
};

typedef struct compiled {
    atomic_size_t holders;
    larder_cache *cache;
    int64_t expires;    /* when the first of its rows does */
    uint64_t additions; /* of a whole table's version */
} compiled;

/* All that was learned since everything was last forgotten. It only grows, so its rows never move. */
typedef struct era {
    atomic_size_t holders;
    atomic_size_t repeated;    /* the weight that went into small caches again, since the last compiling */
    atomic_size_t rows_weight; /* of the answers that have rows */
    atomic_bool has_news;
    atomic_bool compiling;
    atomic_bool worn_out;
    pthread_rwlock_t lock; /* over the rest */
    answer_set answers;
    size_t bound;
    size_t refused;
} era;

struct recent {
    const answer_shape *shape;
    int64_t margin;
    pthread_mutex_t lock; /* over the rest */
    uint64_t stamp;
    recent_view latest;
};

larder_status recent_open(const answer_shape *shape, int64_t margin, recent **opened, larder_error *error)
{
    recent *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (recent){.shape = shape, .margin = margin, .lock = PTHREAD_MUTEX_INITIALIZER};
    *opened = self;
    return LARDER_OK;
}

void recent_leave(recent_view *seen)
{
    if (seen->compiled && --seen->compiled->holders == 0) {
        larder_close(seen->compiled->cache);
        free(seen->compiled);
    }
    if (seen->era && --seen->era->holders == 0) {
        answer_set_release(&seen->era->answers);
        pthread_rwlock_destroy(&seen->era->lock);
        free(seen->era);
    }
    *seen = (recent_view){0};
} // NOLINT(clang-analyzer-unix.Malloc): it does not follow atomic counts

void recent_close(recent *self)
{
    if (!self)
        return;
    recent_leave(&self->latest);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static recent_view hold(recent_view seen)
{
    if (seen.compiled)
        seen.compiled->holders++;
    if (seen.era)
        seen.era->holders++;
    return seen;
}

static era *start_era(void)
{
    era *self = malloc(sizeof *self);
    if (self)
        *self = (era){.holders = 1, .lock = PTHREAD_RWLOCK_INITIALIZER, .bound = BOUND};
    return self;
}

larder_status recent_look(recent *self, table_version version, int64_t now, recent_view *seen, larder_error *error)
{
    recent_view before = *seen;
    recent_view *latest = &self->latest;
    pthread_mutex_lock(&self->lock);
    if (!latest->era || latest->era->worn_out || version.stamp != self->stamp ||
        (latest->compiled && latest->compiled->expires <= now)) {
        recent_leave(latest);
        self->stamp = version.stamp;
        latest->era = start_era();
    }
    *seen = hold(*latest);
    pthread_mutex_unlock(&self->lock);
    seen->is_complete = seen->is_whole && seen->compiled->additions == version.additions;
    recent_leave(&before);
    return seen->era ? LARDER_OK : fail_memory(error);
}

/* Takes over the cache. NULL if memory ran out. */
static compiled *share(larder_cache *cache, int64_t expires, uint64_t additions)
{
    compiled *self = malloc(sizeof *self);
    if (self)
        *self = (compiled){.holders = 1, .cache = cache, .expires = expires, .additions = additions};
    else
        larder_close(cache);
    return self;
}

larder_status recent_adopt(recent *self, larder_cache *whole, table_version version, larder_error *error)
{
    recent_view made = {
        .cache = whole, .is_whole = true, .compiled = share(whole, NEVER, version.additions), .era = start_era()};
    recent_view spare = made;
    bool is_made = made.compiled && made.era;
    pthread_mutex_lock(&self->lock);
    if (is_made && version.stamp == self->stamp) {
        spare = self->latest;
        self->latest = made;
    }
    pthread_mutex_unlock(&self->lock);
    recent_leave(&spare);
    return is_made ? LARDER_OK : fail_memory(error);
}

void recent_fill(const recent_view *seen, int64_t now, answer *wanted, size_t count)
{
    era *memory = seen->era;
    size_t repeated = 0;
    pthread_rwlock_rdlock(&memory->lock);
    for (size_t i = 0; i < count; i++)
        key_set_prefetch(&memory->answers.keys, wanted[i].key);
    for (size_t i = 0; i < count; i++)
        if (answer_set_fill(&memory->answers, now, &wanted[i]) && wanted[i].rows.size)
            repeated += answer_weight(&wanted[i]);
    pthread_rwlock_unlock(&memory->lock);
    if (repeated)
        memory->repeated += repeated + BATCH_COST;
}

larder_status recent_add(const recent_view *seen, int64_t now, answer *const *found, size_t count, larder_error *error)
{
    era *memory = seen->era;
    size_t weight = 0;
    size_t rows_weight = 0;
    for (size_t i = 0; i < count; i++) {
        size_t each = found[i]->expires > now ? answer_weight(found[i]) : 0;
        weight += each;
        rows_weight += found[i]->rows.size ? each : 0;
    }
    if (!weight || seen->is_whole)
        return LARDER_OK;
    bool fits = true;
    pthread_rwlock_wrlock(&memory->lock);
    if (memory->bound / LARGEST_BATCHES < weight)
        memory->bound = weight * LARGEST_BATCHES;
    if (memory->answers.weight + weight > memory->bound) {
        memory->refused += weight;
        memory->worn_out = memory->refused / TURNOVER > memory->answers.weight;
    } else {
        for (size_t i = 0; fits && i < count; i++)
            fits = found[i]->expires <= now || answer_set_put(&memory->answers, found[i]);
        memory->rows_weight += rows_weight;
        if (rows_weight)
            memory->has_news = true;
    }
    pthread_rwlock_unlock(&memory->lock);
    return fits ? LARDER_OK : fail_memory(error);
}

/* Sets `list` to the answers that are worth compiling, and returns when the first of them expires. */
static int64_t list_lasting(era *memory, int64_t until, buffer *list)
{
    int64_t expires = NEVER;
    pthread_rwlock_rdlock(&memory->lock);
    for (size_t i = 0; i < memory->answers.keys.count; i++) {
        answer each = answer_set_at(&memory->answers, i);
        if (!each.rows.size || each.expires <= until)
            continue;
        expires = each.expires < expires ? each.expires : expires;
        buffer_append(list, &each, sizeof each);
    }
    memory->has_news = false;
    pthread_rwlock_unlock(&memory->lock);
    return expires;
}

static larder_status publish(recent *self, era *memory, const buffer *list, int64_t expires, larder_error *error)
{
    answer_compiler compiler = answer_compiler_start(self->shape, error);
    for (size_t i = 0; i < list->size / sizeof(answer); i++)
        answer_compiler_add(&compiler, (const answer *)(const void *)list->data + i);
    larder_cache *cache = NULL;
    larder_status status = answer_compiler_finish(&compiler, &cache);
    if (status)
        return status;
    compiled *made = share(cache, expires, 0);
    if (!made)
        return fail_memory(error);
    recent_view spare = {.compiled = made};
    pthread_mutex_lock(&self->lock);
    if (self->latest.era == memory) {
        spare.compiled = self->latest.compiled;
        self->latest = (recent_view){.cache = cache, .compiled = made, .era = memory};
    }
    pthread_mutex_unlock(&self->lock);
    recent_leave(&spare);
    return LARDER_OK;
}

larder_status recent_compile(recent *self, const recent_view *seen, int64_t now, bool at_once, larder_error *error)
{
    era *memory = seen->era;
    bool is_due = memory->has_news && (at_once || memory->repeated >= memory->rows_weight);
    if (!is_due || atomic_exchange(&memory->compiling, true))
        return LARDER_OK;
    buffer list = {0};
    int64_t expires = list_lasting(memory, now + self->margin, &list);
    larder_status status = list.failed ? fail_memory(error) : LARDER_OK;
    if (!status && list.size)
        status = publish(self, memory, &list, expires, error);
    buffer_release(&list);
    memory->repeated = 0;
    memory->compiling = false;
    return status;
}
