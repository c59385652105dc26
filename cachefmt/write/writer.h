/*
 * Rows are encoded in packs, in parallel, and go straight to the output, which file/ takes to the disk. Their entries
 * wait on shelves. At the end index/ builds each index from those, shard by shard and in parallel.
 */
#ifndef CACHEFMT_WRITE_WRITER_H
#define CACHEFMT_WRITE_WRITER_H

#include "format/file.h"
#include "write/file/output.h"
#include "write/index/shelf.h"

typedef struct {
    shelf shelf;
    uint64_t keys;
    size_t shard_count;
    lrd_buffer shards; /* their descriptions, as the directory has them */
} index_build;

typedef enum { WRITER_ADDING, WRITER_FINISHED, WRITER_SPENT } writer_state;

struct larder_writer {
    XXH3_state_t digest; /* of the content */
    writer_state state;
    larder_layout layout;
    larder_writer_options options;
    lrd_buffer copies; /* what those two point to */
    bool hardware_crc;

    output output;
    int turn; /* the locked file that is being replaced, if there is one */
    larder_pack *own_pack;
    struct compressor *compressor;

    uint64_t row_count;
    uint64_t rows_end; /* as they are when not compressed */
    uint64_t stored_rows_end;
    lrd_buffer slices; /* a slice_start for each */

    spool entries;
    index_build builds[];
};

typedef struct {
    uint64_t offset;
    uint64_t row;
} slice_start;

static inline larder_status check_cancelled(const larder_writer *writer, larder_error *error)
{
    const larder_writer_options *options = &writer->options;
    return options->cancelled && options->cancelled(options->context) ? lrd_fail(error, LARDER_CANCELLED, "cancelled")
                                                                      : LARDER_OK;
}

/* How many threads should share `tasks`. */
static inline size_t writer_threads(const larder_writer *writer, size_t tasks)
{
    return tasks < 2 ? 1 : smaller(tasks, writer->options.threads ? writer->options.threads : lrd_os_processors());
}

/* Starts a message with the source's name, if it has one. */
void lrd_blame_source(const larder_writer *writer, larder_status status, larder_error *error);

/* Puts the source and the line before a reason, and returns its status. */
larder_status lrd_refuse_row(const larder_writer *writer, uint64_t line, const larder_error *reason,
                             larder_error *error);

/* Waits until no other writer is replacing the target, and checks that it may be replaced. */
larder_status lrd_take_turn(larder_writer *writer, larder_error *error);

larder_status lrd_build_index(larder_writer *writer, size_t number, larder_error *error);

/* What follows the rows, and what follows the indexes. */
larder_status lrd_write_slices(larder_writer *writer, larder_error *error);
larder_status lrd_write_directory(larder_writer *writer, larder_error *error);

#endif
