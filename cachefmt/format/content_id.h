/* The content id, which the writer records and verification works out again. */
#ifndef CACHEFMT_FORMAT_CONTENT_ID_H
#define CACHEFMT_FORMAT_CONTENT_ID_H

#include "buffer.h"
#include "format/hash.h"

/* An index's definition, as both the id and the directory have it. */
void lrd_put_definition(lrd_buffer *out, const larder_index *index);

/* Ends a digest that has had all the rows. False if memory ran out. */
bool lrd_content_id(XXH3_state_t *rows_digest, const larder_layout *layout, XXH128_canonical_t *id);

#endif
