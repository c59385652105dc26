/* Rows that one thread has made ready for the writer, with their entries. */
#ifndef CACHEFMT_WRITE_PACK_H
#define CACHEFMT_WRITE_PACK_H

#include "write/writer.h"

struct larder_pack {
    larder_writer *writer;
    lrd_buffer rows; /* sealed as if their place were 0 */
    lrd_buffer ends; /* of the row being encoded */
    lrd_buffer scratch;
    size_t index_count;   /* a pack may be closed after its writer */
    lrd_buffer entries[]; /* for each index */
};

/* encode.c: these append unsealed rows, up to the first that fails. */
larder_status lrd_encode_values(larder_pack *pack, const larder_text *values, const uint64_t *lines, size_t count,
                                larder_error *error);
larder_status lrd_encode_csv(larder_pack *pack, const char *text, const uint32_t *starts, const uint64_t *lines,
                             size_t count, larder_error *error);

#endif
