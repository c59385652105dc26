/* Sixteen bytes at a time, in the compiler's vectors. JSON's tokens are short, so wider ones gain nothing. */
#ifndef TABLE_JSON_LANES_H
#define TABLE_JSON_LANES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LANE_COUNT = 16 };

typedef unsigned char lanes __attribute__((vector_size(LANE_COUNT)));
typedef signed char lane_flags __attribute__((vector_size(LANE_COUNT))); /* what a comparison gives */

static inline lanes lanes_load(const char *at)
{
    lanes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* One bit for each lane, the first lane's lowest. */
static inline unsigned lanes_mask(lane_flags flags)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)flags);
#else
    /* With each lane cut down to its own bit, one multiplication sums eight of them. */
    flags &= (lane_flags){1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128};
    const uint64_t sum = 0x0101010101010101;
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof halves);
    return (unsigned)((halves[0] * sum >> 56) | (halves[1] * sum >> 56 << 8));
#endif
}

/* May read a vector's width past the first difference, or the end. */
static inline bool lanes_equal(const char *a, const char *b, size_t size)
{
    for (size_t done = 0;; done += LANE_COUNT) {
        unsigned differing = lanes_mask(lanes_load(a + done) != lanes_load(b + done));
        if (differing)
            return done + (size_t)__builtin_ctz(differing) >= size;
        if (done + LANE_COUNT >= size)
            return true;
    }
}

#endif
