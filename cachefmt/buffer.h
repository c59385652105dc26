/*
 * Growing memory; all zeros is an empty buffer. Running out of memory sets `failed` and drops the bytes, so a loop
 * can append freely and check once. A large buffer lies in huge pages of its own, which go back when it is released.
 */
#ifndef CACHEFMT_BUFFER_H
#define CACHEFMT_BUFFER_H

#include "format/bytes.h"

/* This many bytes past the capacity may be read and written, so that copies can go a vector at a time. */
enum { LRD_SLACK = 64 };

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} lrd_buffer;

/* Copies bytes that are usually few, between places that both have slack. */
ALWAYS_INLINE void copy_short(uint8_t *out, const uint8_t *bytes, size_t size)
{
    memcpy(out, bytes, LRD_SLACK);
    if (UNLIKELY(size > LRD_SLACK))
        memcpy(out, bytes, size);
}

uint8_t *lrd_buffer_grow(lrd_buffer *self, size_t extra);
void lrd_buffer_release(lrd_buffer *self);

/* Room for `extra` bytes at the end, or NULL. The caller adds what it used to `size`. */
static inline uint8_t *lrd_reserve(lrd_buffer *self, size_t extra)
{
    return LIKELY(self->capacity - self->size > extra) ? self->data + self->size : lrd_buffer_grow(self, extra);
}

/* Adds `size` bytes for the caller to fill. */
static inline void *lrd_extend(lrd_buffer *self, size_t size)
{
    uint8_t *room = lrd_reserve(self, size);
    if (room)
        self->size += size;
    return room;
}

/* Empties the buffer, and makes it `size` bytes for the caller to fill. */
static inline void *lrd_refill(lrd_buffer *self, size_t size)
{
    self->size = 0;
    return lrd_extend(self, size);
}

static inline void lrd_put(lrd_buffer *self, const void *bytes, size_t size)
{
    void *room = lrd_extend(self, size);
    if (room && bytes)
        copy_bytes(room, bytes, size);
}

static inline void lrd_put_varint(lrd_buffer *self, uint64_t value)
{
    uint8_t *room = lrd_reserve(self, LONGEST_VARINT);
    if (room)
        self->size = (size_t)(varint_put(room, value) - self->data);
}

static inline void lrd_put_text(lrd_buffer *self, larder_text text)
{
    uint8_t *room = lrd_reserve(self, LONGEST_VARINT + text.size);
    if (room)
        self->size = (size_t)(text_put(room, text) - self->data);
}

/* With its terminator. */
static inline void lrd_put_string(lrd_buffer *self, const char *string)
{
    lrd_put_text(self, (larder_text){string, string ? strlen(string) + 1 : 0});
}

/* These two never give NULL. */
static inline larder_text lrd_buffer_part(const lrd_buffer *self, size_t start, size_t size)
{
    return (larder_text){self->data ? (const char *)self->data + start : "", size};
}

static inline larder_text lrd_buffer_text(const lrd_buffer *self)
{
    return lrd_buffer_part(self, 0, self->size);
}

#endif
