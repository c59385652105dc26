/* Arrow's types: how each lies in memory, and which of larder's it stands for. */
#ifndef TABLE_ARROW_TYPES_H
#define TABLE_ARROW_TYPES_H

#include "table/arrow/abi.h"
#include "table/base/buffer.h"

typedef enum {
    SHAPE_UNKNOWN,
    SHAPE_NULL,
    SHAPE_BITS,
    SHAPE_FIXED,
    SHAPE_BYTES,
    SHAPE_VIEWS,
    SHAPE_LIST,
    SHAPE_LIST_VIEW,
    SHAPE_FIXED_LIST,
    SHAPE_STRUCT,
    SHAPE_SPARSE_UNION,
    SHAPE_DENSE_UNION,
    SHAPE_RUNS
} arrow_shape;

typedef struct {
    const char *format;
    const char *word; /* for messages */
    arrow_shape shape;
    size_t width; /* the bytes of a value or of an offset, or the items in a fixed list */
    bool has_text;
    larder_type meaning; /* if it has text */
    int scale;           /* digits after the point, of a decimal or of seconds */
    int precision;
    bool is_unsigned;
    bool is_dictionary; /* all the rest then describes its values */
} arrow_type;

/* Points into `format`. */
arrow_type arrow_type_of_format(const char *format);
arrow_type arrow_type_of_field(const arrow_schema *field);

/* The type that restores a column. Points into its `native`, or into `memory`, which may fail. */
arrow_type arrow_type_of_column(const larder_column *column, arena *memory);

/* The format in its `native`; NULL unless it came from Arrow. */
const char *arrow_recorded_format(const larder_column *column);

/* The reverse of arrow_type_of_column. Check memory->failed. */
larder_column arrow_describe(const arrow_type *type, const char *name, arena *memory);

/* The metadata that marks a field as one of UUIDs. */
extern const char arrow_uuid_metadata[];
size_t arrow_metadata_size(const char *metadata);

static inline bool arrow_bit(const void *bits, int64_t at)
{
    return ((const uint8_t *)bits)[at >> 3] >> (at & 7) & 1;
}

/* `at` includes the array's offset, here and below. */
static inline bool arrow_is_valid(const arrow_array *array, int64_t at)
{
    return array->null_count == 0 || !array->buffers[0] || arrow_bit(array->buffers[0], at);
}

static inline bool arrow_has_validity(arrow_shape shape)
{
    return shape != SHAPE_NULL && shape != SHAPE_SPARSE_UNION && shape != SHAPE_DENSE_UNION && shape != SHAPE_RUNS;
}

/* Arrow advises producers to align their buffers, but does not make them. */
#define ARROW_LOAD(type, values, at)                                                                                   \
    (*(type *)memcpy(&(type){0}, (const char *)(values) + (at) * sizeof(type), sizeof(type)))

static inline int64_t arrow_integer(const void *values, int64_t at, size_t width, bool is_unsigned)
{
    switch (width) {
    case 8:
        return ARROW_LOAD(int64_t, values, at);
    case 4:
        return is_unsigned ? (int64_t)ARROW_LOAD(uint32_t, values, at) : ARROW_LOAD(int32_t, values, at);
    case 2:
        return is_unsigned ? ARROW_LOAD(uint16_t, values, at) : ARROW_LOAD(int16_t, values, at);
    default:
        return is_unsigned ? ARROW_LOAD(uint8_t, values, at) : ARROW_LOAD(int8_t, values, at);
    }
}

static inline void arrow_put_integer(void *values, size_t at, size_t width, int64_t number)
{
    if (width == 8)
        ((int64_t *)values)[at] = number;
    else if (width == 4)
        ((int32_t *)values)[at] = (int32_t)number;
    else if (width == 2)
        ((int16_t *)values)[at] = (int16_t)number;
    else
        ((int8_t *)values)[at] = (int8_t)number;
}

#endif
