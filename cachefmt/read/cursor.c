#include "read/cursor.h"

#include <stdlib.h>

enum { ARENA_PAGE_SIZE = 64 << 10 };

typedef struct arena_page {
    struct arena_page *next;
    size_t used;
    size_t capacity;
    uint8_t bytes[];
} arena_page;

static void free_pages(arena_page *page)
{
    while (page) {
        arena_page *next = page->next;
        free(page);
        page = next;
    }
}

/* Keeps the last page, which is the largest, so that a warm cursor allocates nothing. */
void lrd_arena_empty(row_arena *arena)
{
    if (!arena->pages)
        return;
    free_pages(arena->pages->next);
    arena->pages->next = NULL;
    arena->pages->used = 0;
}

static const uint8_t *arena_copy(row_arena *arena, const uint8_t *row, size_t size)
{
    arena_page *page = arena->pages;
    if (!page || page->capacity - page->used < size) {
        size_t capacity = size + (page ? 2 * page->capacity : ARENA_PAGE_SIZE);
        page = malloc(sizeof *page + capacity + LRD_SLACK);
        if (!page)
            return NULL;
        *page = (arena_page){.next = arena->pages, .capacity = capacity};
        arena->pages = page;
    }
    page->used += size;
    return memcpy(page->bytes + page->used - size, row, size);
}

/* Measuring loads a vector that may reach into a block that another thread is mirroring, and ignores those bytes. */
__attribute__((no_sanitize("thread"))) larder_status lrd_unpack_row(larder_cursor *cursor, uint64_t offset,
                                                                    row_arena *arena, const uint8_t **row)
{
    const larder_cache *cache = cursor->cache;
    lrd_blocks *blocks = cache->blocks;
    block_decoder *decoder = &cursor->decoder;
    if (is_mirrored(blocks, offset)) {
        *row = blocks->mirror + offset;
        /* A short row's ends are not zero, so they are mirrored already. Another's zeros might not be. */
        bool is_short = row_is_short(*row);
        size_t size = row_measure(*row, cache->rows_end - offset, cache->columns);
        bool sound = size && (LIKELY(is_short) || is_settled(blocks, offset, size));
        return sound ? LARDER_OK : lrd_damaged(cache, &cursor->error, "row", offset);
    }
    if (!decoder_holds(decoder, offset)) {
        LRD_TRY(lrd_load_block(cache, decoder, offset >> blocks->format.shift, &cursor->error));
        if (!cursor->scan_end) /* a scan never comes back */
            lrd_offer_block(blocks, decoder);
    }
    size_t at = offset - decoder->start;
    size_t size =
        at < decoder->rows.size ? row_measure(decoder->rows.data + at, decoder->rows.size - at, cache->columns) : 0;
    if (!size)
        return lrd_damaged(cache, &cursor->error, "row", offset);
    *row = arena_copy(arena, decoder->rows.data + at, size);
    return *row ? LARDER_OK : lrd_fail_memory(&cursor->error);
}

static void compare_notations(larder_cursor *cursor)
{
    const larder_column *columns = cursor->cache->info.layout.columns;
    cursor->spells_as_stored = true;
    for (size_t i = 0; i < cursor->index->part_count; i++)
        if (cursor->notations[i] != columns[cursor->index->columns[i]].notation &&
            !lrd_key_rule_is_textual(cursor->index->rules[i]))
            cursor->spells_as_stored = false;
    cursor->has_usual_way = cursor->spells_as_stored && cursor->index->kind == LARDER_INDEX_EQUAL &&
                            cursor->stride == 1 && cursor->cache->hardware_crc && !cursor->cache->blocks;
}

larder_status larder_cursor_open(larder_cache *cache, size_t index, larder_cursor **cursor, larder_error *error)
{
    *cursor = NULL;
    const larder_layout *layout = &cache->info.layout;
    if (index && index >= layout->index_count)
        return lrd_fail(error, LARDER_BAD_CALL, "%s has no index number %zu; it has %zu, counted from 0",
                        cache->name.text, index, layout->index_count);
    larder_cursor *self = calloc(1, sizeof *self);
    if (!self)
        return lrd_fail_memory(error);
    self->cache = cache;
    if (layout->index_count) {
        self->index = &layout->indexes[index];
        self->view = &cache->views[index];
        self->stride = self->index->part_count + (self->index->kind != LARDER_INDEX_EQUAL);
        self->probe_rule = self->index->kind == LARDER_INDEX_CIDR ? LARDER_RULE_IP : self->index->probe_rule;
        self->usual = (usual_way){cache->bytes,   cache->rows_end,         cache->row_reach,
                                  cache->columns, self->index->columns[0], self->index->rules[0],
                                  *self->view};
        compare_notations(self);
    }
    *cursor = self;
    return LARDER_OK;
}

void larder_cursor_close(larder_cursor *cursor)
{
    if (!cursor)
        return;
    lrd_buffer_release(&cursor->search_list);
    lrd_buffer_release(&cursor->pending);
    lrd_buffer_release(&cursor->keys);
    lrd_buffer_release(&cursor->stored_key);
    lrd_decoder_release(&cursor->decoder);
    free_pages(cursor->found_rows.pages);
    free_pages(cursor->handed_rows.pages);
    free(cursor);
}

void lrd_cursor_rewind(larder_cursor *cursor)
{
    cursor_stop(cursor);
    cursor->keys.size = 0;
    lrd_arena_empty(&cursor->found_rows);
}

const larder_error *larder_cursor_error(const larder_cursor *cursor)
{
    return &cursor->error;
}

larder_status larder_cursor_set_notation(larder_cursor *cursor, size_t part, larder_notation notation)
{
    if (part >= cursor->stride)
        return lrd_fail(&cursor->error, LARDER_BAD_CALL, "the key has no part number %zu; it has %zu, counted from 0",
                        part, cursor->stride);
    cursor->notations[part] = notation;
    compare_notations(cursor);
    return LARDER_OK;
}

larder_status larder_cursor_set_within(larder_cursor *cursor, uint64_t seconds)
{
    if (!cursor->index || cursor->index->kind != LARDER_INDEX_AS_OF || !lrd_key_rule_is_temporal(cursor->probe_rule))
        return lrd_fail(&cursor->error, LARDER_BAD_CALL, "--within needs an --as-of index over dates or timestamps");
    cursor->has_within = true;
    cursor->within = seconds;
    return LARDER_OK;
}
