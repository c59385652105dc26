/* What makes a layout valid, and what it makes of a row. The writer and the reader must agree on both. */
#ifndef CACHEFMT_FORMAT_LAYOUT_H
#define CACHEFMT_FORMAT_LAYOUT_H

#include "format/row.h"
#include "key/key.h"

/* Fails with LARDER_BAD_CALL or LARDER_LIMIT. */
larder_status lrd_check_layout(const larder_layout *layout, larder_error *error);

/* Where a row belongs in an index. The texts live until `scratch` is next used, and no longer than the row. */
typedef struct {
    larder_text key;
    larder_text start; /* counts; empty where a range is open, and for LARDER_INDEX_EQUAL */
    larder_text end;   /* does not count; NULL where there is none */
} row_key;

/* The row's key, if its canonical bytes are plain to see; else NULL. */
ALWAYS_INLINE larder_text key_in_place(const larder_index *index, row_view row)
{
    if (index->part_count != 1)
        return (larder_text){index->part_count ? NULL : "", 0};
    larder_text value = row_value(row, index->columns[0]);
    return key_is_canonical(value, index->rules[0]) ? value : (larder_text){NULL, 0};
}

/* Only the key. Gives LARDER_NULL_KEY for a row that is not indexed; `why` names the column. */
larder_status lrd_key_of_row(const larder_layout *layout, const larder_index *index, const uint8_t *row,
                             lrd_buffer *scratch, larder_text *key, larder_error *why);

/* Likewise, with the bounds. */
larder_status lrd_place_row(const larder_layout *layout, const larder_index *index, const uint8_t *row,
                            lrd_buffer *scratch, row_key *place, larder_error *why);

/* The same, with no call for the commonest kind of key. */
ALWAYS_INLINE larder_status place_row(const larder_layout *layout, const larder_index *index, const uint8_t *row,
                                      lrd_buffer *scratch, row_key *place)
{
    if (index->kind != LARDER_INDEX_EQUAL)
        return lrd_place_row(layout, index, row, scratch, place, NULL);
    *place = (row_key){key_in_place(index, row_open(row, layout->column_count)), {"", 0}, {NULL, 0}};
    return place->key.data ? LARDER_OK : lrd_key_of_row(layout, index, row, scratch, &place->key, NULL);
}

#endif
