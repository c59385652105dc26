/* Values come back as they went in: one at a time and as CSV, in every form of row, compressed or not. */
#include "cache_support.h"

enum { MOST_COLUMNS = 40, ROWS = 300, POOL_SIZE = 80000, GUARD = 0x5a };

static char plain_pool[POOL_SIZE];
static char odd_pool[POOL_SIZE];

static larder_text random_value(uint64_t *seed)
{
    uint32_t kind = random_below(seed, 1000);
    size_t size = random_below(seed, kind < 2 ? 70000 : kind < 40 ? 300 : 20);
    const char *pool = kind % 4 ? plain_pool : odd_pool;
    return (larder_text){kind % 16 == 3 ? NULL : pool + random_below(seed, (uint32_t)(POOL_SIZE - size)), size};
}

static size_t put_csv_field(char *out, larder_text value)
{
    size_t size = 0;
    bool quoted = value.data && !value.size;
    for (size_t i = 0; value.data && i < value.size; i++)
        quoted |= value.data[i] && strchr(",\"\r\n", value.data[i]);
    if (quoted)
        out[size++] = '"';
    for (size_t i = 0; value.data && i < value.size; i++) {
        if (value.data[i] == '"')
            out[size++] = '"';
        out[size++] = value.data[i];
    }
    if (quoted)
        out[size++] = '"';
    out[size++] = ',';
    return size;
}

static void check_copy(const larder_cursor *cursor, larder_match match, const larder_text *values, size_t width,
                       uint64_t *seed)
{
    static char expected[1 << 20];
    larder_span spans[2];
    size_t span_count = 1 + random_below(seed, 2);
    uint32_t ends[2 * MOST_COLUMNS];
    size_t fields = 0;
    size_t size = 1;
    for (larder_span *span = spans; span < spans + span_count; span++) {
        span->first = random_below(seed, (uint32_t)width);
        span->count = random_below(seed, (uint32_t)(width - span->first + 1));
        for (size_t column = span->first; column < span->first + span->count; column++)
            ends[fields++] = (uint32_t)(size += put_csv_field(expected + size, values[column]));
    }
    const size_t capacities[] = {size - (size > 1), size, size + 2000};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        char *room = allocate(capacities[i] + 1);
        uint32_t *starts = allocate((fields + 8) * sizeof *starts);
        room[0] = room[capacities[i]] = GUARD;
        larder_csv out = {room, 1, capacities[i], starts};
        bool fits = capacities[i] >= size;
        assert_int_equal(larder_copy_csv(cursor, &match, 1, spans, span_count, &out), fits);
        assert_int_equal(out.size, fits ? size : 1);
        assert_int_equal(out.starts - starts, fits ? fields : 0);
        assert_true(room[0] == GUARD && room[capacities[i]] == GUARD);
        assert_true(!fits ||
                    (!memcmp(room + 1, expected + 1, size - 1) && !memcmp(starts, ends, fields * sizeof *ends)));
        free(room);
        free(starts);
    }
}

/* In memory of just the text's size, so that a sanitizer sees any read outside it. */
static void add_as_csv(larder_pack *pack, const larder_text *values, size_t width, const uint64_t *lines)
{
    static uint32_t starts[ROWS * MOST_COLUMNS + 1];
    size_t room = 0;
    for (size_t i = 0; i < ROWS * width; i++)
        room += 2 * values[i].size + sizeof "\"\",";
    char *csv = allocate(room);
    for (size_t i = 0; i < ROWS * width; i++)
        starts[i + 1] = starts[i] + (uint32_t)put_csv_field(csv + starts[i], values[i]);
    for (size_t row = 1; row <= ROWS; row++)
        csv[starts[row * width] - 1] = '\n';
    char *exact = memcpy(allocate(starts[ROWS * width]), csv, starts[ROWS * width]);
    assert_ok(larder_pack_add_csv(pack, exact, starts, lines, ROWS, &error));
    free(exact);
    free(csv);
}

static larder_cache *store_rows(const larder_text *values, size_t width, int compression, bool as_csv)
{
    larder_column names[MOST_COLUMNS];
    uint64_t lines[ROWS] = {0};
    for (size_t i = 0; i < width; i++)
        names[i] = (larder_column){.name = "c"};
    larder_writer_options options = {sizeof options, .compression = compression};
    larder_writer *writer = NULL;
    larder_pack *pack = NULL;
    larder_cache *cache = NULL;
    assert_ok(larder_writer_open(NULL, &(larder_layout){names, width, NULL, 0}, &options, &writer, &error));
    assert_ok(larder_pack_open(writer, &pack, &error));
    if (as_csv)
        add_as_csv(pack, values, width, lines);
    else
        assert_ok(larder_pack_add(pack, values, lines, ROWS, &error));
    assert_ok(larder_writer_append(writer, pack, &error));
    assert_ok(larder_writer_finish(writer, &error));
    assert_ok(larder_writer_cache(writer, &cache, &error));
    larder_writer_close(writer);
    larder_pack_close(pack);
    return cache;
}

static void check_values(const larder_cursor *cursor, larder_row row, const larder_text *values, size_t width)
{
    for (size_t column = 0; column < width; column++)
        assert_true(equal(larder_value(cursor, row, column), values[column]));
}

static void check_width(size_t width, int compression)
{
    static larder_text values[ROWS * MOST_COLUMNS];
    uint64_t seed = width;
    for (size_t i = 0; i < ROWS * width; i++)
        values[i] = random_value(&seed);
    larder_cache *cache = store_rows(values, width, compression, false);
    larder_cache *from_csv = store_rows(values, width, 0, true);
    assert_string_equal(larder_cache_info(from_csv)->id, larder_cache_info(cache)->id);
    larder_close(from_csv);
    assert_ok(larder_verify(cache, 0, &error));
    larder_cursor *cursor = cursor_on(cache, 0);
    size_t seen = 0;
    for (size_t slice = 0; slice < larder_slice_count(cache); slice++) {
        assert_ok(larder_scan(cursor, slice));
        for (size_t count = 1; count;) {
            larder_match rows[50];
            assert_int_equal(larder_next(cursor, rows, COUNT_OF(rows), &count), LARDER_OK);
            for (size_t i = 0; i < count; i++, seen++) {
                assert_int_equal(rows[i].probe, seen);
                check_values(cursor, rows[i].row, values + seen * width, width);
                check_copy(cursor, rows[i], values + seen * width, width, &seed);
            }
        }
    }
    assert_int_equal(seen, ROWS);
    larder_cursor_close(cursor);
    larder_close(cache);
}

static void values_round_trip(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < POOL_SIZE; i++) {
        plain_pool[i] = (char)('a' + random_below(&seed, 26));
        odd_pool[i] = (char)(random_below(&seed, 8) ? plain_pool[i] : ",,\"\r\n\xff"[random_below(&seed, 7)]);
    }
    const size_t widths[] = {1, 2, 5, 8, 9, 16, 17, 18, 33, MOST_COLUMNS};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        check_width(widths[i], 0);
        check_width(widths[i], 1);
    }
}

static void a_key_is_its_value_and_not_its_quoted_form(void **state)
{
    (void)state;
    const test_row rows[] = {{{"a,b", "", "", "comma"}}, {{"\"a,b\"", "", "", "quotes"}}, {{"\"", "", "", "one"}}};
    larder_index index = index_of(LARDER_INDEX_EQUAL, 1, 0);
    larder_cache *cache = NULL;
    assert_ok(build(NULL, &index, NULL, rows, COUNT_OF(rows), &cache));
    larder_cursor *cursor = cursor_on(cache, 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_finds(cursor, rows[i].fields[KEY], NULL, rows[i].fields[VALUE]);
    larder_cursor_close(cursor);
    larder_close(cache);
}

static void assert_only_field(larder_cache *cache, larder_text value)
{
    char expected[32];
    char copied[sizeof expected];
    uint32_t end;
    larder_csv out = {copied, 0, sizeof copied, &end};
    larder_cursor *cursor = cursor_on(cache, 0);
    larder_match match;
    assert_ok(larder_scan(cursor, 0));
    assert_ok(larder_next(cursor, &match, 1, &(size_t){0}));
    assert_int_equal(larder_copy_csv(cursor, &match, 1, &(larder_span){0, 1}, 1, &out), 1);
    assert_int_equal(out.size, put_csv_field(expected, value));
    assert_memory_equal(copied, expected, out.size - 1);
    larder_cursor_close(cursor);
}

static void csv_fields_are_stored_in_the_one_form_or_refused(void **state)
{
    (void)state;
    static const struct {
        const char *given;
        const char *value; /* NULL if it is refused */
    } cases[] = {{"a\r", "a\r"},  {"5\" pipe", "5\" pipe"}, {"\"a\"", "a"},     {"\"\"\"\"", "\""}, {"\"", NULL},
                 {"\"abc", NULL}, {"\"a\"b", NULL},         {"\"a\"b\"", NULL}, {"\"a\"\"", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        larder_writer *writer = NULL;
        larder_pack *pack = NULL;
        larder_cache *cache = NULL;
        larder_layout layout = {&(larder_column){.name = "c"}, 1, NULL, 0};
        assert_ok(larder_writer_open(NULL, &layout, NULL, &writer, &error));
        assert_ok(larder_pack_open(writer, &pack, &error));
        const uint32_t starts[] = {0, (uint32_t)strlen(cases[i].given) + 1};
        assert_int_equal(larder_pack_add_csv(pack, cases[i].given, starts, &(uint64_t){1}, 1, &error),
                         cases[i].value ? LARDER_OK : LARDER_MALFORMED);
        assert_ok(larder_writer_append(writer, pack, &error));
        assert_ok(larder_writer_finish(writer, &error));
        assert_ok(larder_writer_cache(writer, &cache, &error));
        assert_int_equal(larder_cache_info(cache)->rows, cases[i].value != NULL);
        if (cases[i].value)
            assert_only_field(cache, text(cases[i].value));
        larder_close(cache);
        larder_pack_close(pack);
        larder_writer_close(writer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_round_trip),
        cmocka_unit_test(a_key_is_its_value_and_not_its_quoted_form),
        cmocka_unit_test(csv_fields_are_stored_in_the_one_form_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
