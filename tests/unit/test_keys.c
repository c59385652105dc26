#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>
#include <utf8proc.h>

#include "key/rules.h"
#include "key/unicode.h"

static larder_text text(const char *string)
{
    return (larder_text){string, string ? strlen(string) : 0};
}

static larder_rule rule_of(const char *name)
{
    larder_rule rule;
    assert_int_equal(larder_rule_parse(text(name), &rule, NULL), LARDER_OK);
    return rule;
}

static uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % limit;
}

/* In memory of just its size, so that a sanitizer sees any read outside it. */
static larder_text decoded(const char *field, bool is_hex)
{
    char bytes[512];
    size_t size = 0;
    while (*field) {
        bool escaped = is_hex || *field == '%';
        field += *field == '%';
        bytes[size++] = (char)(escaped ? hex_value(field[0]) * 16 + hex_value(field[1]) : *field);
        field += escaped ? 2 : 1;
    }
    char *copy = malloc(size ? size : 1);
    if (!copy)
        abort();
    return (larder_text){memcpy(copy, bytes, size), size};
}

static void expect(size_t line, larder_status status, larder_text bytes, const char *wanted, bool is_hex)
{
    larder_status wanted_status = !strcmp(wanted, "!null")      ? LARDER_NULL_KEY
                                  : !strcmp(wanted, "!invalid") ? LARDER_INVALID_KEY
                                  : !strcmp(wanted, "!limit")   ? LARDER_LIMIT
                                                                : LARDER_OK;
    larder_text wanted_bytes = decoded(wanted, is_hex);
    bool agrees = status == wanted_status && (status != LARDER_OK || key_compare(bytes, wanted_bytes) == 0);
    free((void *)wanted_bytes.data);
    if (!agrees)
        fail_msg("line %zu: wanted %s, but got status %d and \"%.*s\"", line, wanted, status, (int)bytes.size,
                 bytes.data);
}

static void check_vector(larder_encoder *encoder, size_t line, char *rest)
{
    char *rule_names = strsep(&rest, "\t"), *notation = strsep(&rest, "\t"), *values = strsep(&rest, "\t");
    const char *canonical = strsep(&rest, "\t"), *ordered = strsep(&rest, "\n");
    larder_text parts[4], bytes;
    larder_rule rules[4];
    larder_notation notations[4];
    size_t count = 0;
    do {
        rules[count] = rule_of(strsep(&rule_names, ","));
        parts[count] = decoded(strsep(&values, "|"), false);
        notations[count++] = (!strcmp(notation, "comma") ? LARDER_DECIMAL_COMMA : 0) |
                             (!strcmp(notation, "dmy") ? LARDER_DAY_FIRST : 0) |
                             (!strcmp(notation, "mdy") ? LARDER_MONTH_FIRST : 0);
    } while (rule_names);
    larder_error error;
    larder_status status = larder_encode_key(encoder, parts, rules, notations, count, &bytes, &error);
    expect(line, status, bytes, canonical, false);
    if (count == 1) {
        status = larder_encode_ordered(encoder, parts[0], rules[0], notations[0], &bytes, NULL);
        expect(line, status, bytes, *ordered == '=' ? canonical : ordered, *ordered != '=');
    }
    while (count)
        free((void *)parts[--count].data);
}

static void the_vectors_of_the_spec_hold(void **state)
{
    (void)state;
    larder_encoder *encoder;
    assert_int_equal(larder_encoder_open(&encoder, NULL), LARDER_OK);
    FILE *file = fopen(PROJECT_ROOT "/spec/key-vectors.tsv", "r");
    assert_non_null(file);
    char line[1024];
    size_t number = 0;
    while (fgets(line, sizeof line, file))
        if (number++, line[0] != '#')
            check_vector(encoder, number, line);
    assert_true(number > 150);
    fclose(file);
    larder_encoder_close(encoder);
}

static void rules_have_names(void **state)
{
    (void)state;
    char name[LARDER_RULE_NAME_SIZE];
    assert_string_equal(larder_rule_name(rule_of("NoAccent:text:nocase"), name), "nocase:noaccent");
    assert_string_equal(larder_rule_name(rule_of("nulls"), name), "text:nulls");
    assert_string_equal(larder_rule_name(rule_of("nulls:date"), name), "date:nulls");
    const char *wrong[] = {"", "nocas", "number:nocase", "exact:nocase", "date:number", "nocase:"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        larder_rule rule;
        assert_int_equal(larder_rule_parse(text(wrong[i]), &rule, NULL), LARDER_BAD_CALL);
    }
}

/* Values near the plain forms, with one byte changed to every other. */
static void a_value_called_canonical_is_its_own_bytes(void **state)
{
    (void)state;
    const char *samples[] = {"a", "7", "ab", "123", "1234", "abcdefg", "12345678", "2024-02-29", "abcdefghijklmnopq"};
    const larder_rule rules[] = {LARDER_RULE_TEXT, LARDER_RULE_NOCASE, LARDER_RULE_EXACT, LARDER_RULE_NUMBER,
                                 LARDER_RULE_DATE};
    lrd_buffer out = {0};
    size_t accepted = 0;
    for (size_t sample = 0; sample < sizeof samples / sizeof *samples; sample++) {
        for (size_t change = 0; change < 256 * strlen(samples[sample]); change++) {
            larder_text value = decoded(samples[sample], false);
            ((char *)value.data)[change / 256] = (char)change;
            for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
                if (!key_is_canonical(value, rules[i]))
                    continue;
                /* An ending that changes nothing keeps the rule off its own quick way. */
                const char *ending = rules[i] == LARDER_RULE_NUMBER ? "e0"
                                     : rules[i] == LARDER_RULE_DATE ? "T10:00"
                                                                    : "";
                char longer[32];
                larder_text slow = {longer, value.size + strlen(ending)};
                memcpy(mempcpy(longer, value.data, value.size), ending, strlen(ending));
                out.size = 0;
                assert_int_equal(lrd_key_append(&out, &slow, &rules[i], NULL, 1, NULL), LARDER_OK);
                assert_int_equal(key_compare(lrd_buffer_text(&out), value), 0);
                accepted++;
            }
            free((void *)value.data);
        }
    }
    assert_true(accepted > 20000);
    lrd_buffer_release(&out);
}

static bool ways_agree(larder_text value, larder_rule flags)
{
    lrd_buffer quick = {0}, whole = {0};
    key_task task = {.out = &quick, .value = value, .rule = flags << 8};
    assert_int_equal(lrd_text_canonical(&task), LARDER_OK);
    task.out = &whole;
    assert_int_equal(lrd_text_normalise(&task), LARDER_OK);
    bool same = key_compare(lrd_buffer_text(&quick), lrd_buffer_text(&whole)) == 0;
    lrd_buffer_release(&quick);
    lrd_buffer_release(&whole);
    return same;
}

static void the_quick_way_for_text_agrees_with_the_whole_rule(void **state)
{
    (void)state;
    for (int32_t point = 0x80; point < 0x1f000; point += point == 0xd7ff ? 0x801 : 1) {
        char bytes[16] = "E";
        size_t size = 1 + (size_t)utf8proc_encode_char(point, (utf8proc_uint8_t *)bytes + 1);
        larder_text value = {bytes, (size_t)(stpcpy(bytes + size, "É") - bytes)};
        if (key_is_canonical((larder_text){bytes + 1, size - 1}, LARDER_RULE_TEXT)) {
            /* Four katakana are marked unstable only for the sake of :nokana. */
            assert_true(!(unicode_look_up(point)->traits & (TRAIT_UNSTABLE | TRAIT_MARK)) ||
                        (point >= 0x30f7 && point <= 0x30fa));
            assert_int_not_equal(lrd_key_trim((larder_text){bytes + 1, size - 1}).size, 0);
        }
        for (larder_rule flags = 0; flags < 16; flags += unicode_look_up(point)->traits ? 1 : 15) {
            if (!ways_agree(value, flags))
                fail_msg("U+%04X differs under the flags %u", (unsigned)point, flags);
        }
    }
}

static void the_quick_way_agrees_on_mixed_text(void **state)
{
    (void)state;
    const char *pieces[] = {"A", "z@[", "Mixed Case", "ß",      "ẞ",      "É",     "ж",
                            "Ж", "ガ",  "Ａ",         "\u0301", "\u0316", "\u05B0"};
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 20000; trial++) {
        char bytes[128] = "", *end = bytes;
        for (size_t i = 0; i <= trial % 7; i++)
            end = stpcpy(end, pieces[random_below(&seed, sizeof pieces / sizeof *pieces)]);
        larder_text value = decoded(bytes, false);
        if (!ways_agree(value, trial % 16))
            fail_msg("%s differs under the flags %zu", bytes, trial % 16);
        free((void *)value.data);
    }
}

static larder_status encode_repeated(const char *start, const char *piece, size_t count, larder_error *why)
{
    static char bytes[2 * LARDER_MAX_KEY_SIZE];
    for (char *end = stpcpy(bytes, start); count; count--)
        end = stpcpy(end, piece);
    lrd_buffer out = {0};
    larder_status status =
        lrd_key_append(&out, (larder_text[]){text(bytes)}, (larder_rule[]){LARDER_RULE_NOCASE}, NULL, 1, why);
    lrd_buffer_release(&out);
    return status;
}

static void limits_hold_to_the_byte(void **state)
{
    (void)state;
    larder_error why;
    assert_int_equal(encode_repeated("", "X", 65536, &why), LARDER_OK);
    assert_int_equal(encode_repeated("ß", "ΐ", 32767, &why), LARDER_OK);
    assert_int_equal(encode_repeated("", "X", 65537, &why), LARDER_LIMIT);
    assert_non_null(strstr(why.message, "64 KiB"));
    assert_int_equal(encode_repeated("e", "\u0301", 255, &why), LARDER_OK);
    assert_int_equal(encode_repeated("e", "\u0301", 256, &why), LARDER_LIMIT);
    assert_int_equal(encode_repeated("e", "\u0316", 256, &why), LARDER_LIMIT);
    assert_non_null(strstr(why.message, "255"));
}

static larder_text ordered(lrd_buffer *out, const char *value, larder_rule rule)
{
    out->size = 0;
    if (!value)
        return text(NULL);
    assert_int_equal(lrd_key_append_ordered(out, text(value), rule, 0, NULL), LARDER_OK);
    return lrd_buffer_text(out);
}

static int sign_of(int64_t value)
{
    return (value > 0) - (value < 0);
}

static int compare_widths(larder_rule rule, const char *a_from, const char *a_to, const char *b_from, const char *b_to)
{
    lrd_buffer ends[4] = {{0}};
    key_range a = {ordered(&ends[0], a_from, rule), ordered(&ends[1], a_to, rule)};
    key_range b = {ordered(&ends[2], b_from, rule), ordered(&ends[3], b_to, rule)};
    int order = lrd_key_compare_widths(rule, a, b);
    assert_int_equal(sign_of(lrd_key_compare_widths(rule, b, a)), -sign_of(order));
    for (size_t i = 0; i < 4; i++)
        lrd_buffer_release(&ends[i]);
    return sign_of(order);
}

static void numbers_sort_and_subtract_as_integers_do(void **state)
{
    (void)state;
    static const int exponents[] = {0, -2, -44, 82, -900000000, 900000000};
    uint64_t seed = 1;
    lrd_buffer a = {0}, b = {0};
    for (size_t round = 0; round < 20000; round++) {
        int64_t values[4];
        char texts[4][48];
        for (size_t i = 0; i < 4; i++) {
            values[i] = (int64_t)random_below(&seed, round % 5 ? 41 : 200001) - (round % 5 ? 20 : 100000);
            for (size_t zeros = random_below(&seed, 3); zeros; zeros--)
                values[i] *= 10;
            snprintf(texts[i], sizeof texts[i], "%llde%d", (long long)values[i], exponents[round % 6]);
        }
        int order = key_compare(ordered(&a, texts[0], LARDER_RULE_NUMBER), ordered(&b, texts[1], LARDER_RULE_NUMBER));
        assert_int_equal(sign_of(order), sign_of(values[0] - values[1]));
        assert_int_equal(compare_widths(LARDER_RULE_NUMBER, texts[0], texts[1], texts[2], texts[3]),
                         sign_of(values[1] - values[0] - values[3] + values[2]));
    }
    lrd_buffer_release(&a);
    lrd_buffer_release(&b);
}

static void widths_are_exact(void **state)
{
    (void)state;
    assert_int_equal(compare_widths(LARDER_RULE_NUMBER, "0.1", "0.3", "0.2", "0.4"), 0);
    assert_int_equal(compare_widths(LARDER_RULE_NUMBER, "1e-999999999", "1e999999999", "0", "1e999999999"), -1);
    assert_int_equal(compare_widths(LARDER_RULE_NUMBER, "5", NULL, "1", NULL), -1);
    assert_int_equal(compare_widths(LARDER_RULE_NUMBER, NULL, "-5", NULL, "-9"), 1);
    assert_int_equal(compare_widths(LARDER_RULE_NUMBER, NULL, "5", "1", NULL), 0);
    assert_int_equal(compare_widths(LARDER_RULE_NUMBER, "0", NULL, "-1e99", "1e99"), 1);
    assert_int_equal(compare_widths(LARDER_RULE_DATE, "2024-02-01", "2024-03-01", "2023-02-01", "2023-03-02"), 0);
    assert_int_equal(compare_widths(LARDER_RULE_TIMESTAMP, "2024-01-01 00:00:00.75", "2024-01-01 00:00:01",
                                    "2024-01-01", "2024-01-01 00:00:00.2500000000001"),
                     -1);
    assert_int_equal(compare_widths(LARDER_RULE_IP, "10.0.0.255", "10.0.1.0", "::1", "::2"), 0);
    assert_int_equal(compare_widths(LARDER_RULE_IP, "0.0.0.0", "255.255.255.255", "1::", "1::1:0:0"), -1);
}

static void age_is_exact(void **state)
{
    (void)state;
    lrd_buffer a = {0}, b = {0};
    larder_text start = ordered(&a, "2024-02-28 12:00:00.5", LARDER_RULE_TIMESTAMP);
    assert_true(lrd_key_is_within(start, ordered(&b, "2024-03-01 12:00:00.50", LARDER_RULE_TIMESTAMP), 2 * 86400));
    assert_false(lrd_key_is_within(start, ordered(&b, "2024-03-01 12:00:00.500001", LARDER_RULE_TIMESTAMP), 2 * 86400));
    assert_true(lrd_key_is_within(start, ordered(&b, "9999-01-01", LARDER_RULE_TIMESTAMP), UINT64_MAX));
    lrd_buffer_release(&a);
    lrd_buffer_release(&b);
}

static void networks_are_intervals(void **state)
{
    (void)state;
    const char *cases[][3] = {{"10.1.0.0/17", "10.1.0.0", "10.1.127.255"},
                              {"0.0.0.0/0", "0.0.0.0", "255.255.255.255"},
                              {"10.1.2.3", "10.1.2.3", "10.1.2.3"},
                              {"::ffff:10.0.0.0/104", "10.0.0.0", "10.255.255.255"},
                              {"::/0", "::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"}};
    lrd_buffer out = {0}, end = {0};
    size_t split;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++, out.size = 0) {
        assert_int_equal(lrd_key_append_network(&out, text(cases[i][0]), &split, NULL), LARDER_OK);
        larder_text from = lrd_buffer_part(&out, 0, split), to = lrd_buffer_part(&out, split, out.size - split);
        assert_int_equal(key_compare(from, ordered(&end, cases[i][1], LARDER_RULE_IP)), 0);
        assert_int_equal(key_compare(to, ordered(&end, cases[i][2], LARDER_RULE_IP)), 0);
    }
    const char *wrong[] = {"10.1.2.3/8", "10.0.0.0/33", "10.0.0.0/", "/8", "::/129", "10.0.0.0/8/8"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(lrd_key_append_network(&out, text(wrong[i]), &split, NULL), LARDER_INVALID_KEY);
    assert_int_equal(out.size, 0);
    lrd_buffer_release(&out);
    lrd_buffer_release(&end);
}

/* Every pair of bytes, at every place of values of each size that the comparison treats differently. */
static void only_the_case_of_a_letter_may_differ(void **state)
{
    (void)state;
    const size_t sizes[] = {1, 3, 4, 7, 8, 9, 17};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (size_t change = 0; change < sizes[i] << 16; change++) {
            char left[] = "aZ@[`{09 Az~xyzXY", right[] = "Az@[`{09 aZ~XyZxy";
            char a = left[change >> 16] = (char)(change >> 8);
            char b = right[change >> 16] = (char)change;
            bool expected = (unsigned char)a < 0x80 && ascii_lower(a) == ascii_lower(b);
            if (plain_same_but_for_case(left, right, sizes[i]) != expected)
                fail_msg("size %zu, change %zx", sizes[i], change);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vectors_of_the_spec_hold),
        cmocka_unit_test(rules_have_names),
        cmocka_unit_test(a_value_called_canonical_is_its_own_bytes),
        cmocka_unit_test(the_quick_way_for_text_agrees_with_the_whole_rule),
        cmocka_unit_test(only_the_case_of_a_letter_may_differ),
        cmocka_unit_test(the_quick_way_agrees_on_mixed_text),
        cmocka_unit_test(limits_hold_to_the_byte),
        cmocka_unit_test(numbers_sort_and_subtract_as_integers_do),
        cmocka_unit_test(widths_are_exact),
        cmocka_unit_test(age_is_exact),
        cmocka_unit_test(networks_are_intervals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
