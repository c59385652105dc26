#include "table/live/table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "table/live/layout_records.h"

#define FORMAT KV_KIND " 1"

/* These begin as the first index's names do, so that one scan gets a table's rows and its state together. */
#define STATE_NAME "0s"
#define LAYOUT_NAME "0l"
#define SOURCE_NAME "0o"

enum { FIRST_INDEX = '0', NO_KEY = '-', STATE_NUMBERS = 6 };
enum { GROUP_NAME, GROUP_NUMBERS, GROUP_ROWS, GROUP_WIDTH };

bool is_live_format(const table_format *format)
{
    return format == &live_format || format == &redis_format || format == &rediss_format;
}

/* Puts the table's name before a cause that `error` already holds. */
static larder_status name_damage(const live_table *self, larder_status status, larder_error *error)
{
    if (status == LARDER_DAMAGED) {
        error_prepend(error, "%s is damaged: ", self->name);
        error_append(error, "\nBuild it again from its source.");
    }
    return status;
}

static larder_status take_state(live_table *self, larder_text entry, larder_text *digest, larder_error *error)
{
    uint64_t numbers[STATE_NUMBERS];
    larder_status status = numbers_take(&entry, numbers, STATE_NUMBERS, error);
    if (!status)
        status = record_take(&entry, digest, 1, error);
    if (!status)
        self->state =
            (live_state){numbers[0], numbers[1], numbers[2], (int64_t)numbers[3], numbers[4] - 1, (int64_t)numbers[5]};
    return name_damage(self, status, error);
}

static larder_status check_digest(const live_table *self, larder_text digest, larder_error *error)
{
    if (text_equal(digest, buffer_text(&self->digest)))
        return LARDER_OK;
    return fail(error, LARDER_SYSTEM, "%s was built again with other columns or keys during this run: run it again",
                self->name);
}

static larder_status check_state(live_table *self, larder_text entry, larder_error *error)
{
    if (!entry.data)
        return fail(error, LARDER_SYSTEM,
                    "%s has vanished: it was deleted, or its server lost or evicted it; "
                    "build it again",
                    self->name);
    larder_text digest;
    larder_status status = take_state(self, entry, &digest, error);
    return status ? status : check_digest(self, digest, error);
}

enum { AT_FORMAT, AT_STATE, AT_LAYOUT, AT_SOURCE, DESCRIPTION_SIZE };

static larder_status connect_table(live_table *self, const char *text, cancel_check cancel,
                                   larder_text description[DESCRIPTION_SIZE], larder_error *error)
{
    larder_text names[] = {text_of(FORMAT_ENTRY), text_of(STATE_NAME), text_of(LAYOUT_NAME), text_of(SOURCE_NAME)};
    *self = (live_table){.name = text, .cancel = cancel};
    bool is_local = starts_with(text, live_format.prefix);
    larder_status status =
        is_local ? kv_open_lmdb(text, &self->kv, error) : kv_open_redis(text, cancel, &self->kv, error);
    if (!status)
        status = larder_encoder_open(&self->encoder, error);
    return status ? status : self->kv->ops->read(self->kv, names, DESCRIPTION_SIZE, description, &self->scratch, error);
}

larder_status live_open(live_table *self, const char *text, cancel_check cancel, larder_error *error)
{
    larder_text found[DESCRIPTION_SIZE];
    larder_status status = connect_table(self, text, cancel, found, error);
    if (status)
        return status;
    if (!found[AT_FORMAT].data)
        return fail(error, LARDER_SYSTEM,
                    "there is no table at %s: make one with `larder build SOURCE --key COL -o %s`", text, text);
    if (!text_equal(found[AT_FORMAT], text_of(FORMAT)))
        return fail(error, LARDER_UNSUPPORTED,
                    "%s has the format %s, and this larder reads \"%s\": use a newer one, or "
                    "build the table again",
                    text, show(found[AT_FORMAT]).text, FORMAT);
    larder_text described = {0};
    status = record_take(&found[AT_SOURCE], &described, 1, error);
    if (!status)
        status = layout_decode(found[AT_LAYOUT], &self->memory, &self->layout, error);
    if (status)
        return name_damage(self, status, error);
    digest_append(&self->digest, found[AT_LAYOUT]);
    self->source = arena_copy(&self->memory, described);
    self->values = arena_array(&self->memory, self->layout.column_count, sizeof *self->values);
    return self->memory.failed || self->digest.failed ? fail_memory(error) : check_state(self, found[AT_STATE], error);
}

larder_status live_open_again(live_table *self, const live_table *first, larder_error *error)
{
    larder_status status = live_open(self, first->name, first->cancel, error);
    return status ? status : check_digest(self, buffer_text(&first->digest), error);
}

larder_status live_open_to_replace(live_table *self, const char *text, cancel_check cancel, uint64_t *old_rows,
                                   larder_error *error)
{
    larder_text found[DESCRIPTION_SIZE];
    larder_text digest;
    larder_status status = connect_table(self, text, cancel, found, error);
    bool readable = !status && !take_state(self, found[AT_STATE], &digest, &(larder_error){0});
    *old_rows = readable ? self->state.rows : 0;
    return status;
}

void live_close(live_table *self)
{
    if (self->kv)
        self->kv->ops->close(self->kv);
    if (self->encoder)
        larder_encoder_close(self->encoder);
    buffer_release(&self->digest);
    buffer_release(&self->bytes);
    arena_release(&self->memory);
    arena_release(&self->scratch);
    *self = (live_table){0};
}

static larder_status write_bytes(live_table *self, larder_text name, larder_error *error)
{
    if (self->bytes.failed || self->digest.failed)
        return fail_memory(error);
    return self->kv->ops->write(self->kv, name, buffer_text(&self->bytes), error);
}

larder_status live_write_state(live_table *self, larder_error *error)
{
    const live_state *state = &self->state;
    uint64_t numbers[STATE_NUMBERS] = {state->stamp,
                                       state->rows,
                                       state->next_row,
                                       (uint64_t)state->changed,
                                       state->surrogate_column + 1,
                                       (uint64_t)state->surrogate};
    larder_text digest = buffer_text(&self->digest);
    self->bytes.size = 0;
    numbers_append(&self->bytes, numbers, STATE_NUMBERS);
    record_append(&self->bytes, &digest, 1);
    return write_bytes(self, text_of(STATE_NAME), error);
}

larder_status live_write_description(live_table *self, larder_error *error)
{
    self->bytes.size = self->digest.size = 0;
    layout_encode(&self->layout, &self->bytes);
    digest_append(&self->digest, buffer_text(&self->bytes));
    larder_status status = write_bytes(self, text_of(LAYOUT_NAME), error);
    self->bytes.size = 0;
    record_append(&self->bytes, (larder_text[]){text_of(self->source)}, 1);
    status = status ? status : write_bytes(self, text_of(SOURCE_NAME), error);
    status = status ? status : self->kv->ops->write(self->kv, text_of(FORMAT_ENTRY), text_of(FORMAT), error);
    return status ? status : live_write_state(self, error);
}

larder_status live_group_take(live_table *self, live_group *group, live_row *row, larder_error *error)
{
    *row = (live_row){number_get((larder_text){group->numbers.data, NUMBER_SIZE}), group->rows};
    group->numbers = (larder_text){group->numbers.data + NUMBER_SIZE, group->numbers.size - NUMBER_SIZE};
    larder_status status = record_take(&group->rows, self->values, self->layout.column_count, error);
    row->record.size -= group->rows.size;
    return name_damage(self, status, error);
}

larder_status live_add_rows(const live_table *self, larder_text records, rows *into, larder_text *values,
                            larder_error *error)
{
    size_t width = self->layout.column_count;
    while (records.size) {
        larder_status status = record_take(&records, values, width, error);
        if (status)
            return name_damage(self, status, error);
        for (size_t column = 0; column < width; column++)
            rows_add_value(into, values[column]);
        rows_end_row(into, into->first_line + into->count);
    }
    return LARDER_OK;
}

void live_name_key(size_t index, larder_text canonical, buffer *out)
{
    buffer_append_byte(out, (char)(FIRST_INDEX + index));
    key_name_append(out, canonical);
}

larder_status live_name_row(live_table *self, size_t index, uint64_t number, larder_text *name, larder_error *error)
{
    larder_text key;
    larder_status status = row_key(self->encoder, &self->layout, index, self->values, &key, error);
    if (status && status != LARDER_NULL_KEY)
        return status;
    self->bytes.size = 0;
    if (!status)
        live_name_key(index, key, &self->bytes);
    else if (index == 0) {
        char bytes[2 + NUMBER_SIZE] = {FIRST_INDEX, NO_KEY};
        number_put(bytes + 2, number);
        buffer_append(&self->bytes, bytes, sizeof bytes);
    }
    *name = buffer_text(&self->bytes);
    return self->bytes.failed ? fail_memory(error) : LARDER_OK;
}

larder_status live_decode_group(const live_table *self, kv_entry entry, live_group *group, larder_error *error)
{
    larder_text values[GROUP_WIDTH];
    larder_status status = record_take(&entry.value, values, GROUP_WIDTH, error);
    if (!status && (!text_equal(values[GROUP_NAME], entry.name) || values[GROUP_NUMBERS].size % NUMBER_SIZE))
        status = fail(error, LARDER_DAMAGED, "the entry %s holds another key's rows", show(entry.name).text);
    if (!status)
        *group = (live_group){values[GROUP_NUMBERS], values[GROUP_ROWS]};
    return name_damage(self, status, error);
}

larder_status live_write_group(live_table *self, larder_text name, live_group group, larder_error *error)
{
    if (!group.numbers.size)
        return self->kv->ops->write(self->kv, name, (larder_text){0}, error);
    self->bytes.size = 0;
    record_append(&self->bytes, (larder_text[]){name, group.numbers, group.rows}, GROUP_WIDTH);
    return write_bytes(self, name, error);
}

/* The state comes with each read, as the proof that a name which is absent was absent from this very table. */
static larder_status read_some(live_table *self, const larder_text *names, size_t count, live_group *groups,
                               larder_error *error)
{
    larder_text *asked = arena_alloc(&self->scratch, 2 * (count + 1) * sizeof *asked);
    if (!asked)
        return fail_memory(error);
    larder_text *found = asked + count + 1;
    for (size_t i = 0; i <= count; i++)
        asked[i] = i < count ? names[i] : text_of(STATE_NAME);
    larder_status status = self->kv->ops->read(self->kv, asked, count + 1, found, &self->scratch, error);
    if (!status)
        status = check_state(self, found[count], error);
    for (size_t i = 0; !status && i < count; i++) {
        groups[i] = (live_group){0};
        if (found[i].data)
            status = live_decode_group(self, (kv_entry){names[i], found[i]}, &groups[i], error);
    }
    return status;
}

larder_status live_read(live_table *self, const larder_text *names, size_t count, live_group *groups,
                        larder_error *error)
{
    for (; count >= KV_MAX_READ; count -= KV_MAX_READ - 1) {
        larder_status status = read_some(self, names, KV_MAX_READ - 1, groups, error);
        if (status)
            return status;
        names += KV_MAX_READ - 1;
        groups += KV_MAX_READ - 1;
    }
    return read_some(self, names, count, groups, error);
}

int live_row_compare(const void *a, const void *b)
{
    uint64_t left = ((const live_row *)a)->number;
    uint64_t right = ((const live_row *)b)->number;
    return (left > right) - (left < right);
}

kv_scan live_scan_start(size_t index)
{
    return (kv_scan){.first = (char)(FIRST_INDEX + index)};
}

larder_status live_scan_step(live_table *self, kv_scan *scan, buffer *entries, arena *memory, larder_error *error)
{
    larder_status status = is_cancelled(self->cancel) ? fail_cancelled(error)
                                                      : self->kv->ops->step(self->kv, scan, entries, memory, error);
    if (status)
        return status;
    kv_entry *found = (kv_entry *)(void *)entries->data;
    larder_text state = {0};
    size_t groups = 0;
    for (size_t i = 0; i < entries->size / sizeof *found; i++) {
        if (found[i].name.size > 1 && strchr("=#-", found[i].name.data[1]))
            found[groups++] = found[i];
        else if (text_equal(found[i].name, text_of(STATE_NAME)))
            state = found[i].value;
    }
    entries->size = groups * sizeof *found;
    return state.data ? check_state(self, state, error) : live_read(self, NULL, 0, NULL, error);
}

static larder_status visit_group(live_table *self, kv_entry entry, live_visit visit, void *context, larder_error *error)
{
    live_group group = {0};
    larder_status status = live_decode_group(self, entry, &group, error);
    for (live_row row; !status && group.numbers.size;) {
        status = live_group_take(self, &group, &row, error);
        status = status ? status : visit(context, row, error);
    }
    return status;
}

larder_status live_visit_rows(live_table *self, live_visit visit, void *context, larder_error *error)
{
    kv_scan scan = live_scan_start(0);
    buffer entries = {0};
    arena memory = {0};
    larder_status status = LARDER_OK;
    while (!status && !scan.is_done) {
        arena_reset(&memory);
        status = live_scan_step(self, &scan, &entries, &memory, error);
        for (size_t i = 0; !status && i < entries.size / sizeof(kv_entry); i++)
            status = visit_group(self, ((const kv_entry *)(const void *)entries.data)[i], visit, context, error);
    }
    buffer_release(&scan.position);
    buffer_release(&entries);
    arena_release(&memory);
    return status;
}

larder_status live_check_count(const live_table *self, uint64_t count, larder_error *error)
{
    if (count == self->state.rows)
        return LARDER_OK;
    error_set(error, LARDER_DAMAGED, "it should have %" PRIu64 " rows, and has %" PRIu64, self->state.rows, count);
    return name_damage(self, LARDER_DAMAGED, error);
}
