#include "table/xlsx/encode.h"

#include "table/xlsx/serials.h"

/* Excel's General format shows a longer number with an exponent. */
enum { GENERAL_DIGITS = 11 };

/* The closing '_' is not asked for, since an escape of the next character would supply it. */
static bool starts_escape(const char *at, const char *end)
{
    return end - at > 6 && at[1] == 'x' && hex_unit(at + 2) >= 0;
}

/* U+FFFE and U+FFFF, which XML does not allow. */
static bool starts_noncharacter(const char *at, const char *end)
{
    return end - at >= 3 && at[1] == '\xbf' && (at[2] == '\xbe' || at[2] == '\xbf');
}

void append_escaped(buffer *out, larder_text text)
{
    static const char hex[] = "0123456789ABCDEF";
    char *to = buffer_reserve(out, strlen("_x0000_") * text.size);
    if (!to)
        return;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '&' || byte == '<' || byte == '>' || byte == '"') {
            to = stpcpy(to, byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : "&quot;");
        } else if ((byte < ' ' && byte != '\t' && byte != '\n') || (byte == '_' && starts_escape(at, end))) {
            to = mempcpy(to, (char[]){'_', 'x', '0', '0', hex[byte >> 4], hex[byte & 15], '_'}, 7);
        } else if (byte == 0xef && starts_noncharacter(at, end)) {
            at += 2;
            to = stpcpy(to, *at == '\xbe' ? "_xFFFE_" : "_xFFFF_");
        } else {
            *to++ = *at;
        }
    }
    out->size = (size_t)(to - out->data);
}

size_t count_characters(larder_text text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += (size_t)!is_continuation(text.data[i]) + ((unsigned char)text.data[i] >= 0xf0);
    return count;
}

/* Characters of three bytes or more are mostly twice as wide. */
static void widen_for(uint8_t *width, larder_text text)
{
    if (text.size <= *width)
        return;
    size_t needed = 0;
    for (size_t i = 0; i < text.size && needed < UINT8_MAX - 1; i++)
        needed += (size_t)!is_continuation(text.data[i]) + ((unsigned char)text.data[i] >= 0xe3);
    if (needed > *width)
        *width = (uint8_t)needed;
}

static void start_cell(buffer *out, unsigned style)
{
    buffer_append_string(out, "<c s=\"");
    if (style >= 10)
        buffer_append_byte(out, (char)('0' + style / 10));
    buffer_append_byte(out, (char)('0' + style % 10));
    buffer_append_byte(out, '"');
}

/* Such a cell is never read as a number or a formula, and with the Text format it stays so when someone edits it. */
static void append_text(buffer *out, larder_text text, cell_style style)
{
    bool has_outer_space = text_trim(text).size != text.size;
    start_cell(out, style);
    buffer_append_string(out, " t=\"inlineStr\"><is><t");
    if (has_outer_space || style == STYLE_LINES)
        buffer_append_string(out, " xml:space=\"preserve\"");
    buffer_append_byte(out, '>');
    append_escaped(out, text);
    buffer_append_string(out, "</t></is></c>");
}

static void append_value(buffer *out, unsigned style, const char *type, larder_text value)
{
    start_cell(out, style);
    buffer_append_string(out, type);
    buffer_append_string(out, "><v>");
    buffer_append(out, value.data, value.size);
    buffer_append_string(out, "</v></c>");
}

/* Only if Excel will hold and show every digit: not 007, 1e5 or 16 digits. 1.10 keeps its zero by its format. */
static bool append_number(buffer *out, larder_text value)
{
    decimal number;
    char plain[NUMBER_ROOM];
    if (!decimal_parse(value, &number) || number.count > EXCEL_DIGITS)
        return false;
    size_t size = decimal_write(&number, '.', plain);
    if (size > value.size || memcmp(plain, value.data, size) != 0)
        return false;
    const char *point = memchr(value.data, '.', value.size);
    size_t decimals = point ? value.size - (size_t)(point + 1 - value.data) : 0;
    unsigned style = !point && size > GENERAL_DIGITS && !memchr(plain, 'e', size) ? STYLE_WHOLE : STYLE_PLAIN;
    if (size < value.size) {
        if (decimals == 0 || decimals > MOST_DECIMALS || value.data[value.size - 1] != '0' ||
            memchr(value.data, 'e', value.size) || memchr(value.data, 'E', value.size))
            return false;
        style = STYLE_ONE_DECIMAL + (unsigned)decimals - 1;
    }
    append_value(out, style, "", (larder_text){plain, size});
    return true;
}

static bool append_boolean(buffer *out, larder_text value)
{
    bool is_true = text_is(value, "true");
    if (!is_true && !text_is(value, "false"))
        return false;
    append_value(out, STYLE_PLAIN, " t=\"b\"", text_of(is_true ? "1" : "0"));
    return true;
}

static bool append_moment(buffer *out, larder_text value)
{
    serial_value serial;
    if (!serial_parse(value, &serial))
        return false;
    cell_style style = STYLE_DATE;
    if (serial.kind == SHOWN_TIME)
        style = serial.has_milliseconds ? STYLE_FINE_TIME : STYLE_TIME;
    if (serial.kind == SHOWN_TIMESTAMP)
        style = serial.has_milliseconds ? STYLE_FINE_TIMESTAMP : STYLE_TIMESTAMP;
    append_value(out, style, "", text_of(serial.number));
    return true;
}

/* False if the value must be text. */
static bool append_typed(buffer *out, larder_text value, larder_type type, value_mark mark)
{
    if (mark == MARK_BARE || type_is_mixed(type))
        return append_number(out, value) || append_boolean(out, value) ||
               (type == LARDER_TYPE_CELL && append_moment(out, value));
    if (mark == MARK_MOMENT || type == LARDER_TYPE_DATE || type == LARDER_TYPE_TIME || type == LARDER_TYPE_TIMESTAMP)
        return append_moment(out, value);
    if (type_is_number(type))
        return append_number(out, value);
    return type == LARDER_TYPE_BOOLEAN && append_boolean(out, value);
}

static bool is_too_long(larder_text value)
{
    return value.size > MOST_CELL_CHARACTERS && count_characters(value) > MOST_CELL_CHARACTERS;
}

static larder_status too_long(const char *name, const char *column, larder_text value, larder_error *error)
{
    return fail(
        error, LARDER_LIMIT,
        "%s cannot hold the %zu characters of %s, since Excel's limit for a cell is 32,767; write CSV, or leave "
        "the column out with --select",
        name, count_characters(value), show_string(column).text);
}

larder_status encode_header(const schema *columns, const char *name, buffer *out, uint8_t *widths, larder_error *error)
{
    buffer_append_string(out, "<row>");
    for (size_t i = 0; i < columns->count; i++) {
        larder_text text = text_of(columns->columns[i].name);
        if (is_too_long(text))
            return too_long(name, text.data, text, error);
        append_text(out, text, STYLE_HEADER);
        widen_for(&widths[i], text);
    }
    buffer_append_string(out, "</row>");
    return out->failed ? fail_memory(error) : LARDER_OK;
}

larder_status encode_rows(const sink_request *request, const char *name, const view *from, sink_part *part,
                          uint8_t *widths, larder_error *error)
{
    buffer *out = &part->bytes;
    for (size_t row = 0; row < from->count; row++) {
        buffer_append_string(out, "<row>");
        size_t blanks = 0;
        for (size_t i = 0; i < from->width; i++) {
            const larder_column *column = &request->schema->columns[i];
            larder_text value = view_value(from, row, i, &part->scratch);
            if (!value.data) {
                blanks++;
                continue;
            }
            if (is_too_long(value)) {
                larder_status status = too_long(name, column->name, value, error);
                if (request->input)
                    error_prepend(error, "%s: ", source_locate(request->input, view_line(from, row), SIZE_MAX).text);
                return status;
            }
            for (; blanks; blanks--)
                buffer_append_string(out, "<c/>");
            /* Excel shows a long value in the Text format as ####. */
            cell_style style = value.size > UINT8_MAX ? STYLE_PLAIN : STYLE_TEXT;
            if (!append_typed(out, value, column->type, view_mark(from, row, i)))
                append_text(out, value, memchr(value.data, '\n', value.size) ? STYLE_LINES : style);
            widen_for(&widths[i], value);
        }
        buffer_append_string(out, "</row>");
    }
    return LARDER_OK;
}
