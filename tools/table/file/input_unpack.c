/* Decompressing an input. Both formats may hold several members, one after another, and nothing else. */
#include <zstd.h>
#include <zstd_errors.h>

#include "table/base/libisal.h"
#include "table/file/input_stage.h"

typedef struct unpacker unpacker;

struct unpacker {
    input_stage base;
    const char *format;
    /* Takes what it can from the stage below, which may be nothing, and keeps `within_member` up. */
    larder_status (*step)(unpacker *self, char *into, size_t capacity, size_t *size, larder_error *error);
    bool within_member;
};

static larder_status damaged(const unpacker *self, const char *cause, larder_error *error)
{
    return fail(error, LARDER_MALFORMED, "%s: the %s data is damaged (%s); get the file again", self->base.name,
                self->format, cause);
}

static larder_status trailing_bytes(const unpacker *self, larder_error *error)
{
    return fail(
        error, LARDER_MALFORMED,
        "%s: other bytes follow the end of the %s data, so the file is damaged or was appended to; get it again",
        self->base.name, self->format);
}

static larder_status unpack(input_stage *base, char *into, size_t capacity, size_t *size, larder_error *error)
{
    unpacker *self = (unpacker *)base;
    input_stage *below = base->below;
    for (*size = 0;;) {
        larder_status status = LARDER_OK;
        if (self->within_member || stage_ahead(below).size)
            status = self->step(self, into, capacity, size, error);
        if (status || *size)
            return status;
        if (stage_ahead(below).size)
            continue;
        if (below->at_end)
            break;
        if ((status = stage_read_ahead(below, error)))
            return status;
    }
    if (self->within_member)
        return fail(error, LARDER_MALFORMED, "%s: the %s data is cut off before its end; get the whole file",
                    base->name, self->format);
    return LARDER_OK;
}

/* ---- gzip ---- */

typedef struct {
    unpacker base;
    struct inflate_state state;
} gzip_unpacker;

enum { GZIP_HEADER_CRC = 2, GZIP_EXTRA = 4, GZIP_NAME = 8, GZIP_COMMENT = 16, LONGEST_GZIP_HEADER = 1 << 20 };

/* The size of the header at the start of `bytes`, or 0 if it is unfinished. */
static size_t gzip_header_size(larder_text bytes)
{
    const uint8_t *header = (const uint8_t *)bytes.data;
    size_t size = 10;
    if (bytes.size < size + 2)
        return 0;
    if (header[3] & GZIP_EXTRA)
        size += 2U + header[size] + ((size_t)header[size + 1] << 8);
    for (unsigned string = GZIP_NAME; string <= GZIP_COMMENT; string <<= 1)
        if (header[3] & string && size <= bytes.size)
            size += strnlen(bytes.data + size, bytes.size - size) + 1;
    size += header[3] & GZIP_HEADER_CRC;
    return size <= bytes.size ? size : 0;
}

/* ISA-L 2.30 loses its place in a header that comes in two reads, so it is only shown what follows one. */
static larder_status gzip_begin_member(gzip_unpacker *self, larder_error *error)
{
    input_stage *below = self->base.base.below;
    for (;;) {
        larder_text bytes = stage_ahead(below);
        if (memcmp(bytes.data, "\x1f\x8b\x08", bytes.size < 3 ? bytes.size : 3) != 0)
            return trailing_bytes(&self->base, error);
        size_t size = gzip_header_size(bytes);
        if (size || below->at_end) {
            below->taken += size ? size : bytes.size;
            break;
        }
        if (bytes.size > LONGEST_GZIP_HEADER)
            return damaged(&self->base, "a header has no end", error);
        larder_status status = stage_read_ahead(below, error);
        if (status)
            return status;
    }
    libisal->isal_inflate_init(&self->state);
    self->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->base.within_member = true;
    return LARDER_OK;
}

static larder_status gzip_step(unpacker *base, char *into, size_t capacity, size_t *size, larder_error *error)
{
    gzip_unpacker *self = (gzip_unpacker *)base;
    larder_status status = base->within_member ? LARDER_OK : gzip_begin_member(self, error);
    if (status)
        return status;
    larder_text packed = stage_ahead(base->base.below);
    struct inflate_state *state = &self->state;
    state->next_in = (uint8_t *)packed.data;
    state->avail_in = (uint32_t)packed.size;
    state->next_out = (uint8_t *)into;
    state->avail_out = capacity < INT32_MAX ? (uint32_t)capacity : INT32_MAX;
    int result = libisal->isal_inflate(state);
    if (result != ISAL_DECOMP_OK)
        return damaged(base, result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong" : "a block is invalid", error);
    base->base.below->taken += packed.size - state->avail_in;
    base->within_member = state->block_state != ISAL_BLOCK_FINISH;
    *size = (size_t)((char *)state->next_out - into);
    return LARDER_OK;
}

larder_status stage_add_gzip(input_stage **top, larder_error *error)
{
    if (libisal_load(error))
        return error->status;
    gzip_unpacker *self = stage_add(top, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->base.base.produce = unpack;
    self->base.format = "gzip";
    self->base.step = gzip_step;
    return LARDER_OK;
}

/* ---- zstd ---- */

typedef struct {
    unpacker base;
    ZSTD_DCtx *context;
} zstd_unpacker;

static larder_status zstd_failure(const unpacker *self, size_t result, larder_error *error)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_memory_allocation:
        return fail_memory(error);
    case ZSTD_error_prefix_unknown:
        return trailing_bytes(self, error);
    case ZSTD_error_frameParameter_windowTooLarge:
        return fail(error, LARDER_LIMIT,
                    "%s needs a zstd window past the limit of 128 MiB; pipe it through zstd -dc --long=31",
                    self->base.name);
    default:
        return damaged(self, ZSTD_getErrorName(result), error);
    }
}

static larder_status zstd_step(unpacker *base, char *into, size_t capacity, size_t *size, larder_error *error)
{
    larder_text packed = stage_ahead(base->base.below);
    ZSTD_inBuffer from = {packed.data, packed.size, 0};
    ZSTD_outBuffer to = {.size = capacity};
    to.dst = into;
    size_t result = ZSTD_decompressStream(((zstd_unpacker *)base)->context, &to, &from);
    if (ZSTD_isError(result))
        return zstd_failure(base, result, error);
    base->base.below->taken += from.pos;
    base->within_member = result != 0;
    *size = to.pos;
    return LARDER_OK;
}

static void zstd_release(input_stage *base)
{
    ZSTD_freeDCtx(((zstd_unpacker *)base)->context);
}

larder_status stage_add_zstd(input_stage **top, larder_error *error)
{
    zstd_unpacker *self = stage_add(top, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->base.base.produce = unpack;
    self->base.base.release = zstd_release;
    self->base.format = "zstd";
    self->base.step = zstd_step;
    self->context = ZSTD_createDCtx();
    return self->context ? LARDER_OK : fail_memory(error);
}
