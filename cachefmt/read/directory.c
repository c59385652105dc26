/* The header and the directory, which are all that opening reads. */
#include <inttypes.h>
#include <stdlib.h>

#include "format/file.h"
#include "format/index.h"
#include "format/layout.h"
#include "read/blocks.h"
#include "read/cache.h"

enum { LONGEST_PREFETCH = 8 * CACHE_LINE };

typedef struct {
    larder_cache *cache;
    uint64_t directory_at;
    uint64_t next_region; /* regions follow one another, so only their sizes are stored */
    bool fits;
    larder_error *error;
} parser;

static larder_status malformed(const parser *self)
{
    return lrd_damaged(self->cache, self->error, "directory", self->directory_at);
}

static larder_status too_new(const larder_cache *cache, const char *what, uint64_t number, larder_error *error)
{
    return lrd_fail(error, LARDER_UNSUPPORTED, "%s needs a newer larder than " LARDER_VERSION ": it has %s %" PRIu64,
                    cache->name.text, what, number);
}

static larder_status read_header(larder_cache *cache, uint64_t *directory_at, larder_error *error)
{
    static const uint8_t trailer[TRAILER_SIZE];
    const uint8_t *bytes = cache->bytes;
    if (!cache->size || memcmp(bytes, FILE_MAGIC, smaller(cache->size, MAGIC_SIZE)) != 0)
        return lrd_fail(error, LARDER_MALFORMED, "%s is not a cache: %s. Make one with `larder build`",
                        cache->name.text, cache->size ? "it does not begin as one" : "it is empty");
    if (cache->size < HEADER_SIZE + TRAILER_SIZE)
        return lrd_fail(error, LARDER_DAMAGED, "%s is damaged: it is cut off after %" PRIu64 " bytes. Build it again",
                        cache->name.text, cache->size);
    if (!is_sealed(cache->hardware_crc, bytes + MAGIC_SIZE, HEADER_SIZE - MAGIC_SIZE, MAGIC_SIZE))
        return lrd_damaged(cache, error, "header", 0);
    cache->info.format_version = (unsigned)load(bytes + HEADER_VERSION_AT, 4);
    if (cache->info.format_version != FORMAT_VERSION)
        return too_new(cache, "format version", cache->info.format_version, error);
    uint64_t size = load(bytes + HEADER_FILE_SIZE_AT, 8);
    if (size != cache->size)
        return lrd_fail(error, LARDER_DAMAGED,
                        "%s is damaged: it %s %" PRIu64 " bytes, and should have %" PRIu64 ". Copy or build it again",
                        cache->name.text, cache->size < size ? "is cut off after" : "has", cache->size, size);
    if (memcmp(bytes + size - TRAILER_SIZE, trailer, TRAILER_SIZE) != 0)
        return lrd_damaged(cache, error, "trailer", size - TRAILER_SIZE);
    *directory_at = load(bytes + HEADER_DIRECTORY_AT, 8);
    if (*directory_at < HEADER_SIZE || *directory_at >= size - TRAILER_SIZE - SEAL_SIZE)
        return lrd_damaged(cache, error, "header", 0);
    return LARDER_OK;
}

/* Claims the next `count` items of the file, and returns where they start. */
static uint64_t take_region(parser *self, uint64_t count, uint64_t item_size)
{
    uint64_t start = self->next_region;
    if (count > (self->directory_at - start) / item_size)
        self->fits = false;
    else
        self->next_region += count * item_size;
    return start;
}

static void skip_padding(parser *self)
{
    take_region(self, -self->next_region % BUCKET_SIZE, 1);
}

static uint32_t take_small(byte_reader *body)
{
    uint64_t value = take_varint(body);
    body->failed |= value > INT32_MAX;
    return (uint32_t)value & INT32_MAX;
}

/* Strings are stored with their terminator. */
static const char *take_string(byte_reader *body)
{
    larder_text text = take_text(body);
    if (text.data && (!text.size || text.data[text.size - 1] != '\0'))
        body->failed = true;
    return body->failed ? NULL : text.data;
}

static larder_status read_about(parser *self, byte_reader *body)
{
    larder_info *info = &self->cache->info;
    const uint8_t *id = self->cache->id = take_bytes(body, ID_BYTES);
    info->built = (int64_t)take_varint(body);
    info->source = take_string(body);
    info->unicode_version = take_string(body);
    if (!id || !info->source || !info->unicode_version)
        return malformed(self);
    for (size_t i = 0; i < LARDER_ID_SIZE - 1; i++)
        info->id[i] = "0123456789abcdef"[i % 2 ? id[i / 2] & 0xf : id[i / 2] >> 4];
    if (strcmp(info->unicode_version, KEY_UNICODE_VERSION) != 0)
        return lrd_fail(self->error, LARDER_UNSUPPORTED,
                        "%s has keys of Unicode %s, and this larder knows " KEY_UNICODE_VERSION ". Build it again",
                        self->cache->name.text, lrd_show_string(info->unicode_version).text);
    return LARDER_OK;
}

static larder_status read_columns(parser *self, byte_reader *body)
{
    larder_cache *cache = self->cache;
    cache->columns = take_small(body);
    if (!cache->columns || cache->columns > LARDER_MAX_COLUMNS)
        return malformed(self);
    larder_column *columns = lrd_refill(&cache->column_list, cache->columns * sizeof *columns);
    if (!columns)
        return lrd_fail_memory(self->error);
    for (larder_column *column = columns; column < columns + cache->columns; column++) {
        column->name = take_string(body);
        uint32_t type = take_small(body);
        column->type = type <= LARDER_TYPE_CELL ? (larder_type)type : LARDER_TYPE_TEXT;
        column->notation = take_small(body);
        column->precision = (uint32_t)take_varint(body);
        column->scale = (uint32_t)take_varint(body);
        column->native = take_string(body);
    }
    cache->info.layout.columns = columns;
    cache->info.layout.column_count = cache->columns;
    return LARDER_OK;
}

static larder_status read_rows(parser *self, byte_reader *body)
{
    larder_cache *cache = self->cache;
    cache->info.rows = take_varint(body);
    uint64_t size = take_varint(body);
    cache->slice_count = take_varint(body);
    larder_text compression = take_text(body);
    if (size > INT64_MAX / 2 || cache->info.rows > size || cache->slice_count > cache->info.rows)
        return malformed(self);
    cache->rows_end = HEADER_SIZE + size;
    cache->row_base = cache->bytes;
    cache->row_reach = smaller(size / larger(cache->info.rows, 1) * 9 / 8, LONGEST_PREFETCH);
    if (!compression.data) {
        take_region(self, size, 1);
        cache->stored_rows_end = cache->rows_end;
    } else {
        byte_reader details = reader_of(compression);
        uint32_t codec = take_small(&details);
        if (codec != CODEC_ZSTD)
            return too_new(cache, "codec", codec, self->error);
        cache->info.compression = (int)take_small(&details);
        unsigned shift = take_small(&details);
        take_region(self, take_varint(&details), 1);
        larder_text dictionary = take_text(&details);
        if (details.failed || shift < SMALLEST_BLOCK_SHIFT || shift > LARGEST_BLOCK_SHIFT)
            return malformed(self);
        cache->stored_rows_end = take_region(self, block_count(cache->rows_end, shift) + 1, BLOCK_ENTRY_SIZE);
        if (self->fits)
            LRD_TRY(lrd_blocks_open(cache, shift, dictionary, self->error));
    }
    cache->info.rows_size = self->next_region - HEADER_SIZE;
    cache->slices_at = take_region(self, cache->slice_count, SLICE_ENTRY_SIZE);
    skip_padding(self);
    return LARDER_OK;
}

static void read_definition(byte_reader *body, larder_index *index)
{
    *index = (larder_index){.kind = (larder_index_kind)take_small(body)};
    index->part_count = take_small(body);
    for (size_t i = 0; i < index->part_count && i < LARDER_MAX_KEY_PARTS; i++) {
        index->columns[i] = take_small(body);
        index->rules[i] = take_small(body);
    }
    index->from_column = take_small(body);
    index->to_column = take_small(body);
    index->probe_rule = take_small(body);
    index->bounds = take_small(body);
    index->duplicates = (larder_ties)take_small(body);
    index->overlaps = (larder_ties)take_small(body);
}

static void read_shard(parser *self, byte_reader *body, shard_view *shard)
{
    shard->nodes_size = take_varint(body);
    shard->homes = take_varint(body);
    shard->bucket_count = take_varint(body);
    uint64_t reference_size = take_varint(body);
    body->failed |= !shard->homes || shard->homes > shard->bucket_count || reference_size < SMALLEST_SLOT_REFERENCE ||
                    reference_size > sizeof(uint64_t);
    shard->reference_size = (uint8_t)reference_size;
    shard->slots = (uint8_t)slots_for(shard->reference_size);
    shard->slot_mask = (uint16_t)((1U << smaller(shard->slots, VECTOR_SIZE)) - 1);
    shard->start = self->cache->bytes + take_region(self, shard->nodes_size, 1);
    skip_padding(self);
    shard->buckets = self->cache->bytes + take_region(self, shard->bucket_count, BUCKET_SIZE);
}

static larder_status read_index(parser *self, byte_reader *body)
{
    larder_cache *cache = self->cache;
    size_t number = cache->info.layout.index_count;
    if (number == LARDER_MAX_INDEXES)
        return malformed(self);
    larder_index *index = lrd_extend(&cache->index_list, sizeof *index);
    if (!index)
        return lrd_fail_memory(self->error);
    read_definition(body, index);
    index_view *view = &cache->views[number];
    view->seed = take_varint(body);
    cache->index_keys[number] = take_varint(body);
    size_t shard_count = take_small(body);
    if (shard_count != 1 && shard_count != SHARD_COUNT)
        return malformed(self);
    view->shard_mask = shard_count - 1;
    view->shards = malloc(shard_count * sizeof *view->shards);
    if (!view->shards)
        return lrd_fail_memory(self->error);
    uint64_t start = self->next_region;
    for (size_t i = 0; i < shard_count; i++) {
        read_shard(self, body, &view->shards[i]);
        view->shards[i].place = (uint32_t)shard_place(number, i);
    }
    cache->index_sizes[number] = self->next_region - start;
    cache->info.layout.indexes = (const larder_index *)cache->index_list.data;
    cache->info.layout.index_count++;
    return LARDER_OK;
}

static larder_status read_sections(parser *self, byte_reader *directory)
{
    static larder_status (*const readers[])(parser *, byte_reader *) = {[SECTION_ABOUT] = read_about,
                                                                        [SECTION_COLUMNS] = read_columns,
                                                                        [SECTION_ROWS] = read_rows,
                                                                        [SECTION_INDEX] = read_index};
    uint64_t expected = SECTION_ABOUT;
    while (directory->at < directory->end) {
        uint64_t kind = take_varint(directory);
        uint64_t flags = take_varint(directory);
        larder_text content = take_text(directory);
        if (!content.data || (kind <= SECTION_INDEX && kind != expected))
            return malformed(self);
        if (kind > SECTION_INDEX && flags & SECTION_REQUIRED)
            return too_new(self->cache, "a section of kind", kind, self->error);
        if (kind > SECTION_INDEX)
            continue;
        byte_reader body = reader_of(content);
        LRD_TRY(readers[expected](self, &body));
        if (body.failed || !self->fits)
            return malformed(self);
        expected = smaller(expected + 1, SECTION_INDEX);
    }
    return expected == SECTION_INDEX ? LARDER_OK : malformed(self);
}

larder_status lrd_read_directory(larder_cache *cache, larder_error *error)
{
    parser self = {.cache = cache, .next_region = HEADER_SIZE, .fits = true, .error = error};
    LRD_TRY(read_header(cache, &self.directory_at, error));
    size_t size = cache->size - TRAILER_SIZE - self.directory_at;
    if (!is_sealed(cache->hardware_crc, cache->bytes + self.directory_at, size, self.directory_at))
        return malformed(&self);
    lrd_put(&cache->directory, cache->bytes + self.directory_at + SEAL_SIZE, size - SEAL_SIZE);
    if (cache->directory.failed)
        return lrd_fail_memory(error);
    byte_reader directory = reader_of(lrd_buffer_text(&cache->directory));
    LRD_TRY(read_sections(&self, &directory));

    larder_error reason;
    if (lrd_check_layout(&cache->info.layout, &reason) != LARDER_OK)
        return lrd_fail(error, LARDER_UNSUPPORTED, "%s may need a newer larder than " LARDER_VERSION ": %s",
                        cache->name.text, reason.message);
    cache->info.file_size = cache->size;
    cache->info.index_sizes = cache->index_sizes;
    cache->info.index_keys = cache->index_keys;
    return LARDER_OK;
}
