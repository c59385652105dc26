#include "table/arrow/builder.h"

#include <stdlib.h>

enum { MOST_EXPECTED_DATA = 16 << 20, CACHE_LINE = 64 };

static bool add_bits(const arrow_builder *self, slab_piece *bits, uint64_t added, size_t count)
{
    size_t size = (self->count + count + 63) / 64 * sizeof added;
    if (size >= bits->capacity &&
        !piece_reserve(bits, size - bits->size, self->expected / 8 + sizeof added, self->slabs))
        return false;
    uint64_t *words = (uint64_t *)(void *)bits->data + self->count / 64;
    size_t used = self->count % 64;
    words[0] = used ? words[0] | added << used : added;
    words[1] = added >> 1 >> (63 - used);
    bits->size = size;
    return true;
}

static bool count_rows(arrow_builder *self, size_t count, uint64_t valid)
{
    if (!add_bits(self, &self->validity, valid, count))
        return false;
    self->nulls += count - (size_t)__builtin_popcountll(valid);
    self->count += count;
    return true;
}

static char *add_values(arrow_builder *self, size_t count, size_t width)
{
    char *values = piece_reserve(&self->values, count * width, (self->expected + 1) * width, self->slabs);
    if (!values)
        return NULL;
    self->values.size += count * width;
    /* A wide result has more streams of writes than the processor follows by itself. */
    for (size_t at = 0; at < count * width; at += CACHE_LINE)
        __builtin_prefetch(values + count * width + at, 1);
    return values;
}

char *arrow_builder_extend(arrow_builder *self, size_t count, uint64_t valid)
{
    return count_rows(self, count, valid) ? add_values(self, count, arrow_builder_width(self)) : NULL;
}

/* From the array before, or else from this one's rows so far, with a margin. */
static size_t expect_data(const arrow_builder *self, size_t added, size_t added_rows)
{
    double per_row = self->data_per_row > 0 && self->count == 0
                         ? self->data_per_row * 1.06
                         : (double)(self->data.size + added) / (double)(self->count + added_rows) * 1.125;
    double bytes = per_row * (double)self->expected;
    return bytes < MOST_EXPECTED_DATA ? (size_t)bytes : MOST_EXPECTED_DATA;
}

static size_t bytes_outside_views(const text_tile *values)
{
    size_t total = 0;
    for (size_t row = 0; row < values->count; row++)
        total += values->sizes[row] > ARROW_INLINE_SIZE ? values->sizes[row] : 0;
    return total;
}

static larder_status add_bytes(arrow_builder *self, const text_tile *values, size_t total)
{
    slab_piece *data = &self->data;
    size_t width = self->type->width;
    bool has_views = self->type->shape == SHAPE_VIEWS;
    if (data->size + total > INT32_MAX)
        return LARDER_LIMIT;
    if (data->size + total >= data->capacity) {
        total = has_views ? bytes_outside_views(values) : total;
        if (!piece_reserve(data, total, expect_data(self, total, values->count), self->slabs))
            return LARDER_NO_MEMORY;
    }
    bool starts_offsets = !has_views && self->values.size == 0;
    char *out = add_values(self, values->count + starts_offsets, width);
    if (!out)
        return LARDER_NO_MEMORY;
    if (starts_offsets)
        out = (char *)memset(out, 0, width) + width;
    data->size = has_views ? tile_to_views(values, OWN_DATA, out, data->data, data->size)
                           : tile_to_offsets(values, width, out, data->data, data->size);
    return LARDER_OK;
}

/* Sets a bit in `*unfit` for each value that the type cannot hold. */
static larder_status add_plain(arrow_builder *self, text_tile *fields, arena *scratch, uint64_t *unfit)
{
    if (self->type->shape == SHAPE_BITS) {
        uint64_t bits;
        *unfit = tile_to_bits(fields, &bits);
        return add_bits(self, &self->values, bits, fields->count) ? LARDER_OK : LARDER_NO_MEMORY;
    }
    if (self->type->shape == SHAPE_FIXED) {
        char *out = add_values(self, fields->count, self->type->width);
        *unfit = out ? tile_to_fixed(fields, self->type, out, scratch) : 0;
        return out ? LARDER_OK : LARDER_NO_MEMORY;
    }
    size_t total;
    *unfit = tile_to_bytes(fields, self->type, &total, scratch);
    return add_bytes(self, fields, total);
}

/* Each array has a dictionary of the values that it holds itself. */
static bool start_dictionary(arrow_builder *self)
{
    if (!self->dictionary && !(self->dictionary = calloc(1, sizeof *self->dictionary)))
        return false;
    self->dictionary->type = self->type;
    /* Even one with no values has buffers. */
    return self->dictionary->count > 0 || !add_plain(self->dictionary, &(text_tile){0}, &(arena){0}, &(uint64_t){0});
}

larder_status arrow_builder_index(arrow_builder *self, larder_text field, arena *scratch, int32_t *index)
{
    size_t known = self->words.count;
    size_t number = key_set_add(&self->words, field);
    *index = (int32_t)number;
    if (number < known)
        return LARDER_OK;
    if (number == SIZE_MAX || (known == 0 && !start_dictionary(self)))
        return LARDER_NO_MEMORY;
    text_tile word;
    word.data[0] = field.data;
    word.sizes[0] = field.size;
    word.heads[0] = ARROW_LOAD(uint64_t, field.data, 0);
    word.valid = word.count = 1;
    uint64_t unfit;
    larder_status status = add_plain(self->dictionary, &word, scratch, &unfit);
    self->dictionary->count++;
    return unfit ? LARDER_MALFORMED : status;
}

static larder_status add_indices(arrow_builder *self, const text_tile *fields, arena *scratch, size_t *unfit_row)
{
    int32_t *out = (int32_t *)(void *)arrow_builder_extend(self, fields->count, fields->valid);
    larder_status status = out ? LARDER_OK : LARDER_NO_MEMORY;
    for (size_t row = 0; !status && row < fields->count; row++) {
        out[row] = 0;
        *unfit_row = row;
        if (fields->sizes[row])
            status = arrow_builder_index(self, tile_text(fields, row), scratch, &out[row]);
    }
    return status;
}

larder_status arrow_builder_add(arrow_builder *self, text_tile *fields, arena *scratch, size_t *unfit_row)
{
    if (self->type->is_dictionary)
        return add_indices(self, fields, scratch, unfit_row);
    uint64_t unfit;
    larder_status status = add_plain(self, fields, scratch, &unfit);
    *unfit_row = unfit ? (size_t)__builtin_ctzll(unfit) : 0;
    if (scratch->failed || !count_rows(self, fields->count, fields->valid))
        return LARDER_NO_MEMORY;
    return unfit ? LARDER_MALFORMED : status;
}

size_t arrow_builder_size(const arrow_builder *self)
{
    return self->values.size + self->data.size + self->words.bytes.size;
}

/* A piece that is mostly unused stays for the next array, and this one gets a copy. */
static bool hand_over(const arrow_builder *self, slab_piece *from, arrow_array *array, int64_t number)
{
    slab_piece given = piece_share(from);
    bool is_kept = !from->data || from->size < from->capacity / 2;
    bool is_made = !is_kept || piece_resize(&given, given.size, self->slabs);
    arrow_array_adopt(array, number, given);
    from->size = 0;
    if (!is_kept)
        piece_release(from);
    return is_made;
}

/* The last buffer of an array of views has the sizes of those that they point into. */
static bool finish_views(arrow_builder *self, arrow_array *array)
{
    const int64_t sizes[] = {[OWN_DATA] = (int64_t)self->data.size, [SHARED_DATA] = (int64_t)self->shared.size};
    void *listed = arrow_array_add_buffer(array, array->n_buffers - 1, sizeof sizes, NULL);
    if (!listed)
        return false;
    memcpy(listed, sizes, sizeof sizes);
    if (self->shared.data)
        arrow_array_adopt(array, 2 + SHARED_DATA, self->shared);
    self->shared = (slab_piece){0};
    return true;
}

static bool finish_as(arrow_builder *self, arrow_shape shape, arrow_array *array)
{
    int64_t buffer_count = shape == SHAPE_VIEWS ? 4 + (self->shared.data != NULL) : shape == SHAPE_BYTES ? 3 : 2;
    if (!arrow_array_make(array, (int64_t)self->count, buffer_count, 0, NULL) ||
        (shape == SHAPE_VIEWS && !finish_views(self, array)))
        return false;
    array->null_count = (int64_t)self->nulls;
    self->data_per_row = self->count ? (double)self->data.size / (double)self->count : 0;
    self->count = self->nulls = 0;
    if (array->null_count == 0)
        self->validity.size = 0;
    return (array->null_count == 0 || hand_over(self, &self->validity, array, 0)) &&
           hand_over(self, &self->values, array, 1) && (buffer_count == 2 || hand_over(self, &self->data, array, 2));
}

bool arrow_builder_finish(arrow_builder *self, arrow_array *array)
{
    if (!self->type->is_dictionary)
        return finish_as(self, self->type->shape, array);
    key_set_reset(&self->words);
    return start_dictionary(self) && finish_as(self, SHAPE_FIXED, array) &&
           finish_as(self->dictionary, self->type->shape, arrow_array_add_dictionary(array));
}

void arrow_builder_release(arrow_builder *self)
{
    if (self->dictionary)
        arrow_builder_release(self->dictionary);
    free(self->dictionary);
    piece_release(&self->validity);
    piece_release(&self->values);
    piece_release(&self->data);
    piece_release(&self->shared);
    key_set_release(&self->words);
}

bool arrow_builder_describe(const arrow_type *type, const char *name, arrow_schema *field)
{
    const char *metadata = type->meaning == LARDER_TYPE_UUID ? arrow_uuid_metadata : NULL;
    if (!type->is_dictionary)
        return arrow_schema_make(field, type->format, name, metadata, 0);
    return arrow_schema_make(field, "i", name, NULL, 0) &&
           arrow_schema_make(arrow_schema_add_dictionary(field), type->format, NULL, metadata, 0);
}
