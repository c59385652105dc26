#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>
#undef fail /* the engine has its own */

#include "table/live/records.h"
#include "table/live/sorter.h"

enum { COUNT = 5000, LONG_VALUE = 300 << 10 };

/* Many are the same, begin one another, hold NUL, or differ only after their eighth byte. */
static larder_text name_of(size_t number, char room[16])
{
    uint64_t bits = (number + 1) * 0x9E3779B97F4A7C15U >> 32;
    for (size_t i = 0; i < 16; i++)
        room[i] = "\0\xff"[(i < 2 || i > 7) && (bits >> i & 1)];
    return (larder_text){room, (bits >> 16) % 12};
}

static size_t size_of(size_t number)
{
    return number % 1000 == 7 ? LONG_VALUE : number % 5;
}

static void check_order(sorter *sorted)
{
    char room[16], room_before[16];
    larder_error error;
    kv_entry entry;
    size_t before = 0;
    assert_int_equal(sorter_rewind(sorted, &error), LARDER_OK);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(sorter_next(sorted, &entry, &error), LARDER_OK);
        assert_non_null(entry.name.data);
        size_t number = number_get((larder_text){entry.value.data, NUMBER_SIZE});
        assert_in_range(number, 0, COUNT - 1);
        assert_true(text_equal(entry.name, name_of(number, room)));
        assert_int_equal(entry.value.size, NUMBER_SIZE + size_of(number));
        int order = text_compare(name_of(before, room_before), entry.name);
        assert_true(i == 0 || order < 0 || (order == 0 && before < number));
        before = number;
    }
    assert_int_equal(sorter_next(sorted, &entry, &error), LARDER_OK);
    assert_null(entry.name.data);
}

static void sorts_stably_in_any_memory(void **state)
{
    (void)state;
    static const char filling[LONG_VALUE];
    static const size_t memories[] = {1, 5000, 1 << 20, SORTER_MEMORY};
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        sorter sorted = {.memory = memories[i]};
        for (size_t number = 0; number < COUNT; number++) {
            char name[16], head[NUMBER_SIZE];
            larder_text rest = {filling, size_of(number)};
            assert_int_equal(
                sorter_add(&sorted, name_of(number, name), number_put(head, number), rest, &(larder_error){0}),
                LARDER_OK);
        }
        assert_int_equal(sorted.written > 0, memories[i] < SORTER_MEMORY);
        check_order(&sorted);
        check_order(&sorted);
        sorter_release(&sorted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_stably_in_any_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
