#include "table/base/deflate.h"

#include <stdlib.h>
#include <zlib.h>

#include "table/base/libisal.h"

plain_sum plain_sum_join(plain_sum first, plain_sum second)
{
    return (plain_sum){first.size + second.size, (uint32_t)crc32_combine(first.crc, second.crc, (z_off_t)second.size)};
}

typedef struct {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} deflater;

static bool append_blocks(const buffer *plain, buffer *packed)
{
    enum { STEP = 1 << 20 }; /* ISA-L counts in 32 bits */
    deflater *work = malloc(sizeof *work);
    if (!work)
        return false;
    struct isal_zstream *stream = &work->stream;
    libisal->isal_deflate_init(stream);
    stream->level = 2;
    stream->level_buf = work->tables;
    stream->level_buf_size = sizeof work->tables;
    stream->flush = SYNC_FLUSH;
    stream->next_in = (uint8_t *)plain->data;
    bool ok = true;
    size_t left = plain->size;
    while (ok && (left || stream->internal_state.state != ZSTATE_NEW_HDR)) {
        uint32_t step = left < STEP ? (uint32_t)left : STEP;
        uint32_t room = step + 4096;
        stream->avail_in = step;
        stream->avail_out = room;
        stream->next_out = (uint8_t *)buffer_reserve(packed, room);
        ok = stream->next_out && libisal->isal_deflate(stream) == COMP_OK;
        packed->size += room - stream->avail_out;
        left -= step - stream->avail_in;
    }
    free(work);
    return ok;
}

larder_status deflate_piece(buffer *bytes, plain_sum *sum, larder_error *error)
{
    if (libisal_load(error))
        return error->status;
    buffer packed = {0};
    bool ok = !bytes->failed && append_blocks(bytes, &packed);
    *sum = (plain_sum){bytes->size, libisal->crc32_gzip_refl(0, (const uint8_t *)bytes->data, bytes->size)};
    bytes->size = 0;
    buffer_append(bytes, packed.data, packed.size);
    buffer_release(&packed);
    return ok && !bytes->failed ? LARDER_OK : fail_memory(error);
}
