#include "table/arrow/nodes.h"

#include <stdlib.h>

enum { MOST_OWN_BUFFERS = 5, FEW_DATA_BUFFERS = 32 };

/* The pointers to the children, and then those to the buffers, follow the children. */
typedef struct {
    arrow_batch *shares;
    slab_piece own[MOST_OWN_BUFFERS];
    size_t own_count;
    arrow_array dictionary;
    arrow_array children[];
} array_node;

/* Likewise, with the strings last. */
typedef struct {
    arrow_schema dictionary;
    arrow_schema children[];
} schema_node;

void arrow_batch_drop(arrow_batch *self)
{
    if (!self || atomic_fetch_sub(&self->holders, 1) > 1)
        return;
    ARROW_RELEASE(&self->array);
    free(self);
}

static void release_array(arrow_array *self)
{
    array_node *node = self->private_data;
    for (int64_t i = 0; i < self->n_children; i++)
        ARROW_RELEASE(&node->children[i]);
    ARROW_RELEASE(&node->dictionary);
    for (size_t i = 0; i < node->own_count; i++)
        piece_release(&node->own[i]);
    arrow_batch_drop(node->shares);
    free(node);
    self->release = NULL;
}

bool arrow_array_make(arrow_array *self, int64_t length, int64_t buffer_count, int64_t child_count, arrow_batch *shares)
{
    array_node *node = calloc(1, sizeof *node + (size_t)child_count * (sizeof(arrow_array) + sizeof(void *)) +
                                     (size_t)buffer_count * sizeof(void *));
    if (!node)
        return false;
    arrow_array **children = (arrow_array **)(void *)(node->children + child_count);
    for (int64_t i = 0; i < child_count; i++)
        children[i] = &node->children[i];
    node->shares = shares;
    if (shares)
        atomic_fetch_add(&shares->holders, 1);
    *self = (arrow_array){.length = length,
                          .n_buffers = buffer_count,
                          .n_children = child_count,
                          .buffers = (const void **)(children + child_count),
                          .children = children,
                          .release = release_array,
                          .private_data = node};
    return true;
}

arrow_array *arrow_array_add_dictionary(arrow_array *self)
{
    return self->dictionary = &((array_node *)self->private_data)->dictionary;
}

void arrow_array_adopt(arrow_array *self, int64_t number, slab_piece bytes)
{
    array_node *node = self->private_data;
    node->own[node->own_count++] = bytes;
    self->buffers[number] = bytes.data;
}

void *arrow_array_add_buffer(arrow_array *self, int64_t number, size_t size, slab_supply *supply)
{
    slab_piece added = {0};
    if (piece_resize(&added, size, supply))
        arrow_array_adopt(self, number, added);
    return added.data;
}

bool arrow_array_share(arrow_array *self, const arrow_array *from, arrow_batch *owner)
{
    if (!arrow_array_make(self, from->length, from->n_buffers, from->n_children, owner))
        return false;
    self->offset = from->offset;
    self->null_count = from->null_count;
    for (int64_t i = 0; i < from->n_buffers; i++)
        self->buffers[i] = from->buffers[i];
    for (int64_t i = 0; i < from->n_children; i++)
        if (!arrow_array_share(self->children[i], from->children[i], owner))
            return false;
    return !from->dictionary || arrow_array_share(arrow_array_add_dictionary(self), from->dictionary, owner);
}

static int64_t count_set_bits(const void *bits, int64_t at, int64_t end)
{
    int64_t count = 0;
    while (at < end) {
        bool has_word = at % 64 == 0 && end - at >= 64;
        count += has_word ? __builtin_popcountll(ARROW_LOAD(uint64_t, bits, at / 64)) : arrow_bit(bits, at);
        at += has_word ? 64 : 1;
    }
    return count;
}

bool arrow_array_trim_views(arrow_array *self)
{
    int64_t count = self->n_buffers - 3;
    if (count <= FEW_DATA_BUFFERS)
        return true;
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (int64_t at = self->offset; at < self->offset + self->length; at++) {
        arrow_view value = ARROW_LOAD(arrow_view, self->buffers[1], at);
        uint32_t if_long = 0 - (uint32_t)(value.size > ARROW_INLINE_SIZE);
        uint32_t low = (uint32_t)value.buffer | ~if_long;
        uint32_t high = (uint32_t)value.buffer & if_long;
        first = low < first ? low : first;
        last = high > last ? high : last;
    }
    const void *old_sizes = self->buffers[2 + count];
    count = last < count ? last + 1 : count;
    self->n_buffers = count + 3;
    int64_t *sizes = arrow_array_add_buffer(self, 2 + count, (size_t)count * sizeof *sizes, NULL);
    for (int64_t i = 0; sizes && i < count; i++)
        sizes[i] = i < first ? 0 : ARROW_LOAD(int64_t, old_sizes, i);
    return sizes;
}

bool arrow_array_slice(arrow_array *self, const arrow_array *from, const arrow_schema *field, int64_t first,
                       int64_t length, arrow_batch *owner)
{
    if (!arrow_array_share(self, from, owner))
        return false;
    self->offset += first;
    self->length = length;
    /* Arrow allows -1 for "not counted", but not every consumer does. */
    arrow_shape shape = arrow_type_of_format(field->format).shape;
    if (shape == SHAPE_NULL)
        self->null_count = length;
    else if (from->null_count == 0 || !arrow_has_validity(shape) || !from->buffers[0])
        self->null_count = 0;
    else
        self->null_count = length - count_set_bits(from->buffers[0], self->offset, self->offset + length);
    return shape != SHAPE_VIEWS || arrow_array_trim_views(self);
}

static void release_schema(arrow_schema *self)
{
    schema_node *node = self->private_data;
    for (int64_t i = 0; i < self->n_children; i++)
        ARROW_RELEASE(&node->children[i]);
    ARROW_RELEASE(&node->dictionary);
    free(node);
    self->release = NULL;
}

bool arrow_schema_make(arrow_schema *self, const char *format, const char *name, const char *metadata,
                       int64_t child_count)
{
    size_t metadata_size = arrow_metadata_size(metadata);
    name = name ? name : "";
    schema_node *node = calloc(1, sizeof *node + (size_t)child_count * (sizeof(arrow_schema) + sizeof(void *)) +
                                      metadata_size + strlen(format) + strlen(name) + 2);
    if (!node)
        return false;
    arrow_schema **children = (arrow_schema **)(void *)(node->children + child_count);
    for (int64_t i = 0; i < child_count; i++)
        children[i] = &node->children[i];
    char *strings = (char *)(children + child_count);
    char *own_name = stpcpy(strings + metadata_size, format) + 1;
    stpcpy(own_name, name);
    *self = (arrow_schema){.format = strings + metadata_size,
                           .name = own_name,
                           .metadata = metadata ? memcpy(strings, metadata, metadata_size) : NULL,
                           .flags = ARROW_NULLABLE,
                           .n_children = child_count,
                           .children = children,
                           .release = release_schema,
                           .private_data = node};
    return true;
}

arrow_schema *arrow_schema_add_dictionary(arrow_schema *self)
{
    return self->dictionary = &((schema_node *)self->private_data)->dictionary;
}

bool arrow_schema_copy(arrow_schema *self, const arrow_schema *from, const char *name)
{
    if (!arrow_schema_make(self, from->format, name, from->metadata, from->n_children))
        return false;
    self->flags = from->flags;
    for (int64_t i = 0; i < from->n_children; i++)
        if (!arrow_schema_copy(self->children[i], from->children[i], from->children[i]->name))
            return false;
    return !from->dictionary ||
           arrow_schema_copy(arrow_schema_add_dictionary(self), from->dictionary, from->dictionary->name);
}
