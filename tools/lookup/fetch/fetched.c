/*
 * The reference for every back end that is fetched. A key's answer comes from the first of these that has it: the rows
 * that this run inserted, the recent answers, the store, the back end.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "lookup/fetch/recent.h"
#include "lookup/fetch/shapes.h"
#include "lookup/fetch/store.h"
#include "table/base/os.h"

enum {
    DEFAULT_TTL = 3600,
    DEFAULT_MISS_TTL = 60,
    MARGIN_SHARE = 8 /* compiled answers expire together, so those in this last share of their lives are left out */
};

typedef struct {
    key_batch asked;
    larder_cache *small; /* the last batch's */
    recent_view seen;
    bool has_looked; /* `seen` is from this batch's call of known */
} fetch_worker;

typedef struct {
    reference base;
    fetcher *from;
    const reference_plan *plan;
    fetch_shapes shapes;
    lifetimes lives;
    larder_cache *whole;
    recent *recent;      /* may be NULL */
    answer_store *store; /* may be NULL */
    bool keeps_inserts;  /* nothing else would find them */
    answer_set inserts;
    pthread_mutex_t lock; /* over `inserts` and `has_notations` */
    bool has_notations;
    pthread_mutex_t loading; /* while one worker reads a whole table for all */
    reference compiled;      /* under `loading`: a small table, once a miss had to be explained */
    fetch_worker *workers;
    size_t worker_count;
    atomic_uint_fast64_t hits;
    atomic_uint_fast64_t calls;
} fetched;

static larder_status look(fetched *self, size_t thread, larder_error *error)
{
    table_version version = {0};
    const fetcher_ops *ops = self->from->ops;
    larder_status status = ops->version ? ops->version(self->from, thread, &version, error) : LARDER_OK;
    return status ? status
                  : recent_look(self->recent, version, os_now_milliseconds(), &self->workers[thread].seen, error);
}

static larder_status known(reference *base, size_t thread, size_t count, larder_cache **cache, larder_error *error)
{
    fetched *self = (fetched *)base;
    fetch_worker *own = &self->workers[thread];
    larder_status status = self->recent ? look(self, thread, error) : LARDER_OK;
    own->has_looked = !status;
    self->hits += own->seen.cache ? count : 0; /* fetch takes the misses off again */
    *cache = own->seen.cache ? own->seen.cache : self->whole;
    return status;
}

static larder_status start_batch(fetched *self, key_batch *asked, const larder_text *parts, size_t count,
                                 larder_error *error)
{
    pthread_mutex_lock(&self->lock);
    if (!self->has_notations)
        shapes_set_notations(&self->shapes, self->base.notations);
    self->has_notations = true;
    pthread_mutex_unlock(&self->lock);
    larder_status status = key_batch_start(asked, &self->shapes.form, parts, count, error);
    if (status || !self->keeps_inserts)
        return status;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < asked->count; i++)
        answer_set_fill(&self->inserts, 0, &asked->answers[i]); /* its rows never move */
    pthread_mutex_unlock(&self->lock);
    return LARDER_OK;
}

static larder_status ask_back_end(fetched *self, size_t thread, int64_t now, larder_error *error)
{
    key_batch *asked = &self->workers[thread].asked;
    self->calls++;
    larder_status status = key_batch_ask(asked, self->from, thread, NULL, error);
    if (status)
        return status;
    for (size_t i = 0; i < asked->open_count; i++)
        asked->open[i]->expires = expiry_of(self->lives, now, asked->open[i]->rows);
    return self->store ? store_add(self->store, now, asked->open, asked->open_count, error) : LARDER_OK;
}

/* Answers the keys that memory could not, and leaves just those as the open ones. */
static larder_status answer_the_rest(fetched *self, size_t thread, int64_t now, larder_error *error)
{
    key_batch *asked = &self->workers[thread].asked;
    size_t count = key_batch_list_open(asked);
    if (!count || self->whole)
        return LARDER_OK;
    answer **rest = arena_alloc(&asked->memory, count * sizeof(answer *));
    if (!rest)
        return fail_memory(error);
    memcpy(rest, asked->open, count * sizeof(answer *));
    larder_status status = self->store ? store_fill(self->store, now, rest, count, &asked->memory, error) : LARDER_OK;
    self->hits += count - key_batch_list_open(asked);
    if (!status && asked->open_count)
        status = ask_back_end(self, thread, now, error);
    asked->open = rest;
    asked->open_count = count;
    if (!status && self->shapes.narrows)
        status = key_batch_narrow(asked, &self->shapes.narrowed, self->plan, error);
    return status;
}

static bool has_rows(const key_batch *asked)
{
    for (size_t i = 0; i < asked->count; i++)
        if (asked->answers[i].rows.size)
            return true;
    return false;
}

static larder_status answer_batch(fetched *self, size_t thread, larder_cache **cache, larder_error *error)
{
    fetch_worker *own = &self->workers[thread];
    key_batch *asked = &own->asked;
    int64_t now = os_now_milliseconds();
    if (self->recent)
        recent_fill(&own->seen, now, asked->answers, asked->count);
    self->hits += asked->count - key_batch_list_open(asked);
    larder_status status = answer_the_rest(self, thread, now, error);
    /* The compiled answers have no rows for a miss either. */
    bool needs_cache = !own->seen.cache || has_rows(asked);
    if (!status && needs_cache)
        status = key_batch_compile(asked, &self->shapes.searched, &own->small, error);
    *cache = needs_cache ? own->small : own->seen.cache;
    if (status || !self->recent)
        return status;
    /* Only now, so that a duplicate is reported by the batch that asked for it. */
    status = recent_add(&own->seen, now, asked->open, asked->open_count, error);
    return status ? status : recent_compile(self->recent, &own->seen, now, !self->shapes.form.arity, error);
}

/* A table with no key is one answer. One worker gets it for all, and once it is compiled it is all there is. */
static larder_status answer_keyless(fetched *self, size_t thread, const larder_text *parts, size_t count,
                                    larder_cache **cache, larder_error *error)
{
    fetch_worker *own = &self->workers[thread];
    larder_status status = start_batch(self, &own->asked, parts, count, error);
    if (status)
        return status;
    pthread_mutex_lock(&self->loading);
    status = own->has_looked && own->seen.cache ? LARDER_OK : look(self, thread, error);
    *cache = own->seen.cache;
    self->hits += *cache != NULL;
    if (!status && !*cache)
        status = answer_batch(self, thread, cache, error);
    pthread_mutex_unlock(&self->loading);
    return status;
}

static larder_status consider_reading_whole(fetched *self, size_t thread, larder_error *error)
{
    const fetcher_ops *ops = self->from->ops;
    larder_cache *cache = NULL;
    table_version version;
    larder_status status = ops->whole ? ops->whole(self->from, thread, &cache, &version, error) : LARDER_OK;
    return status || !cache ? status : recent_adopt(self->recent, cache, version, error);
}

static larder_status answer_keys(fetched *self, size_t thread, const larder_text *parts, size_t count,
                                 larder_cache **cache, larder_error *error)
{
    fetch_worker *own = &self->workers[thread];
    larder_status status = self->recent && !own->has_looked ? look(self, thread, error) : LARDER_OK;
    if (!status && own->seen.is_complete && !self->keeps_inserts) {
        self->hits += count;
        *cache = own->seen.cache;
        return LARDER_OK;
    }
    if (!status)
        status = start_batch(self, &own->asked, parts, count, error);
    if (!status)
        status = answer_batch(self, thread, cache, error);
    return status ? status : consider_reading_whole(self, thread, error);
}

static larder_status fetch(reference *base, size_t thread, const larder_text *parts, size_t count, larder_cache **cache,
                           larder_error *error)
{
    fetched *self = (fetched *)base;
    fetch_worker *own = &self->workers[thread];
    larder_close(own->small);
    own->small = NULL;
    self->hits -= own->has_looked && own->seen.cache ? count : 0;
    bool is_keyless = self->recent && !self->shapes.form.arity;
    larder_status status = (is_keyless ? answer_keyless : answer_keys)(self, thread, parts, count, cache, error);
    own->has_looked = false;
    return status;
}

static larder_status keep_inserts(fetched *self, const key_batch *asked, larder_error *error)
{
    bool fits = true;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; fits && i < asked->open_count; i++) {
        asked->open[i]->expires = NEVER;
        fits = answer_set_put(&self->inserts, asked->open[i]);
    }
    pthread_mutex_unlock(&self->lock);
    return fits ? LARDER_OK : fail_memory(error);
}

static larder_status insert(reference *base, size_t thread, const larder_text *parts, size_t count, bool *inserted,
                            larder_error *error)
{
    fetched *self = (fetched *)base;
    key_batch *asked = &self->workers[thread].asked;
    memset(inserted, 0, count * sizeof *inserted);
    larder_status status = start_batch(self, asked, parts, count, error);
    if (status || !key_batch_list_open(asked))
        return status;
    bool *added = arena_array(&asked->memory, asked->open_count, sizeof *added);
    status = added ? key_batch_ask(asked, self->from, thread, added, error) : fail_memory(error);
    if (status)
        return status;
    for (size_t i = 0; i < asked->open_count; i++)
        inserted[key_batch_search_of(asked, asked->open[i])] = added[i];
    return self->keeps_inserts ? keep_inserts(self, asked, error) : LARDER_OK;
}

static const reference *compile_small_table(const reference *base)
{
    fetched *self = (fetched *)base;
    pthread_mutex_lock(&self->loading);
    if (self->from->is_small && !self->compiled.name) {
        run_control quietly = {.threads = 1, .cancel = self->shapes.searched.cancel};
        (void)reference_compile(&(reference_request){self->plan, &quietly, .inserts = false}, &self->compiled,
                                &(larder_error){0});
        memcpy(self->compiled.notations, base->notations, sizeof base->notations);
        self->compiled.is_compiled = base->is_compiled;
    }
    pthread_mutex_unlock(&self->loading);
    /* It may have been built again since, with other keys. */
    const larder_layout *layout = &self->compiled.layout;
    bool fits = layout->index_count && layout->indexes->part_count == base->layout.indexes->part_count &&
                layout->indexes->kind == base->layout.indexes->kind;
    return fits ? &self->compiled : NULL;
}

static fetch_counts counts(const reference *base)
{
    const fetched *self = (const fetched *)base;
    const fetcher_ops *ops = self->from->ops;
    return (fetch_counts){.hits = self->hits,
                          .queries = ops->queries ? ops->queries(self->from) : self->calls,
                          .evictions = self->store ? store_evictions(self->store) : 0};
}

static void close_fetched(reference *base)
{
    fetched *self = (fetched *)base;
    for (size_t i = 0; i < self->worker_count; i++) {
        larder_close(self->workers[i].small);
        key_batch_release(&self->workers[i].asked);
        recent_leave(&self->workers[i].seen);
    }
    free(self->workers);
    recent_close(self->recent);
    store_close(self->store);
    larder_close(self->whole);
    larder_close(self->compiled.cache);
    answer_set_release(&self->inserts);
    shapes_release(&self->shapes);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->loading);
    self->from->ops->close(self->from);
    free(self);
}

static int64_t milliseconds(bool is_given, uint64_t seconds, uint64_t usual)
{
    seconds = is_given ? seconds : usual;
    return seconds > UINT32_MAX ? NEVER : (int64_t)seconds * 1000;
}

static larder_status open_store(fetched *self, larder_error *error)
{
    buffer identity = {0};
    shapes_identify(&self->shapes, &identity);
    larder_status status = identity.failed ? fail_memory(error)
                                           : store_open(self->plan->store, self->plan->store_size,
                                                        buffer_text(&identity), self->lives, &self->store, error);
    buffer_release(&identity);
    return status;
}

/* A miss is never trusted by a run that would insert it, nor where others' inserts leave the stamp as it was. */
static larder_status open_memories(fetched *self, const reference_request *request, larder_error *error)
{
    const reference_plan *plan = self->plan;
    if (self->from->ops->version) {
        self->lives = (lifetimes){.hit = NEVER};
        return recent_open(&self->shapes.searched, 0, &self->recent, error);
    }
    if (plan->mode != MODE_PARTIAL)
        return LARDER_OK;
    self->lives.hit = milliseconds(plan->has_ttl, plan->ttl, DEFAULT_TTL);
    int64_t miss = milliseconds(plan->has_miss_ttl, plan->miss_ttl, DEFAULT_MISS_TTL);
    self->lives.miss = request->inserts ? 0 : !plan->has_miss_ttl && miss > self->lives.hit ? self->lives.hit : miss;
    int64_t margin = self->lives.hit == NEVER ? 0 : self->lives.hit / MARGIN_SHARE;
    larder_status status = recent_open(&self->shapes.searched, margin, &self->recent, error);
    return status || request->preview ? status : open_store(self, error);
}

static larder_status set_up(fetched *self, const reference_request *request, larder_error *error)
{
    const fetcher *from = self->from;
    if (from->decides_probe && self->plan->has_within)
        return fail(error, LARDER_BAD_CALL, "--within needs --as-of; or else put the limit in the query for %s",
                    from->name);

    size_t threads = run_threads(request->control);
    self->workers = calloc(threads, sizeof *self->workers);
    if (!self->workers)
        return fail_memory(error);
    self->worker_count = threads;
    larder_status status = shapes_make(&self->shapes, from, request->control->cancel, error);
    self->base.applies_within = self->shapes.narrows;
    return status ? status : open_memories(self, request, error);
}

larder_status fetched_open(const reference_request *request, fetcher *from, larder_cache *whole, reference **opened,
                           larder_error *error)
{
    static const reference_ops ops = {.known = known,
                                      .fetch = fetch,
                                      .insert = insert,
                                      .compiled = compile_small_table,
                                      .counts = counts,
                                      .close = close_fetched};
    fetched *self = malloc(sizeof *self);
    if (!self) {
        from->ops->close(from);
        larder_close(whole);
        return fail_memory(error);
    }
    larder_layout layout = {from->layout.columns, from->layout.column_count, &from->layout.indexes[from->index], 1};
    *self = (fetched){.base = {.ops = &ops, .name = from->name, .layout = layout, .is_compiled = from->is_compiled},
                      .from = from,
                      .plan = request->plan,
                      .whole = whole,
                      .keeps_inserts = request->inserts && (whole || request->preview),
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .loading = PTHREAD_MUTEX_INITIALIZER};
    larder_status status = set_up(self, request, error);
    if (status)
        close_fetched(&self->base);
    else
        *opened = &self->base;
    return status;
}
