/*
 * Memory for the buffers of arrays. Fresh memory costs the kernel far less on huge pages, but one buffer is too small
 * to fill such a page. So buffers are pieces of slabs, and a slab lasts as long as any of its pieces.
 */
#ifndef TABLE_ARROW_SLAB_H
#define TABLE_ARROW_SLAB_H

#include <pthread.h>

#include "table/base/buffer.h"

typedef struct slab slab;

/* Any thread may use it. All zeros, and then PTHREAD_MUTEX_INITIALIZER, is empty. */
typedef struct {
    pthread_mutex_t lock;
    slab *current;
    size_t given; /* bytes, so far */
} slab_supply;

/* Its pieces outlive it. */
void slab_supply_release(slab_supply *self);

/* Like a buffer, it has BUFFER_SLACK bytes past its capacity. All zeros is empty. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
    slab *holder;
} slab_piece;

/* Moves the bytes to a new piece, which has a slab of its own if `supply` is NULL. False if memory ran out. */
bool piece_resize(slab_piece *self, size_t capacity, slab_supply *supply);

/* Room for `extra` bytes at the end, or NULL. A piece that must grow for them makes room for `expected` in all. */
char *piece_reserve(slab_piece *self, size_t extra, size_t expected, slab_supply *supply);

/* The bytes that it has now, for reading. They stay, whatever becomes of `self`, until the result is released. */
slab_piece piece_share(const slab_piece *self);
void piece_release(slab_piece *self);

#endif
