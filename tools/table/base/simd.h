/* Passes over text that run a vector at a time. Each may read up to BUFFER_SLACK bytes past the text's end. */
#ifndef TABLE_BASE_SIMD_H
#define TABLE_BASE_SIMD_H

#include "table/base/buffer.h"

/* Marks a function that is compiled for AVX2, and may run only where use_vectors() says so. */
#if defined(__x86_64__)
#define WITH_VECTORS __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#else
#define WITH_VECTORS
#endif

/* For a loop that is written once, and inlined into a caller for each kind of processor. */
#define KERNEL static inline __attribute__((always_inline))

/* False on an older processor, and when LARDER_CPU=portable. */
bool use_vectors(void);

/* As mempcpy, but far faster for short text: it copies whole steps, a constant multiple of 16 up to BUFFER_SLACK. */
KERNEL char *copy_in_steps(char *to, const char *from, size_t size, size_t stride)
{
    typedef struct {
        char bytes __attribute__((vector_size(32)));
    } __attribute__((packed, may_alias)) piece;
    size_t done = 0;
    do {
        size_t i = 0;
        for (; i + sizeof(piece) <= stride; i += sizeof(piece))
            ((piece *)(to + done + i))->bytes = ((const piece *)(from + done + i))->bytes;
        memcpy(to + done + i, from + done + i, stride - i);
        done += stride;
    } while (__builtin_expect(done < size, 0));
    return to + size;
}

/* Each bit becomes the XOR of itself and all below it: from the quotes of a block, what lies within them. */
static inline uint64_t portable_prefix_xor(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* LF, CRLF and a lone CR each end a line. */
uint64_t count_line_ends(const char *text, size_t size);

/* The size of the longest start of `text` that is valid UTF-8. This one reads nothing past the end. */
size_t valid_utf8_size(const char *text, size_t size);

#endif
