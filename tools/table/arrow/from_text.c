#include "table/arrow/from_text.h"

#include "table/arrow/digits.h"
#include "table/arrow/moments.h"
#include "table/base/number_text.h"
#include "table/base/simd.h"

enum { UUID_TEXT_SIZE = 36, LONG_VALUE = 256 };

void tile_of_fields(text_tile *restrict self, const view *from, size_t column, size_t first)
{
    view_origin origin = from->origins[from->columns[column].origin];
    const char *text = origin.table->text.data;
    const uint32_t *starts = rows_starts(origin.table, 0) + from->columns[column].column;
    size_t width = origin.table->width;
    size_t count = self->count = tile_size(first, from->count);
    uint64_t nulls = 0;
    for (size_t row = count; row-- > 0;) {
        const uint32_t *field = starts + origin_row(&origin, first + row) * width;
        self->data[row] = text + field[0];
        self->sizes[row] = field[1] - field[0] - 1;
        self->heads[row] = ARROW_LOAD(uint64_t, text + field[0], 0);
        nulls = 2 * nulls + (self->sizes[row] == 0);
    }
    self->valid = ~nulls & tile_mask(count);
}

/* ---- Values of one width, one at a time ---- */

static bool put_integer(const arrow_type *type, larder_text text, char *out)
{
    bool negative;
    uint64_t size;
    if (!read_integer(text, &negative, &size))
        return false;
    uint64_t most = UINT64_MAX >> (64 - 8 * type->width);
    arrow_put_integer(out, 0, type->width, (int64_t)(negative ? 0 - size : size));
    return size <= (type->is_unsigned ? (negative ? 0 : most) : most / 2 + negative);
}

static bool put_float(const arrow_type *type, larder_text text, char *out)
{
    double number;
    if (!read_float(text, type->width == sizeof(float), &number))
        return false;
    if (type->width == sizeof(float))
        memcpy(out, &(float){(float)number}, sizeof(float));
    else
        memcpy(out, &number, sizeof number);
    return true;
}

static bool put_uuid(larder_text text, char *out)
{
    char digits[UUID_TEXT_SIZE];
    size_t count = 0;
    for (size_t i = 0; text.size == UUID_TEXT_SIZE && i < text.size; i++)
        if (text.data[i] != '-')
            digits[count++] = text.data[i];
    return count == 32 && bytes_of_hex((larder_text){digits, count}, out);
}

static bool put_fixed(const arrow_type *type, larder_text text, char *out)
{
    int64_t count;
    switch (type->meaning) {
    case LARDER_TYPE_INTEGER:
        return put_integer(type, text, out);
    case LARDER_TYPE_FLOAT:
        return put_float(type, text, out);
    case LARDER_TYPE_DECIMAL:
        return read_scaled(text, type->precision, type->scale, out, type->width);
    case LARDER_TYPE_UUID:
        return put_uuid(text, out);
    case LARDER_TYPE_BINARY:
        return text.size == 2 + 2 * type->width && read_hex(text, out);
    default:
        if (!read_moment(text, type, &count))
            return false;
        arrow_put_integer(out, 0, type->width, count);
        return true;
    }
}

/* ---- The usual ones, a tile at a time. Each gives a bit for each row that it leaves to put_fixed. ---- */

/* Numbers of up to eight digits, of which those outside `least` to `most` are left. */
KERNEL uint64_t narrow_to(const int64_t *numbers, size_t count, int64_t least, int64_t most, size_t width, char *out)
{
    uint64_t left = 0;
    for (size_t row = 0; row < count; row++) {
        left |= (uint64_t)(numbers[row] < least || numbers[row] > most) << row;
        if (width > sizeof *numbers)
            memset(out + row * width, numbers[row] < 0 ? 0xff : 0, width);
        arrow_put_integer(out + row * width, 0, width > sizeof *numbers ? sizeof *numbers : width, numbers[row]);
    }
    return left;
}

static uint64_t narrow(const int64_t *numbers, size_t count, int64_t least, int64_t most, size_t width, char *out)
{
    return width == 4    ? narrow_to(numbers, count, least, most, 4, out)
           : width == 16 ? narrow_to(numbers, count, least, most, 16, out)
                         : narrow_to(numbers, count, least, most, width, out);
}

static uint64_t put_usual_integers(const text_tile *from, const arrow_type *type, char *out)
{
    if (type->width == sizeof(int64_t) && !type->is_unsigned)
        return read_short_integers(from, (int64_t *)(void *)out);
    int64_t numbers[TILE_ROWS];
    int64_t most = INT64_MAX >> (64 - 8 * type->width);
    uint64_t left = read_short_integers(from, numbers);
    return left | narrow(numbers, from->count, type->is_unsigned ? 0 : -most, most, type->width, out);
}

static uint64_t put_usual_decimals(const text_tile *from, const arrow_type *type, char *out)
{
    int64_t numbers[TILE_ROWS];
    int64_t most = 0;
    for (int i = 0; i < type->precision && most < INT32_MAX; i++)
        most = most * 10 + 9;
    uint64_t left = read_short_decimals(from, type->scale, numbers);
    return left | narrow(numbers, from->count, -most, most, type->width, out);
}

/* A short number's digits and its unit are exact as floats too, so rounding their quotient twice does no harm. */
static uint64_t put_usual_floats(const text_tile *from, const arrow_type *type, char *out)
{
    if (type->width == sizeof(double))
        return read_short_floats(from, (double *)(void *)out);
    double numbers[TILE_ROWS];
    uint64_t left = read_short_floats(from, numbers);
    for (size_t row = 0; row < from->count; row++)
        ((float *)(void *)out)[row] = (float)numbers[row];
    return left;
}

static uint64_t put_usual_dates(const text_tile *from, int32_t *restrict out)
{
    uint64_t left = 0;
    for (size_t row = 0; row < from->count; row++) {
        int64_t days = 0;
        bool is_read = read_usual_date(from->data[row], &days) & (from->sizes[row] == USUAL_DATE_SIZE);
        out[row] = (int32_t)days & -(int32_t)is_read;
        left |= (uint64_t)!is_read << row;
    }
    return left & from->valid;
}

static uint64_t put_usual(const text_tile *from, const arrow_type *type, char *out)
{
    if (from->valid && type->meaning == LARDER_TYPE_INTEGER)
        return put_usual_integers(from, type, out);
    if (from->valid && type->meaning == LARDER_TYPE_FLOAT)
        return put_usual_floats(from, type, out);
    if (from->valid && type->meaning == LARDER_TYPE_DECIMAL)
        return put_usual_decimals(from, type, out);
    if (from->valid && type->meaning == LARDER_TYPE_DATE && type->width == sizeof(int32_t))
        return put_usual_dates(from, (int32_t *)(void *)out);
    memset(out, 0, from->count * type->width);
    return from->valid;
}

uint64_t tile_to_fixed(const text_tile *self, const arrow_type *type, char *values, arena *scratch)
{
    uint64_t unfit = 0;
    for (uint64_t left = put_usual(self, type, values); left; left &= left - 1) {
        size_t row = (size_t)__builtin_ctzll(left);
        unfit |= (uint64_t)!put_fixed(type, field_value(tile_text(self, row), scratch), values + row * type->width)
                 << row;
    }
    return unfit;
}

uint64_t tile_to_bits(const text_tile *self, uint64_t *bits)
{
    uint64_t trues = 0;
    uint64_t falses = 0;
    for (size_t row = 0; row < self->count; row++) {
        trues |= (uint64_t)((self->sizes[row] == 4) & (memcmp(self->data[row], "true", 4) == 0)) << row;
        falses |= (uint64_t)((self->sizes[row] == 5) & (memcmp(self->data[row], "false", 5) == 0)) << row;
    }
    *bits = trues;
    return self->valid & ~(trues | falses);
}

/* ---- Values of any length ---- */

static larder_text unquote_with_slack(larder_text field, arena *scratch)
{
    larder_text value = field_unquote(field, scratch);
    char *copy = value.data == field.data + 1 ? NULL : arena_alloc(scratch, value.size + BUFFER_SLACK);
    return copy ? (larder_text){memcpy(copy, value.data, value.size), value.size}
                : (larder_text){field.data + 1, value.size};
}

static uint64_t decode_hex(text_tile *self, size_t *total, arena *scratch)
{
    char *out = arena_alloc(scratch, *total / 2 + BUFFER_SLACK);
    uint64_t unfit = 0;
    for (size_t row = 0; out && row < self->count; row++) {
        if (!read_hex(tile_text(self, row), out)) {
            unfit |= UINT64_C(1) << row;
            continue;
        }
        *total -= self->sizes[row] / 2 + 1;
        self->data[row] = out;
        out += self->sizes[row] = self->sizes[row] / 2 - 1;
    }
    return unfit & self->valid;
}

uint64_t tile_to_bytes(text_tile *self, const arrow_type *type, size_t *total, arena *scratch)
{
    size_t bytes = 0;
    for (size_t row = 0, count = self->valid ? self->count : 0; row < count; row++) {
        if ((char)self->heads[row] == '"' && self->sizes[row]) {
            larder_text value = unquote_with_slack(tile_text(self, row), scratch);
            self->data[row] = value.data;
            self->sizes[row] = value.size;
        }
        bytes += self->sizes[row];
    }
    *total = bytes;
    return type->meaning == LARDER_TYPE_BINARY && self->valid ? decode_hex(self, total, scratch) : 0;
}

KERNEL void copy_value(char *to, const char *from, size_t size)
{
    if (__builtin_expect(size < LONG_VALUE, 1))
        copy_in_steps(to, from, size, 32);
    else
        memcpy(to, from, size);
}

size_t tile_to_offsets(const text_tile *restrict self, size_t width, char *ends, char *data, size_t size)
{
    for (size_t row = 0; row < self->count; row++) {
        copy_value(data + size, self->data[row], self->sizes[row]);
        size += self->sizes[row];
        arrow_put_integer(ends, row, width, (int64_t)size);
    }
    return size;
}

/* With no branch on whether a value is short, which is seldom predictable. */
size_t tile_to_views(const text_tile *restrict self, uint32_t data_number, char *views, char *data, size_t size)
{
    static const uint8_t masks[2 * ARROW_INLINE_SIZE] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t *out = (uint64_t *)(void *)views;
    if (!self->valid)
        memset(views, 0, self->count * sizeof(arrow_view));
    for (size_t row = 0; self->valid && row < self->count; row++) {
        const char *text = self->data[row];
        uint64_t length = self->sizes[row];
        uint64_t if_long = 0 - (uint64_t)(length > ARROW_INLINE_SIZE);
        const uint8_t *mask = masks + ((ARROW_INLINE_SIZE - length) & ~if_long);
        uint64_t prefix = ARROW_LOAD(uint32_t, text, 0) & ARROW_LOAD(uint32_t, mask, 0);
        uint64_t rest = ARROW_LOAD(uint64_t, text + 4, 0) & ARROW_LOAD(uint64_t, mask + 4, 0);
        out[2 * row] = length | prefix << 32;
        out[2 * row + 1] = (rest & ~if_long) | (((uint64_t)size << 32 | data_number) & if_long);
        copy_value(data + size, text, length);
        size += length & if_long;
    }
    return size;
}
