/* Whatever byte of a cache is spoiled, each answer is the right one or an error. */
#include "cache_support.h"
#include "format/file.h"
#include "os.h"

enum { ROWS = 24, PROBES = ROWS + 4, FIELD_SIZE = 40 };

static void checksums_are_crc32c(void **state)
{
    (void)state;
    uint8_t bytes[72] = {0};
    assert_int_equal(lrd_crc_portable(bytes, 32), 0x8a9136aa); /* RFC 3720, B.4 */
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    assert_int_equal(lrd_crc_portable(bytes, 32), 0x46dd794e);
    for (size_t size = 1; size <= 64; size++)
        assert_int_equal(crc_padded(lrd_os_has_crc(), bytes + 1, size), lrd_crc_portable(bytes + 1, size));
}

static void spell_point(larder_index_kind kind, unsigned number, char *out)
{
    const char *stem = kind == LARDER_INDEX_CIDR ? "10.0.0." : number % 2 ? "" : "1234567890123456789";
    (void)snprintf(out, FIELD_SIZE, "%s%u", stem, number);
}

/* The table has lists, a tree of two levels, bounds with tails, a long row and an empty key. */
static uint8_t *sample_cache(const larder_index *index, int compression, size_t *size)
{
    static char fields[ROWS][COLUMNS][FIELD_SIZE];
    test_row rows[ROWS];
    for (unsigned i = 0; i < ROWS; i++) {
        unsigned number = i - (i == 5);
        (void)snprintf(fields[i][KEY], FIELD_SIZE, "k%u", index->kind == LARDER_INDEX_EQUAL ? number : i / 20);
        spell_point(index->kind, number, fields[i][FROM]);
        (void)snprintf(fields[i][VALUE], FIELD_SIZE, i == 7 ? "%u\" pipe" : "v%u", i);
        rows[i] = (test_row){{i == 9 ? NULL : fields[i][KEY], fields[i][FROM], fields[i][FROM], fields[i][VALUE]}};
    }
    larder_writer_options options = {sizeof options, .compression = compression};
    assert_ok(build("t.larder", index, &options, rows, ROWS, NULL));
    return read_file("t.larder", size);
}

static void mix(uint64_t *digest, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
}

static larder_status digest_matches(larder_cursor *cursor, uint64_t *digest)
{
    for (;;) {
        larder_match match;
        size_t count = 0;
        larder_status status = larder_next(cursor, &match, 1, &count);
        if (status != LARDER_OK || !count)
            return status;
        char csv[1024];
        uint32_t starts[COLUMNS + 8];
        larder_csv out = {csv, 0, sizeof csv, starts};
        larder_copy_csv(cursor, &match, 1, &(larder_span){0, COLUMNS}, 1, &out);
        mix(digest, csv, out.size);
        for (size_t column = 0; column < COLUMNS; column++) {
            larder_text value = larder_value(cursor, match.row, column);
            mix(digest, value.data, value.size);
        }
    }
}

/* A digest of the answer to one probe or, after those, of a scan; 0 for a failure. */
static uint64_t answer(larder_cache *cache, larder_cursor *cursor, larder_index_kind kind, unsigned number)
{
    char key[FIELD_SIZE];
    char point[FIELD_SIZE];
    (void)snprintf(key, sizeof key, "k%u", kind == LARDER_INDEX_EQUAL ? number : number / 13);
    spell_point(kind, number, point);
    larder_text parts[LARDER_MAX_KEY_PARTS + 1] = {text(key), text(point)};
    larder_status found = LARDER_OK;
    larder_status status = number < PROBES ? larder_find_many(cursor, parts, 1, &found)
                                           : larder_scan(cursor, larder_slice_count(cache) - 1);
    uint64_t digest = 1 + (uint64_t)found;
    return status == LARDER_OK && digest_matches(cursor, &digest) == LARDER_OK ? digest : 0;
}

/* False if the cache does not even open. */
static bool answer_all(const uint8_t *bytes, size_t size, larder_index_kind kind, uint64_t *answers,
                       larder_status *verdict)
{
    larder_cache *cache = NULL;
    *verdict = larder_open_memory(bytes, size, &cache, &error);
    if (*verdict != LARDER_OK)
        return false;
    larder_cursor *cursor = cursor_on(cache, 0);
    for (unsigned i = 0; i <= PROBES; i++)
        answers[i] = answer(cache, cursor, kind, i);
    *verdict = larder_verify(cache, 1, &error);
    larder_cursor_close(cursor);
    larder_close(cache);
    return true;
}

static void check_damage(const larder_index *index, int compression)
{
    size_t size = 0;
    uint8_t *bytes = sample_cache(index, compression, &size);
    uint64_t right[PROBES + 1] = {0};
    uint64_t answers[PROBES + 1];
    larder_status verdict;
    assert_true(answer_all(bytes, size, index->kind, right, &verdict));
    assert_ok(verdict);
    for (unsigned i = 0; i <= PROBES; i++)
        assert_true(right[i]);

    for (size_t at = 0; at < size; at++) {
        uint8_t flip = (uint8_t)(1U << at % 8);
        bytes[at] ^= flip;
        if (answer_all(bytes, size, index->kind, answers, &verdict))
            for (unsigned i = 0; i <= PROBES; i++)
                assert_true(!answers[i] || answers[i] == right[i]);
        assert_int_equal(verdict, at < MAGIC_SIZE ? LARDER_MALFORMED : LARDER_DAMAGED);
        bytes[at] ^= flip;

        uint8_t *cut = memcpy(allocate(at), bytes, at);
        assert_false(answer_all(cut, at, index->kind, answers, &verdict));
        assert_int_equal(verdict, at ? LARDER_DAMAGED : LARDER_MALFORMED);
        free(cut);
    }
    free(bytes);
}

static void every_flip_and_every_cut_is_caught(void **state)
{
    (void)state;
    for (unsigned variant = 0; variant <= LARDER_INDEX_PREFIX + 1; variant++) {
        larder_index_kind kind = variant > LARDER_INDEX_PREFIX ? LARDER_INDEX_RANGE : (larder_index_kind)variant;
        larder_index index = index_of(kind, 1, kind == LARDER_INDEX_PREFIX ? LARDER_RULE_TEXT : LARDER_RULE_NUMBER);
        index.duplicates = LARDER_TIES_ALL;
        index.overlaps = variant > LARDER_INDEX_PREFIX ? LARDER_TIES_ALL : LARDER_TIES_FAIL;
        check_damage(&index, 0);
        check_damage(&index, 3);
    }
}

/* Gives a file one more section, as a later version might. */
static larder_status open_with_section(uint8_t flags)
{
    const uint8_t section[] = {99, flags, 3, 'h', 'i'};
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    index.duplicates = LARDER_TIES_FIRST;
    size_t size = 0;
    uint8_t *old = sample_cache(&index, 0, &size);
    uint8_t *bytes = memcpy(allocate(size + sizeof section), old, size);
    memcpy(bytes + size - TRAILER_SIZE, section, sizeof section);
    size += sizeof section;
    uint64_t directory = load(bytes + HEADER_DIRECTORY_AT, 8);
    seal(false, bytes + directory, size - TRAILER_SIZE - directory, directory);
    store(bytes + HEADER_FILE_SIZE_AT, size, 8);
    seal(false, bytes + MAGIC_SIZE, HEADER_SIZE - MAGIC_SIZE, MAGIC_SIZE);
    uint64_t answers[PROBES + 1];
    larder_status verdict;
    answer_all(bytes, size, index.kind, answers, &verdict);
    free(old);
    free(bytes);
    return verdict;
}

static void an_unknown_section_is_skipped_or_refused_as_it_says(void **state)
{
    (void)state;
    assert_ok(open_with_section(0));
    assert_status(open_with_section(SECTION_REQUIRED), LARDER_UNSUPPORTED);
    assert_says("needs a newer larder");
}

/* Changes one byte of the text of the second of two rows, and seals that row again. */
static void assert_forgery_is_seen(size_t at, char byte, const char *words)
{
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    const test_row rows[] = {{{"a", "", "", "v"}}, {{"b", "", "", "v"}}};
    assert_ok(build("t.larder", &index, NULL, rows, COUNT_OF(rows), NULL));
    size_t size = 0;
    uint8_t *bytes = read_file("t.larder", &size);
    size_t row_size = SEAL_SIZE + COLUMNS + bytes[HEADER_SIZE + SEAL_SIZE + COLUMNS - 1]; /* of both */
    size_t offset = HEADER_SIZE + row_size;
    bytes[offset + SEAL_SIZE + COLUMNS + at] = (uint8_t)byte;
    seal(false, bytes + offset, row_size, offset);
    larder_cache *cache = NULL;
    assert_ok(larder_open_memory(bytes, size, &cache, &error));
    assert_status(larder_verify(cache, 1, &error), LARDER_DAMAGED);
    assert_says(words);
    larder_close(cache);
    free(bytes);
}

static void verify_sees_a_sound_row_that_its_index_does_not_lead_to(void **state)
{
    (void)state;
    assert_forgery_is_seen(0, 'c', "index entry for the row");
}

static void verify_sees_a_slot_that_is_no_rows_own(void **state)
{
    (void)state;
    assert_forgery_is_seen(0, 'a', "the index at");
}

static void verify_sees_a_sound_row_that_the_id_does_not_cover(void **state)
{
    (void)state;
    assert_forgery_is_seen(strlen("b,\"\",\"\","), 'w', "is not that of its content");
}

/* Slices wait for one another to be digested, and must not wait for ever for one that failed. */
static void verify_on_threads_names_the_first_damage(void **state)
{
    (void)state;
    enum { MANY = 3000 };
    static char value[1000];
    static test_row rows[MANY];
    memset(value, 'v', sizeof value - 1);
    for (size_t i = 0; i < MANY; i++)
        rows[i] = (test_row){{NULL, NULL, NULL, value}};
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    assert_ok(build("t.larder", &index, NULL, rows, MANY, NULL));
    size_t size = 0;
    uint8_t *bytes = read_file("t.larder", &size);
    larder_cache *cache = NULL;
    assert_ok(larder_open_memory(bytes, size, &cache, &error));
    assert_ok(larder_verify(cache, 4, &error));
    bytes[size / 3] ^= 1;
    bytes[size / 2] ^= 1;
    larder_error alone;
    assert_int_equal(larder_verify(cache, 1, &alone), LARDER_DAMAGED);
    assert_status(larder_verify(cache, 4, &error), LARDER_DAMAGED);
    assert_string_equal(error.message, alone.message);
    larder_close(cache);
    free(bytes);
}

static void a_record_round_trips_and_shows_any_damage(void **state)
{
    (void)state;
    const larder_text values[] = {text("key"), text(NULL), text(""), text("5\" pipe, bent")};
    larder_text read[COUNT_OF(values)];
    size_t size = larder_record_encode(values, COUNT_OF(values), NULL, 0);
    uint8_t *record = allocate(size);
    assert_int_equal(larder_record_encode(values, COUNT_OF(values), record, size), size);
    size_t used = 0;
    assert_ok(larder_record_decode(record, size, read, COUNT_OF(read), &used, &error));
    assert_int_equal(used, size);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_true(equal(read[i], values[i]));
    assert_status(larder_record_decode(record, size, read, 3, &used, &error), LARDER_DAMAGED);
    for (size_t at = 0; at < size; at++) {
        assert_status(larder_record_decode(record, at, read, COUNT_OF(read), &used, &error), LARDER_DAMAGED);
        record[at] ^= 1;
        assert_status(larder_record_decode(record, size, read, COUNT_OF(read), &used, &error), LARDER_DAMAGED);
        record[at] ^= 1;
    }
    free(record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksums_are_crc32c),
        test_in_folder(every_flip_and_every_cut_is_caught),
        test_in_folder(an_unknown_section_is_skipped_or_refused_as_it_says),
        test_in_folder(verify_sees_a_sound_row_that_its_index_does_not_lead_to),
        test_in_folder(verify_sees_a_slot_that_is_no_rows_own),
        test_in_folder(verify_sees_a_sound_row_that_the_id_does_not_cover),
        test_in_folder(verify_on_threads_names_the_first_damage),
        cmocka_unit_test(a_record_round_trips_and_shows_any_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
