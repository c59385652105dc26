#include "lookup/step/samples.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lookup/explain.h"
#include "lookup/step/rejects.h"

enum { TALLIED_KEYS = 4096, TALLY_SLOTS = 4 * TALLIED_KEYS, LONGEST_TALLIED_KEY = 1024, LONGEST_SAMPLE_VALUE = 300 };

/* The record of its parts follows it. */
typedef struct {
    uint64_t hash;
    uint32_t step;
    uint32_t reference; /* the one that came nearest */
    outcome outcome;
    uint32_t size; /* 0 for a key that is too long */
} noted_miss;

typedef struct tallied_key {
    noted_miss miss;
    char *record;
    uint64_t rows;   /* since it last entered the tally */
    uint64_t weight; /* its claim to stay there */
    size_t order;    /* breaks ties */
} tallied_key;

larder_status samples_open(size_t step_count, const schema *input, run_samples **opened, larder_error *error)
{
    run_samples *self = calloc(1, sizeof *self);
    *opened = self;
    if (!self || !(self->tallies = arena_array(&self->memory, step_count, sizeof *self->tallies)))
        return fail_memory(error);
    self->step_count = step_count;
    return rejects_schema(input, &self->reject_columns, error);
}

void samples_close(run_samples *self)
{
    if (!self)
        return;
    for (size_t number = 0; number < self->step_count; number++)
        for (size_t i = 0; i < self->tallies[number].key_count; i++)
            free(self->tallies[number].keys[i].record);
    schema_release(&self->reject_columns);
    rows_release(&self->rejects);
    arena_release(&self->memory);
    free(self);
}

/* ---- Noting ---- */

void samples_note_misses(batch_samples *self, stage *from, const flow *rows_in, size_t count)
{
    for (size_t entry = 0; entry < count; entry++) {
        unsigned found = from->entry_outcomes[entry];
        if (is_match(found))
            continue;
        size_t row = from->entry_rows[entry];
        const bound_reference *of = stage_reference(from, row);
        larder_text parts[LARDER_MAX_KEY_PARTS + 1];
        stage_row_parts(from, of, rows_in, row, parts);
        char record[LONGEST_TALLIED_KEY];
        size_t size = larder_record_encode(parts, of->arity, record, sizeof record);
        size = size <= sizeof record ? size : 0;
        noted_miss noted = {.hash = XXH3_64bits(record, size),
                            .step = (uint32_t)from->step->number,
                            .reference = (uint32_t)(of - from->step->references),
                            .outcome = outcome_of_route(found),
                            .size = (uint32_t)size};
        buffer_append(&self->misses, &noted, sizeof noted);
        buffer_append(&self->misses, record, size);
    }
}

static void add_shortened(rows *into, larder_text value)
{
    static const char ellipsis[] = "…";
    char text[LONGEST_SAMPLE_VALUE + sizeof ellipsis];
    if (value.size > LONGEST_SAMPLE_VALUE) {
        size_t size = text_shorten(value, LONGEST_SAMPLE_VALUE).size;
        memcpy(mempcpy(text, value.data, size), ellipsis, sizeof ellipsis);
        value = (larder_text){text, size + strlen(ellipsis)};
    }
    rows_add_value(into, value);
}

/* Returns false if memory ran out. */
static bool add_first_rows(rows *into, const rows *from)
{
    arena scratch = {0};
    if (from->count && !into->count)
        rows_reset(into, from->width, 1);
    for (size_t row = 0; row < from->count && into->count < SAMPLE_REJECTS && !rows_failed(into); row++) {
        for (size_t column = 0; column < from->width; column++)
            add_shortened(into, field_value(rows_field(from, row, column), &scratch));
        rows_end_row(into, into->count + 1);
    }
    bool has_failed = scratch.failed || rows_failed(into);
    arena_release(&scratch);
    return !has_failed;
}

void samples_note_rejects(batch_samples *self, const rows *rejected)
{
    self->misses.failed |= !add_first_rows(&self->rejects, rejected);
}

void batch_samples_release(batch_samples *self)
{
    buffer_release(&self->misses);
    rows_release(&self->rejects);
}

/* ---- The tally: Misra and Gries's method, which never loses a key that is common ---- */

static uint16_t *find_slot(const miss_tally *self, const noted_miss *noted, const char *record)
{
    for (size_t at = noted->hash;; at++) {
        uint16_t *slot = &self->slots[at % TALLY_SLOTS];
        const tallied_key *key = *slot ? &self->keys[*slot - 1] : NULL;
        if (!key || (key->miss.hash == noted->hash && key->miss.outcome == noted->outcome &&
                     key->miss.reference == noted->reference &&
                     text_equal((larder_text){key->record, key->miss.size}, (larder_text){record, noted->size})))
            return slot;
    }
}

/* Takes one off every weight until a quarter of the keys have none, and drops those. Each row pays for this once. */
static void make_room(miss_tally *self)
{
    self->is_partial = true;
    while (self->key_count > (size_t)TALLIED_KEYS / 4 * 3) {
        size_t kept = 0;
        for (size_t i = 0; i < self->key_count; i++) {
            if (--self->keys[i].weight)
                self->keys[kept++] = self->keys[i];
            else
                free(self->keys[i].record);
        }
        self->key_count = kept;
    }
    memset(self->slots, 0, TALLY_SLOTS * sizeof *self->slots);
    for (size_t i = 0; i < self->key_count; i++)
        *find_slot(self, &self->keys[i].miss, self->keys[i].record) = (uint16_t)(i + 1);
}

static bool tally_add(miss_tally *self, const noted_miss *noted, const char *record, arena *memory)
{
    if (!self->keys) {
        self->keys = arena_alloc(memory, TALLIED_KEYS * sizeof *self->keys);
        self->slots = arena_array(memory, TALLY_SLOTS, sizeof *self->slots);
    }
    if (!self->keys || !self->slots)
        return false;
    uint16_t *slot = find_slot(self, noted, record);
    if (!*slot && self->key_count == TALLIED_KEYS) {
        make_room(self);
        slot = find_slot(self, noted, record);
    }
    if (!*slot) {
        char *copy = malloc(noted->size);
        if (!copy)
            return false;
        self->keys[self->key_count] = (tallied_key){.miss = *noted, .record = memcpy(copy, record, noted->size)};
        *slot = (uint16_t)++self->key_count;
    }
    self->keys[*slot - 1].rows++;
    self->keys[*slot - 1].weight++;
    return true;
}

larder_status samples_settle(run_samples *self, batch_samples *noted, larder_error *error)
{
    if (noted->misses.failed)
        return fail_memory(error);
    for (size_t at = 0; at < noted->misses.size;) {
        noted_miss next;
        memcpy(&next, noted->misses.data + at, sizeof next);
        miss_tally *tally = &self->tallies[next.step];
        tally->is_partial |= !next.size;
        if (next.size && !tally_add(tally, &next, noted->misses.data + at + sizeof next, &self->memory))
            return fail_memory(error);
        at += sizeof next + next.size;
    }
    bool is_kept = add_first_rows(&self->rejects, &noted->rejects);
    noted->misses.size = 0;
    noted->rejects.count = 0;
    return is_kept ? LARDER_OK : fail_memory(error);
}

/* ---- Explaining ---- */

static int commonest_first(const void *left, const void *right)
{
    const tallied_key *a = left;
    const tallied_key *b = right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static larder_status explain_key(const tallied_key *key, const step *of, arena *memory, missed_key *explained,
                                 larder_error *error)
{
    const bound_reference *asked = &of->references[key->miss.reference];
    reference *table = asked->table;
    larder_text parts[LARDER_MAX_KEY_PARTS + 1];
    size_t count = asked->arity;
    size_t used;
    miss what = {table, table->cache, asked->plan, parts, outcome_status(key->miss.outcome)};
    larder_status status = larder_record_decode(key->record, key->miss.size, parts, count, &used, error);
    if (!status && !what.cache)
        status = table->ops->fetch(table, 0, parts, 1, &what.cache, error);
    if (status)
        return status;

    larder_error text = {0};
    for (size_t i = 0; i < count; i++)
        error_append(&text, "%s%s", i ? ", " : "", show(parts[i]).text);
    *explained = (missed_key){arena_copy(memory, text_of(text.message)), key->miss.outcome, key->rows,
                              explain_cause(&what), NULL};
    explain_miss(&what, &text);
    const char *after_first_line = strchr(text.message, '\n');
    explained->explanation = arena_copy(memory, text_of(after_first_line ? after_first_line + 1 : ""));
    return memory->failed ? fail_memory(error) : LARDER_OK;
}

static larder_status explain_commonest(miss_tally *tally, const step *of, arena *memory, larder_error *error)
{
    if (!tally->key_count)
        return LARDER_OK;
    for (size_t i = 0; i < tally->key_count; i++)
        tally->keys[i].order = i;
    qsort(tally->keys, tally->key_count, sizeof *tally->keys, commonest_first);
    for (size_t i = 0; i < tally->key_count && i < COMMONEST_KEYS; i++) {
        larder_status status = explain_key(&tally->keys[i], of, memory, &tally->commonest[i], error);
        if (status)
            return status;
        tally->commonest_count++;
    }
    return LARDER_OK;
}

larder_status samples_explain(run_samples *self, const step *steps, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < self->step_count; i++)
        status = explain_commonest(&self->tallies[i], &steps[i], &self->memory, error);
    return status;
}
