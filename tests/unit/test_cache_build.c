/* What the writer promises: its messages, its content id, and bytes that depend only on the rows. */
#include <pthread.h>

#include "write/index/entry.h"

#include "cache_support.h"

enum { MANY_ROWS = 40000, FIELD_SIZE = 32 };

static const larder_writer_options named = {sizeof named, .source = "in.csv"};

static void a_duplicate_shows_the_key_both_lines_and_both_rows(void **state)
{
    (void)state;
    const test_row rows[] = {
        {{"1", "", "", "a"}}, {{"1", "", "", "a"}}, {{"2", "", "", "b"}}, {{" 1", "", NULL, "\033[2J"}}};
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    assert_status(build(NULL, &index, &named, rows, COUNT_OF(rows), NULL), LARDER_DUPLICATE);
    assert_string_equal(error.message,
                        "in.csv, line 5: duplicate key: line 2 is a different row that also has key \"1\"\n"
                        "  line 2: key \"1\", from \"\", to \"\", value \"a\"\n"
                        "  line 5: key \" 1\", from \"\", to NULL, value \"\\u001B[2J\"\n"
                        "Choose with --duplicates first, last or all, or add a column to the key");
}

static void touching_ranges_suggest_other_bounds(void **state)
{
    (void)state;
    const test_row rows[] = {{{"k", "2024-03-01", NULL, "new"}}, {{"k", "2024-01-01", "2024-03-01", "old"}}};
    larder_index index = index_of(LARDER_INDEX_RANGE, 1, LARDER_RULE_DATE);
    assert_status(build(NULL, &index, &named, rows, COUNT_OF(rows), NULL), LARDER_OVERLAP);
    assert_says("line 3: the range overlaps that of line 2");
    assert_says("--bounds '[)'");

    index.bounds = LARDER_EXCLUDE_TO;
    larder_cache *cache = NULL;
    assert_ok(build(NULL, &index, &named, rows, COUNT_OF(rows), &cache));
    larder_cursor *cursor = cursor_on(cache, 0);
    assert_finds(cursor, "k", "2024-03-01", "new");
    assert_finds(cursor, "k", "2024-02-29", "old");
    larder_cursor_close(cursor);
    larder_close(cache);
}

static void a_row_that_cannot_be_indexed_is_named(void **state)
{
    (void)state;
    larder_index index = index_of(LARDER_INDEX_RANGE, 1, LARDER_RULE_NUMBER);
    assert_status(build(NULL, &index, &named, &(test_row){{"k", "10", "9", ""}}, 1, NULL), LARDER_INVALID_KEY);
    assert_says("in.csv, line 2: the range ends before it starts");
    assert_status(build(NULL, &index, &named, &(test_row){{"k", "1", "x", ""}}, 1, NULL), LARDER_INVALID_KEY);
    assert_says("line 2: column \"to\": ");
    index.rules[0] = LARDER_RULE_UUID;
    assert_status(build(NULL, &index, &named, &(test_row){{"k", "1", "2", ""}}, 1, NULL), LARDER_INVALID_KEY);
    assert_says("line 2: column \"key\": ");
}

static void within_counts_from_the_matching_row(void **state)
{
    (void)state;
    static char times[40][FIELD_SIZE];
    test_row rows[COUNT_OF(times)];
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        (void)snprintf(times[i], FIELD_SIZE, "2024-03-04 10:%02zu:00.123456789", i);
        rows[i] = (test_row){{"k", times[i], "", times[i]}};
    }
    larder_index index = index_of(LARDER_INDEX_AS_OF, 1, LARDER_RULE_TIMESTAMP);
    larder_cache *cache = NULL;
    assert_ok(build(NULL, &index, NULL, rows, COUNT_OF(rows), &cache));
    larder_cursor *cursor = cursor_on(cache, 0);
    assert_ok(larder_cursor_set_within(cursor, 5));
    assert_finds(cursor, "k", "2024-03-04 10:20:05.123456789", times[20]);
    assert_status(larder_find(cursor, (larder_text[]){text("k"), text("2024-03-04 10:20:05.12345679")}, NULL),
                  LARDER_GAP);
    assert_status(larder_find(cursor, (larder_text[]){text("k"), text("soon")}, NULL), LARDER_INVALID_KEY);
    assert_non_null(strstr(larder_cursor_error(cursor)->message, "soon"));
    larder_cursor_close(cursor);
    larder_close(cache);
}

static void each_side_has_its_own_notation(void **state)
{
    (void)state;
    const test_row rows[] = {{{"1.5", "", "", "one and a half"}}};
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    index.rules[0] = LARDER_RULE_NUMBER;
    larder_cache *cache = NULL;
    assert_ok(build(NULL, &index, NULL, rows, 1, &cache));
    larder_cursor *cursor = cursor_on(cache, 0);
    assert_ok(larder_cursor_set_notation(cursor, 0, LARDER_DECIMAL_COMMA));
    assert_finds(cursor, "1,50", NULL, "one and a half");
    assert_int_not_equal(larder_find(cursor, &(larder_text){"1.5", 3}, NULL), LARDER_OK);
    assert_status(larder_cursor_set_within(cursor, 1), LARDER_BAD_CALL);
    larder_cursor_close(cursor);
    larder_close(cache);
}

/* XXH3 multiplies the last 8 of 32 bytes by the 8 before them, XOR a constant. Zero times anything is one hash. */
static void colliding_key(unsigned number, char key[33])
{
    (void)snprintf(key, 33, "one hash for all________%08u", number);
    store(key + 16, load(XXH3_kSecret + 16, 8) + INDEX_SEED, 8);
}

static void a_hash_is_never_trusted_alone(void **state)
{
    (void)state;
    enum { SOME = 200, TOO_MANY = 4000 };
    static char keys[TOO_MANY][33];
    static test_row rows[TOO_MANY];
    for (unsigned i = 0; i < TOO_MANY; i++) {
        colliding_key(i * 7 % TOO_MANY, keys[i]);
        rows[i] = (test_row){{keys[i], i % 2 ? "1" : "2", "", keys[i] + 24}};
    }
    assert_int_equal(hash_key(text(keys[0]), INDEX_SEED), hash_key(text(keys[1]), INDEX_SEED));
    for (larder_index_kind kind = LARDER_INDEX_EQUAL; kind <= LARDER_INDEX_AS_OF; kind++) {
        larder_index index = index_of(kind, 1, LARDER_RULE_NUMBER);
        index.rules[0] = LARDER_RULE_EXACT;
        larder_cache *cache = NULL;
        assert_ok(build(NULL, &index, NULL, rows, SOME, &cache));
        larder_cursor *cursor = cursor_on(cache, 0);
        for (unsigned i = 0; i < SOME; i++)
            assert_finds(cursor, keys[i], "5", keys[i] + 24);
        assert_int_equal(larder_find(cursor, (larder_text[]){text(keys[SOME]), text("5")}, NULL), LARDER_MISS);
        larder_cursor_close(cursor);
        larder_close(cache);
        assert_int_equal(build(NULL, &index, NULL, rows, TOO_MANY, NULL), LARDER_LIMIT);
    }
}

static void id_of(const larder_index *index, const larder_writer_options *options, const test_row *rows, char *id)
{
    larder_cache *cache = NULL;
    assert_ok(build(NULL, index, options, rows, 1, &cache));
    memcpy(id, larder_cache_info(cache)->id, LARDER_ID_SIZE);
    larder_close(cache);
}

static void the_id_covers_rules_and_rows_but_not_storage(void **state)
{
    (void)state;
    const test_row row = {{"a", "", "", "v"}};
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    char first[LARDER_ID_SIZE];
    char other[LARDER_ID_SIZE];
    id_of(&index, NULL, &row, first);
    larder_writer_options options = {sizeof options, .source = "x", .built = 5, .has_built = true, .compression = 9};
    id_of(&index, &options, &row, other);
    assert_string_equal(first, other);
    id_of(&index, NULL, &(test_row){{"a", "", NULL, "v"}}, other);
    assert_string_not_equal(first, other);
    index.rules[0] = LARDER_RULE_NOCASE;
    id_of(&index, NULL, &row, other);
    assert_string_not_equal(first, other);
}

/* ---- Tables large enough for shards, threads and spilling ---- */

static char fields[MANY_ROWS][COLUMNS][FIELD_SIZE];
static larder_text table[MANY_ROWS * COLUMNS];
static uint64_t lines[MANY_ROWS];

/* A third of the rows have one key, and the ranges nest deeply. */
static int make_table(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (unsigned i = 0; i < MANY_ROWS; i++) {
        unsigned from = random_below(&seed, MANY_ROWS);
        (void)snprintf(fields[i][KEY], FIELD_SIZE, "key %u", i % 3 ? random_below(&seed, MANY_ROWS) : 0);
        (void)snprintf(fields[i][FROM], FIELD_SIZE, "%u", from);
        (void)snprintf(fields[i][TO], FIELD_SIZE, "%u", 2 * MANY_ROWS - from);
        (void)snprintf(fields[i][VALUE], FIELD_SIZE, "10.%u.%u.0/24", from / 256, from % 256);
        for (size_t column = 0; column < COLUMNS; column++)
            table[(size_t)i * COLUMNS + column] = text(fields[i][column]);
        lines[i] = i + 2;
    }
    return 0;
}

static larder_status build_table(const larder_layout *layout, const larder_writer_options *options, size_t pack_rows)
{
    larder_writer *writer = NULL;
    larder_pack *pack = NULL;
    assert_ok(larder_writer_open("t.larder", layout, options, &writer, &error));
    assert_ok(larder_pack_open(writer, &pack, &error));
    larder_status status = LARDER_OK;
    for (size_t first = 0; first < MANY_ROWS && status == LARDER_OK; first += pack_rows) {
        size_t count = MANY_ROWS - first < pack_rows ? MANY_ROWS - first : pack_rows;
        assert_ok(larder_pack_add(pack, table + first * COLUMNS, lines + first, count, &error));
        status = larder_writer_append(writer, pack, &error);
    }
    if (status == LARDER_OK)
        status = larder_writer_finish(writer, &error);
    if (status == LARDER_OK)
        status = larder_writer_publish(writer, &error);
    larder_pack_close(pack);
    larder_writer_close(writer);
    return status;
}

static void the_bytes_do_not_depend_on_memory_threads_or_packs(void **state)
{
    (void)state;
    larder_index indexes[] = {index_of(LARDER_INDEX_EQUAL, 1, 0),
                              index_of(LARDER_INDEX_RANGE, 0, LARDER_RULE_NUMBER),
                              index_of(LARDER_INDEX_RANGE, 1, LARDER_RULE_NUMBER),
                              index_of(LARDER_INDEX_AS_OF, 1, LARDER_RULE_NUMBER),
                              index_of(LARDER_INDEX_CIDR, 0, LARDER_RULE_IP),
                              index_of(LARDER_INDEX_PREFIX, 1, LARDER_RULE_TEXT)};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        indexes[i].duplicates = i % 2 ? LARDER_TIES_LAST : LARDER_TIES_ALL;
    indexes[1].overlaps = LARDER_TIES_NARROWEST;
    indexes[2].overlaps = LARDER_TIES_ALL;
    indexes[4].from_column = VALUE;
    for (int compression = 0; compression <= 1; compression++) {
        larder_layout layout = {columns, COLUMNS, indexes, compression ? 1 : COUNT_OF(indexes)};
        larder_writer_options options = {sizeof options, .has_built = true, .compression = compression, .threads = 3};
        size_t sizes[2];
        assert_ok(build_table(&layout, &options, 7001));
        uint8_t *roomy = read_file("t.larder", &sizes[0]);
        options.threads = 1;
        options.memory = 200 << 10;
        assert_ok(build_table(&layout, &options, 13));
        uint8_t *spilled = read_file("t.larder", &sizes[1]);
        assert_int_equal(sizes[0], sizes[1]);
        assert_true(memcmp(roomy, spilled, sizes[0]) == 0);
        larder_cache *cache = NULL;
        assert_ok(larder_open_memory(spilled, sizes[1], &cache, &error));
        assert_ok(larder_verify(cache, 2, &error));
        larder_close(cache);
        free(roomy);
        free(spilled);
    }
    assert_int_equal(count_files(false), 1);
}

static void the_earliest_duplicate_is_reported_at_any_thread_count(void **state)
{
    (void)state;
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    for (size_t threads = 1; threads <= 4; threads += 3) {
        larder_writer_options options = {sizeof options, .threads = threads, .compression = threads > 1};
        assert_status(build_table(&(larder_layout){columns, COLUMNS, &index, 1}, &options, 999), LARDER_DUPLICATE);
        assert_says("line 5: duplicate key: line 2 ");
    }
    assert_int_equal(count_files(false), 0);
}

static bool always(void *context)
{
    (void)context;
    return true;
}

static void a_cancelled_build_leaves_nothing(void **state)
{
    (void)state;
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    larder_writer_options options = {sizeof options, .cancelled = always};
    assert_status(build_table(&(larder_layout){columns, COLUMNS, &index, 1}, &options, 999), LARDER_CANCELLED);
    assert_int_equal(count_files(false), 0);
}

/* Returns NULL unless a key is missed or gives a row with another. */
static void *find_all_keys(void *cursor)
{
    enum { BATCH = 2000 };
    for (size_t first = 0; first < MANY_ROWS / 4; first += BATCH) {
        larder_text keys[BATCH];
        larder_status each[BATCH];
        larder_match matches[BATCH];
        size_t count = 0;
        for (size_t i = 0; i < BATCH; i++)
            keys[i] = table[(first + i) * 7919 % MANY_ROWS * COLUMNS + KEY];
        if (larder_find_many(cursor, keys, BATCH, each) || larder_next(cursor, matches, BATCH, &count) ||
            count != BATCH)
            return cursor;
        for (size_t i = 0; i < BATCH; i++)
            if (!equal(larder_value(cursor, matches[i].row, KEY), keys[i]))
                return cursor;
    }
    return NULL;
}

static void threads_share_decoded_rows_within_any_limit(void **state)
{
    (void)state;
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    index.duplicates = LARDER_TIES_FIRST;
    larder_writer_options options = {sizeof options, .compression = 3};
    assert_ok(build_table(&(larder_layout){columns, COLUMNS, &index, 1}, &options, 999));
    for (size_t limit = 0; limit <= 1000000; limit += 1000000) {
        larder_cache *cache = NULL;
        larder_open_options opening = {sizeof opening, .decoded_limit = limit};
        assert_ok(larder_open("t.larder", &opening, &cache, &error));
        larder_cursor *cursors[] = {cursor_on(cache, 0), cursor_on(cache, 0)};
        pthread_t other;
        void *failed = NULL;
        assert_int_equal(pthread_create(&other, NULL, find_all_keys, cursors[0]), 0);
        assert_null(find_all_keys(cursors[1]));
        assert_int_equal(pthread_join(other, &failed), 0);
        assert_null(failed);
        larder_cursor_close(cursors[0]);
        larder_cursor_close(cursors[1]);
        larder_close(cache);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_duplicate_shows_the_key_both_lines_and_both_rows),
        cmocka_unit_test(touching_ranges_suggest_other_bounds),
        cmocka_unit_test(a_row_that_cannot_be_indexed_is_named),
        cmocka_unit_test(within_counts_from_the_matching_row),
        cmocka_unit_test(each_side_has_its_own_notation),
        cmocka_unit_test(a_hash_is_never_trusted_alone),
        cmocka_unit_test(the_id_covers_rules_and_rows_but_not_storage),
        test_in_folder(the_bytes_do_not_depend_on_memory_threads_or_packs),
        test_in_folder(the_earliest_duplicate_is_reported_at_any_thread_count),
        test_in_folder(a_cancelled_build_leaves_nothing),
        test_in_folder(threads_share_decoded_rows_within_any_limit),
    };
    return cmocka_run_group_tests(tests, make_table, NULL);
}
