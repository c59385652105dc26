/* Sorting in memory: by radix while hashes or ranks differ, and by comparison for what that leaves. */
#include "write/index/sorter.h"

/* A pass takes SPARE_BITS more bits than it would need to number the items, so that it leaves few of them tied. */
enum { FEW_ITEMS = 16, WIDEST_DIGIT = 11, SPARE_BITS = 6 };

static bool entry_is_before(const sort_item *left, const sort_item *right, entry_shape shape)
{
    larder_text left_key = entry_key(left->bytes);
    larder_text right_key = entry_key(right->bytes);
    if (!same_text(left_key, right_key))
        return key_compare(left_key, right_key) < 0;
    if (left->rank != right->rank)
        return left->rank < right->rank;
    entry a = entry_open(left->bytes, shape);
    entry b = entry_open(right->bytes, shape);
    int order = key_compare(a.place.start, b.place.start);
    if (!order)
        order = bound_compare(b.place.end, a.place.end);
    if (order)
        return order < 0;
    return a.digest != b.digest ? a.digest < b.digest : a.row < b.row;
}

ALWAYS_INLINE bool is_before(const sort_item *a, const sort_item *b, entry_shape shape)
{
    return a->hash != b->hash ? a->hash < b->hash : entry_is_before(a, b, shape);
}

bool lrd_item_is_before(const sort_item *a, const sort_item *b, entry_shape shape)
{
    return is_before(a, b, shape);
}

typedef struct {
    entry_shape shape;
    bool by_rank; /* all the keys are known to be one */
} sort_order;

ALWAYS_INLINE bool comes_first(const sort_item *a, const sort_item *b, sort_order order)
{
    return order.by_rank && a->rank != b->rank ? a->rank < b->rank : is_before(a, b, order.shape);
}

static void insertion_sort(sort_item *items, size_t count, sort_order order)
{
    for (size_t i = 1; i < count; i++) {
        if (!comes_first(&items[i], &items[i - 1], order))
            continue;
        sort_item moving = items[i];
        size_t at = i;
        do {
            items[at] = items[at - 1];
        } while (--at && comes_first(&moving, &items[at - 1], order));
        items[at] = moving;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the count
static void merge_sort(sort_item *items, sort_item *spare, size_t count, sort_order order)
{
    if (count <= FEW_ITEMS) {
        insertion_sort(items, count, order);
        return;
    }
    size_t half = count / 2;
    merge_sort(items, spare, half, order);
    merge_sort(items + half, spare, count - half, order);
    if (!comes_first(&items[half], &items[half - 1], order))
        return;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, out = 0; left < half; out++)
        items[out] = right < count && comes_first(&items[right], &spare[left], order) ? items[right++] : spare[left++];
}

ALWAYS_INLINE uint64_t word_of(const sort_item *item, sort_order order)
{
    return order.by_rank ? item->rank : item->hash;
}

static unsigned bit_length(uint64_t value)
{
    return 64 - (unsigned)__builtin_clzll(value);
}

static uint64_t differing_bits(const sort_item *items, size_t count, sort_order order)
{
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= word_of(&items[i], order) ^ word_of(items, order);
    return bits;
}

static bool have_one_key(const sort_item *items, size_t count)
{
    larder_text key = entry_key(items->bytes);
    for (size_t i = 1; key.size && i < count; i++)
        if (!same_text(key, entry_key(items[i].bytes)))
            return false;
    return true;
}

/* Turns the count of each digit's items into the place of its first. */
static void add_up(size_t *counts, size_t digits)
{
    for (size_t digit = 0, total = 0; digit < digits; digit++) {
        total += counts[digit];
        counts[digit] = total - counts[digit];
    }
}

/* Sorts by the two digits of `width` bits that lie above `shift`: into `spare` by the lower, and back by the higher. */
__attribute__((noinline)) static void sort_by_digits(sort_item *items, sort_item *spare, size_t count, sort_order order,
                                                     unsigned shift, unsigned width)
{
    const size_t digits = (size_t)1 << width;
    size_t lows[1 << WIDEST_DIGIT];
    size_t highs[1 << WIDEST_DIGIT];
    memset(lows, 0, digits * sizeof *lows);
    memset(highs, 0, digits * sizeof *highs);
    for (size_t i = 0; i < count; i++) {
        uint64_t both = word_of(&items[i], order) >> shift;
        lows[both & (digits - 1)]++;
        highs[both >> width & (digits - 1)]++;
    }
    add_up(lows, digits);
    add_up(highs, digits);
    for (size_t i = 0; i < count; i++)
        spare[lows[word_of(&items[i], order) >> shift & (digits - 1)]++] = items[i];
    for (size_t i = 0; i < count; i++)
        items[highs[word_of(&spare[i], order) >> shift >> width & (digits - 1)]++] = spare[i];
}

// NOLINTNEXTLINE(misc-no-recursion): each call settles some of 128 bits
static void radix_sort(sort_item *items, sort_item *spare, size_t count, sort_order order)
{
    uint64_t bits = differing_bits(items, count, order);
    if (!bits && !order.by_rank && have_one_key(items, count)) {
        order.by_rank = true;
        bits = differing_bits(items, count, order);
    }
    if (!bits || count <= FEW_ITEMS) {
        merge_sort(items, spare, count, order);
        return;
    }
    unsigned top = bit_length(bits);
    unsigned width = (unsigned)smaller(WIDEST_DIGIT, (bit_length(count) + SPARE_BITS) / 2);
    unsigned shift = top > 2 * width ? top - 2 * width : 0;
    sort_by_digits(items, spare, count, order, shift, width);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        uint64_t head = word_of(&items[start], order) >> shift;
        while (end < count && word_of(&items[end], order) >> shift == head)
            end++;
        if (end - start > 3)
            radix_sort(items + start, spare, end - start, order);
        else if (end - start > 1)
            insertion_sort(items + start, end - start, order);
    }
}

void lrd_sort_items(sort_item *items, sort_item *spare, size_t count, entry_shape shape)
{
    if (count > 1)
        radix_sort(items, spare, count, (sort_order){shape, false});
}
