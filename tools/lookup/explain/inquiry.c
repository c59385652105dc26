#include "lookup/explain/inquiry.h"

#include "table/base/shell.h"

/* A scan that cannot reach the end proves little, so it is only a sample. */
enum { MOST_VALUES_IN_FULL = 250000, MOST_BYTES_IN_FULL = 32 << 20, SAMPLE_VALUES = 10000, SAMPLE_BYTES = 2 << 20 };

void inquiry_init(inquiry *self, const miss *what)
{
    *self = (inquiry){.what = what, .label = "", .is_whole = what->cache && what->cache == what->reference->cache};
    self->index = &what->reference->layout.indexes[what->reference->index];
    if (larder_encoder_open(&self->encoder, &self->failure) != LARDER_OK || !what->cache)
        return;
    self->info = larder_cache_info(what->cache);
    self->index = &self->info->layout.indexes[what->reference->index];
    const reference_plan without_within = {0};
    (void)reference_open_cursor(what->reference, &without_within, what->cache, &self->cursor, &self->failure);
}

void inquiry_release(inquiry *self)
{
    larder_cursor_close(self->cursor);
    larder_encoder_close(self->encoder);
    arena_release(&self->memory);
    buffer_release(&self->lines);
}

static larder_text bytes_or_null(inquiry *self, larder_status status, const larder_text *bytes)
{
    if (status == LARDER_NO_MEMORY)
        (void)fail_memory(&self->failure);
    return status == LARDER_OK ? *bytes : (larder_text){0};
}

larder_text inquiry_form(inquiry *self, larder_text value, larder_rule rule, larder_notation notation)
{
    larder_text bytes;
    return bytes_or_null(self, larder_encode_key(self->encoder, &value, &rule, &notation, 1, &bytes, NULL), &bytes);
}

larder_text inquiry_order(inquiry *self, larder_text value, larder_notation notation)
{
    larder_text bytes;
    larder_rule rule = self->index->probe_rule;
    return bytes_or_null(self, larder_encode_ordered(self->encoder, value, rule, notation, &bytes, NULL), &bytes);
}

larder_text inquiry_keep(inquiry *self, larder_text text)
{
    const char *copy = text.data ? arena_copy(&self->memory, text) : NULL;
    return (larder_text){copy, copy ? text.size : 0};
}

larder_status inquiry_find(inquiry *self, const larder_text *parts, larder_row *row)
{
    larder_status status = larder_find(self->cursor, parts, row);
    if (status > LARDER_INVALID_KEY)
        self->failure = *larder_cursor_error(self->cursor);
    return status;
}

static uint64_t rows_to_scan(const inquiry *self)
{
    uint64_t count = self->info->rows, arity = index_arity(self->index), bytes = self->info->rows_size;
    if (count <= MOST_VALUES_IN_FULL / arity && bytes <= MOST_BYTES_IN_FULL)
        return count;
    uint64_t fitting = 1 + SAMPLE_BYTES / (1 + bytes / (count + 1));
    return fitting < SAMPLE_VALUES / arity ? fitting : SAMPLE_VALUES / arity;
}

void inquiry_scan(inquiry *self, void (*visit)(void *context, larder_row row), void *context)
{
    /* Compressed rows can be far larger than they look, which the number of slices shows. */
    enum { MOST_SLICES = 512 };
    uint64_t wanted = rows_to_scan(self);
    size_t slices = larder_slice_count(self->what->cache);
    larder_status status = LARDER_OK;
    self->rows_scanned = 0;
    for (size_t slice = 0; slice < slices && slice < MOST_SLICES && self->rows_scanned < wanted; slice++) {
        status = larder_scan(self->cursor, slice);
        for (size_t count = 1; status == LARDER_OK && count && self->rows_scanned < wanted;) {
            larder_match matches[64];
            status = larder_next(self->cursor, matches, COUNT_OF(matches), &count);
            for (size_t i = 0; status == LARDER_OK && i < count && self->rows_scanned < wanted; i++) {
                visit(context, matches[i].row);
                self->rows_scanned++;
            }
        }
        if (status != LARDER_OK) {
            self->failure = *larder_cursor_error(self->cursor);
            break;
        }
    }
    self->scanned_all = self->is_whole && self->rows_scanned == self->info->rows;
}

void say_cause(inquiry *self, const char *label)
{
    if (!self->lines.size)
        self->label = label;
    say(self, "\n");
}

shown column_name(const inquiry *self, size_t column)
{
    return show_bare(text_of(self->what->reference->layout.columns[column].name));
}

shown part_name(const inquiry *self, size_t part)
{
    const reference *searched = self->what->reference;
    const larder_index *index = &searched->layout.indexes[searched->index];
    return column_name(self, index_part_column(index, part));
}

const char *build_verb(const inquiry *self)
{
    return self->what->reference->is_compiled ? "use" : "build with";
}

void say_shell_word(inquiry *self, const char *word)
{
    say(self, "%s", shell_word(word, &self->memory));
}

void say_key_rules(inquiry *self, const larder_rule *rules)
{
    say(self, "%s --key ", build_verb(self));
    for (size_t part = 0; part < self->index->part_count; part++) {
        char rule[LARDER_RULE_NAME_SIZE];
        say(self, "%s", part ? "," : "");
        say_shell_word(self, part_name(self, part).text);
        if (rules[part] != self->index->rules[part] || rules[part] != LARDER_RULE_TEXT)
            say(self, ":%s", larder_rule_name(rules[part], rule));
    }
}
