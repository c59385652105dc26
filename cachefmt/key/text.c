/* The rule :text and its flags: trimming, and the quick ways for text that needs no normalising. */
#include <utf8proc.h>

#include "key/unicode.h"

/* Unicode's White_Space. */
static inline bool is_space(int32_t point)
{
    if (point < 0x1680)
        return point <= 0xa0 && (point == ' ' || (point >= '\t' && point <= '\r') || point == 0x85 || point == 0xa0);
    return point <= 0x3000 && (point == 0x1680 || (point >= 0x2000 && point <= 0x200a) || point == 0x2028 ||
                               point == 0x2029 || point == 0x202f || point == 0x205f || point == 0x3000);
}

larder_text lrd_key_trim(larder_text value)
{
    key_scanner kept = scan_start(value);
    for (key_scanner next = kept; next.at < next.end && is_space(scan_character(&next));)
        kept = next;
    while (kept.at < kept.end) {
        const char *start = kept.end - 1;
        while (start > kept.at && (*start & 0xc0) == 0x80)
            start--;
        key_scanner last = {start, kept.end};
        if (!is_space(scan_character(&last)) || last.at != last.end)
            break;
        kept.end = start;
    }
    return (larder_text){kept.at, (size_t)(kept.end - kept.at)};
}

/* Applies the flags to a character where that gives one character. Else returns -1. */
static int32_t fold_simply(int32_t point, unsigned wanted)
{
    const unicode_character *character = unicode_look_up(point);
    if (character->traits & wanted & TRAIT_WIDTH)
        character = unicode_look_up(point += character->to_usual_width);
    if (character->traits & (TRAIT_UNSTABLE | TRAIT_MARK))
        return -1;
    if (character->traits & wanted & TRAIT_ACCENT) {
        if (!character->to_bare)
            return -1;
        character = unicode_look_up(point += character->to_bare);
    }
    if (character->traits & wanted & TRAIT_CASE)
        return character->to_folded ? point + character->to_folded : -1;
    return character->traits & wanted & TRAIT_KANA ? point + KATAKANA_TO_HIRAGANA : point;
}

/* Unicode's quick check for a mark that composes with nothing. Long runs are left for the code that limits them. */
typedef struct {
    const char *end;
    unsigned combining_class;
    unsigned count;
} mark_run;

static bool mark_is_in_order(mark_run *run, const char *start, const char *end, unsigned combining_class)
{
    enum { LONG_RUN = 30 };
    if (run->end != start)
        *run = (mark_run){0};
    bool in_order = combining_class >= run->combining_class && run->count < LONG_RUN;
    *run = (mark_run){end, combining_class, run->count + 1};
    return in_order;
}

/* Copies up to a word of ASCII, and passes it. The next byte is ASCII, and a word past `out` may be written. */
static inline char *fold_ascii(char *out, key_scanner *scanner, larder_text value, bool without_case)
{
    size_t left = (size_t)(scanner->end - scanner->at);
    uint64_t word = (unsigned char)*scanner->at | ~UINT64_C(0xff);
    if (left >= 8)
        word = plain_word(scanner->at);
    else if (value.size >= 8)
        word = ~(~plain_word(scanner->end - 8) >> 8 * (8 - left));
    uint64_t others = word & EACH_BYTE(0x80);
    size_t size = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    store(out, without_case ? plain_lower_word(word) : word, 8);
    scanner->at += size;
    return out + size;
}

/* Returns the end of the output, which is at most twice as long; or NULL if the text needs lrd_text_normalise. */
static char *fold_composed_text(char *out, larder_text value, unsigned wanted)
{
    enum { SHARP_S = 0xdf }; /* the one common letter that folds to two */
    key_scanner scanner = scan_start(value);
    mark_run marks = {0};
    while (scanner.at < scanner.end) {
        const char *start = scanner.at;
        if ((unsigned char)*start < 0x80) {
            out = fold_ascii(out, &scanner, value, wanted & TRAIT_CASE);
            continue;
        }
        int32_t point = scan_character(&scanner);
        if (point < 0)
            return NULL;
        const unicode_character *character = unicode_look_up(point);
        unsigned traits = character->traits & (wanted | TRAIT_UNSTABLE | TRAIT_MARK);
        if (point == SHARP_S && traits) {
            out = mempcpy(out, "ss", 2);
            continue;
        }
        if (traits &&
            !(traits == TRAIT_MARK && mark_is_in_order(&marks, start, scanner.at, character->combining_class)))
            point = fold_simply(point, wanted);
        if (point < 0)
            return NULL;
        out += utf8proc_encode_char(point, (utf8proc_uint8_t *)out);
    }
    return out;
}

larder_status lrd_text_canonical(key_task *task)
{
    larder_text value = task->value;
    char *out = key_reserve(task->out, 2 * value.size);
    if (!out)
        return LARDER_NO_MEMORY;
    if (!plain_ascii(value, false) && (task->rule & KEY_FOLDINGS || !plain_letters(value))) {
        const char *end = fold_composed_text(out, value, TRAITS_OF_RULE(task->rule));
        return end ? key_commit(task->out, end) : lrd_text_normalise(task);
    }
    if (task->rule & LARDER_RULE_NOCASE)
        plain_lower(out, value);
    else
        memcpy(out, value.data, value.size);
    return key_commit(task->out, out + value.size);
}
