/* Makes an Arrow array from a column of text. */
#ifndef TABLE_ARROW_BUILDER_H
#define TABLE_ARROW_BUILDER_H

#include "table/arrow/from_text.h"
#include "table/arrow/nodes.h"
#include "table/base/key_set.h"

/* The buffers that an array's views may point into. */
enum { OWN_DATA, SHARED_DATA };

/* All zeros, and then `type` and `slabs`, is empty. */
typedef struct arrow_builder {
    const arrow_type *type;
    slab_supply *slabs;
    size_t expected; /* the caller's guess at the array's length, so that values are written once, in their place */
    size_t count;
    size_t nulls;
    slab_piece validity;
    slab_piece values; /* bits, fixed-width values, offsets, views or a dictionary's indices */
    slab_piece data;
    slab_piece shared; /* see decoded.h */
    uint64_t shared_era;
    double data_per_row; /* in the array before */
    key_set words;       /* a dictionary's values as text */
    struct arrow_builder *dictionary;
} arrow_builder;

/* Gives LARDER_MALFORMED, with `*unfit_row`, for a value that the type cannot hold, and LARDER_LIMIT past 2 GiB. */
larder_status arrow_builder_add(arrow_builder *self, text_tile *fields, arena *scratch, size_t *unfit_row);

/* Adds up to a tile of rows whose fixed-width values, views or indices the caller then writes. NULL if memory ran out.
 */
char *arrow_builder_extend(arrow_builder *self, size_t count, uint64_t valid);

static inline size_t arrow_builder_width(const arrow_builder *self)
{
    return self->type->is_dictionary ? sizeof(int32_t) : self->type->width;
}

/* The place in this array's dictionary of a field, as a tile has it, that is not NULL. It is added if it is new. */
larder_status arrow_builder_index(arrow_builder *self, larder_text field, arena *scratch, int32_t *index);

/* The bytes that it holds. */
size_t arrow_builder_size(const arrow_builder *self);

/* Moves the values into an array, and leaves the builder empty. False if memory ran out. */
bool arrow_builder_finish(arrow_builder *self, arrow_array *array);
void arrow_builder_release(arrow_builder *self);

bool arrow_builder_describe(const arrow_type *type, const char *name, arrow_schema *field);

#endif
