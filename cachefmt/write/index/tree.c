/* Writes nodes. A tree grows from its leaves up, with one open node on each level, so any size takes little memory. */
#include "write/index/shard.h"

static node_kind kind_of(const shard_builder *self)
{
    return keeps_overlaps(self->index) ? NODE_SPANS : NODE_STEPS;
}

/* Starts a node with its references, and returns room for `rest` bytes after them. */
static uint8_t *open_node(shard_builder *self, node_kind kind, const uint64_t *references, size_t count, size_t rest)
{
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= references[i];
    unsigned reference_size = bytes_needed(all);
    size_t size = NODE_HEAD_SIZE + count * reference_size + rest;
    uint8_t *node = lrd_reserve(&self->bytes.tail, size);
    if (!node)
        return NULL;
    store(node + NODE_SIZE_AT, size, 4);
    node[NODE_KIND_AT] = (uint8_t)kind;
    node[NODE_COUNT_AT] = (uint8_t)count;
    node[NODE_REFERENCE_SIZE_AT] = (uint8_t)reference_size;
    for (size_t i = 0; i < count; i++)
        store(node + NODE_HEAD_SIZE + i * reference_size, references[i], 8);
    return node + size - rest;
}

static larder_status close_node(shard_builder *self)
{
    lrd_buffer *tail = &self->bytes.tail;
    uint8_t *node = tail->data + tail->size;
    size_t size = load(node + NODE_SIZE_AT, 4);
    seal(self->writer->hardware_crc, node, size, self->place + spool_size(&self->bytes));
    tail->size += size;
    return spool_settle(&self->bytes, &self->error);
}

larder_status lrd_put_list(shard_builder *self, const uint64_t *rows, size_t count, bool is_last)
{
    if (!open_node(self, is_last ? NODE_LIST_END : NODE_LIST, rows, count, 0))
        return lrd_fail_memory(&self->error);
    return close_node(self);
}

static larder_status put_level(shard_builder *self, tree_level *level, larder_text key, uint64_t *reference)
{
    size_t bounds = level->count * bounds_for_each(kind_of(self));
    size_t rest = bounds * (WORD_SIZE + 1) + text_stored_size(key) + level->tails.size;
    uint8_t *out = open_node(self, kind_of(self), level->references, level->count, rest);
    if (!out || level->tails.failed || level->start.failed || level->end.failed)
        return lrd_fail_memory(&self->error);
    memcpy(out, level->words, bounds * WORD_SIZE);
    memcpy(out + bounds * WORD_SIZE, level->sizes, bounds);
    out = text_put(out + bounds * (WORD_SIZE + 1), key);
    memcpy(out, lrd_buffer_text(&level->tails).data, level->tails.size);
    level->count = level->tails.size = 0;
    *reference = next_node_reference(self);
    return close_node(self);
}

static void set_bound(tree_level *level, size_t at, larder_text bound)
{
    level->words[at] = bound_word(bound);
    level->sizes[at] = bound_size(bound);
    if (bound.size > WORD_SIZE)
        lrd_put_text(&level->tails, (larder_text){bound.data + WORD_SIZE, bound.size - WORD_SIZE});
}

static larder_text latest_end(const tree_level *level)
{
    return level->endless ? (larder_text){NULL, 0} : lrd_buffer_text(&level->end);
}

static void add_entry(tree_level *level, node_kind kind, larder_text start, larder_text end, uint64_t reference)
{
    size_t at = level->count++;
    level->references[at] = reference;
    if (!at) {
        level->start.size = 0;
        lrd_put(&level->start, start.data, start.size);
    }
    set_bound(level, at * bounds_for_each(kind), start);
    if (kind == NODE_STEPS)
        return;
    set_bound(level, 2 * at + 1, end);
    if (!at || bound_compare(end, latest_end(level)) > 0) {
        level->endless = !end.data;
        level->end.size = 0;
        lrd_put(&level->end, end.data, end.size);
    }
}

/* Writes a level's node, and enters it in the level above. */
// NOLINTNEXTLINE(misc-no-recursion): each call goes up one level
static larder_status raise_level(shard_builder *self, size_t number)
{
    tree_level *level = &self->levels[number];
    if (level[1].count == NODE_FANOUT)
        LRD_TRY(raise_level(self, number + 1));
    uint64_t reference = 0;
    LRD_TRY(put_level(self, level, (larder_text){NULL, 0}, &reference));
    add_entry(level + 1, kind_of(self), lrd_buffer_text(&level->start), latest_end(level), reference);
    self->top_level = larger(self->top_level, number + 1);
    return LARDER_OK;
}

larder_status lrd_tree_add(shard_builder *self, larder_text start, larder_text end, uint64_t reference)
{
    if (self->levels[0].count == NODE_FANOUT)
        LRD_TRY(raise_level(self, 0));
    add_entry(&self->levels[0], kind_of(self), start, end, reference);
    return LARDER_OK;
}

larder_status lrd_tree_finish(shard_builder *self, larder_text key, uint64_t *root)
{
    for (size_t number = 0; number < self->top_level; number++)
        LRD_TRY(raise_level(self, number));
    tree_level *top = &self->levels[self->top_level];
    self->top_level = 0;
    return put_level(self, top, key, root);
}

void lrd_tree_release(shard_builder *self)
{
    for (tree_level *level = self->levels; level < self->levels + DEEPEST_LEVEL; level++) {
        lrd_buffer_release(&level->tails);
        lrd_buffer_release(&level->start);
        lrd_buffer_release(&level->end);
    }
}
