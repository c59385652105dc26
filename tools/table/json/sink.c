/* Writing rows as JSON objects: one on each line, with or without an array around them. */
#include "table/file/text_sink.h"
#include "table/json/json.h"
#include "table/json/scan.h"

typedef struct {
    larder_text lead; /* `{"name":` or `,"name":` */
    bool typed;       /* its values are numbers, booleans or JSON text, wherever they are valid as such */
} member;

typedef struct {
    bool lines;
    member members[];
} object_layout;

static void append_escape(buffer *out, char byte)
{
    static const char letters[] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    char letter = letters[(unsigned char)byte];
    if (letter)
        buffer_append(out, (char[]){'\\', letter}, 2);
    else
        buffer_printf(out, "\\u%04x", (unsigned)byte);
}

/* How many bytes at the start of `text` need no escape. It must have a buffer's slack after it. */
static inline size_t literal_size(larder_text text)
{
    for (size_t done = 0; done < text.size; done += LANE_COUNT) {
        lanes bytes = lanes_load(text.data + done);
        unsigned found = lanes_mask((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (found) {
            done += (size_t)__builtin_ctz(found);
            return done < text.size ? done : text.size;
        }
    }
    return text.size;
}

static void append_string(buffer *out, larder_text text)
{
    buffer_append_byte(out, '"');
    for (;;) {
        size_t size = literal_size(text);
        buffer_append(out, text.data, size);
        if (size == text.size)
            break;
        append_escape(out, text.data[size]);
        text = (larder_text){text.data + size + 1, text.size - size - 1};
    }
    buffer_append_byte(out, '"');
}

static void append_value(buffer *out, larder_text field, bool bare, arena *scratch)
{
    larder_text value = field_value(field, scratch);
    larder_text json = bare ? json_bare_text(value, scratch) : (larder_text){0};
    if (!value.data)
        buffer_append_string(out, "null");
    else if (json.data)
        json_append_nested(out, json);
    else
        append_string(out, value);
}

/* The byte after a field is a separator, so the scanner stops there. */
static inline bool is_number(larder_text field)
{
    json_scanner scanner;
    return json_scan_number(&scanner, field.data) == field.data + field.size;
}

/* Plain strings and numbers are copied here; the rest go the long way. */
static inline void append_member(buffer *out, larder_text lead, larder_text field, bool bare, arena *scratch)
{
    char *end = buffer_reserve(out, lead.size + field.size + 2);
    if (!end)
        return;
    end = copy_in_steps(end, lead.data, lead.size, LANE_COUNT);
    if (field.size == 0 || !(bare ? is_number(field) : literal_size(field) == field.size)) {
        out->size += lead.size;
        append_value(out, field, bare, scratch);
        return;
    }
    *end = '"';
    end = copy_in_steps(end + !bare, field.data, field.size, LANE_COUNT);
    *end = '"';
    out->size = (size_t)(end + !bare - out->data);
}

static larder_status encode(const void *context, const view *from, sink_part *part, larder_error *error)
{
    (void)error;
    const object_layout *layout = context;
    buffer *out = &part->bytes;
    for (size_t row = 0; row < from->count; row++) {
        if (!layout->lines)
            buffer_append_string(out, out->size ? ",\n" : "\n");
        if (from->width == 0)
            buffer_append_byte(out, '{');
        for (size_t column = 0; column < from->width; column++) {
            const member *next = &layout->members[column];
            bool bare = next->typed || view_mark(from, row, column) == MARK_BARE;
            append_member(out, next->lead, view_field(from, row, column), bare, &part->scratch);
        }
        buffer_append_byte(out, '}');
        if (layout->lines)
            buffer_append_byte(out, '\n');
    }
    return LARDER_OK;
}

static bool is_typed(larder_type type)
{
    return type == LARDER_TYPE_BOOLEAN || type_is_number(type) || type_is_mixed(type);
}

/* A failure is left in `memory`. */
static object_layout *make_layout(const schema *columns, bool lines, arena *memory)
{
    object_layout *layout = arena_alloc(memory, sizeof *layout + columns->count * sizeof(member));
    for (size_t i = 0; layout && i < columns->count; i++) {
        larder_text name = text_of(arena_copy(memory, text_of(columns->columns[i].name))); /* for the slack */
        if (!name.data)
            break;
        buffer lead = {0};
        buffer_append_byte(&lead, i ? ',' : '{');
        append_string(&lead, name);
        buffer_append_byte(&lead, ':');
        layout->members[i] = (member){.lead.size = lead.size, .typed = is_typed(columns->columns[i].type)};
        layout->members[i].lead.data = arena_keep(memory, &lead);
    }
    if (layout)
        layout->lines = lines;
    return layout;
}

larder_status json_open_sink(const sink_request *request, bool lines, sink **opened, larder_error *error)
{
    text_encoding encoding = {.encode = encode};
    encoding.context = make_layout(request->schema, lines, &encoding.memory);
    if (!lines) {
        encoding.header = text_of("[");
        encoding.between = text_of(",");
        encoding.footer = text_of("\n]\n");
    }
    return text_sink_open(request, &encoding, opened, error);
}
