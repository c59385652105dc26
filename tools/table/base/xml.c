#include "table/base/xml.h"

#include <utf8proc.h>

#include "table/base/libexpat.h"

enum { READ_BYTES = 256 << 10 };

/* Expat reads an unfinished tag again after each read, so a tag's cost is the square of its size. */
enum { MAX_TAG_BYTES = 16 << 20 };

typedef struct {
    XML_Parser expat;
    const xml_input *from;
    const xml_handlers *handlers;
    larder_status status;
    larder_error *error;
    size_t depth;
    size_t name_at[XML_MAX_DEPTH + 1]; /* where the name at each depth starts in `names`; depth 0 has "" */
    buffer names;
    buffer text;
} parser;

const char *xml_local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const xml_element *element, const char *name, const char *absent)
{
    for (const char *const *pair = element->attributes; *pair; pair += 2)
        if (strcmp(xml_local_name(pair[0]), name) == 0 && !starts_with(pair[0], "xmlns:"))
            return pair[1];
    return absent;
}

enum { UNIT_ESCAPE_SIZE = sizeof "_x000D_" - 1 };

/* The UTF-16 unit that an escape at `at` stands for, or -1. */
static int32_t escaped_unit(const char *at, const char *end)
{
    return end - at >= UNIT_ESCAPE_SIZE && at[0] == '_' && at[1] == 'x' && at[6] == '_' ? hex_unit(at + 2) : -1;
}

larder_text xml_unescape_units(larder_text text, arena *memory)
{
    const char *end = text.data + text.size;
    char *start = memchr(text.data, '_', text.size) ? arena_alloc(memory, text.size) : NULL;
    if (!start)
        return text;
    char *out = start;
    for (const char *at = text.data; at < end;) {
        int32_t code = escaped_unit(at, end);
        bool is_pair = is_high_surrogate(code);
        if (is_pair)
            code = join_surrogates(code, escaped_unit(at + UNIT_ESCAPE_SIZE, end));
        if (code >= 0 && utf8proc_codepoint_valid(code)) {
            out += utf8proc_encode_char(code, (utf8proc_uint8_t *)out);
            at += is_pair ? 2 * UNIT_ESCAPE_SIZE : UNIT_ESCAPE_SIZE;
        } else {
            *out++ = *at++;
        }
    }
    return (larder_text){start, (size_t)(out - start)};
}

static void stop_on_failure(parser *self, larder_status status)
{
    if (status == LARDER_OK || self->status != LARDER_OK)
        return;
    self->status = status;
    libexpat->XML_StopParser(self->expat, XML_FALSE);
}

static xml_element innermost(const parser *self, const char *const *attributes)
{
    return (xml_element){self->names.data + self->name_at[self->depth],
                         self->names.data + self->name_at[self->depth - 1], attributes};
}

static larder_status open_element(parser *self, const char *name, const char *const *attributes)
{
    if (self->depth == XML_MAX_DEPTH)
        return fail(self->error, LARDER_LIMIT, "%s, line %lu: XML is nested deeper than the limit of %d levels",
                    self->from->name, libexpat->XML_GetCurrentLineNumber(self->expat), XML_MAX_DEPTH);
    self->name_at[++self->depth] = self->names.size;
    buffer_append(&self->names, name, strlen(name) + 1);
    if (self->names.failed)
        return fail_memory(self->error);
    self->text.size = 0;
    xml_element element = innermost(self, attributes);
    return self->handlers->open(self->handlers->context, &element, self->error);
}

static void on_open(void *context, const char *name, const char **attributes)
{
    parser *self = context;
    if (self->status == LARDER_OK)
        stop_on_failure(self, open_element(self, xml_local_name(name), attributes));
}

static void on_close(void *context, const char *name)
{
    static const char *const no_attributes[] = {NULL};
    parser *self = context;
    (void)name;
    if (self->status != LARDER_OK)
        return;
    if (self->text.size) {
        xml_element element = innermost(self, no_attributes);
        larder_text text = {self->text.data, self->text.size};
        stop_on_failure(self, self->handlers->text(self->handlers->context, &element, text, self->error));
    }
    if (self->handlers->close)
        self->handlers->close(self->handlers->context);
    self->text.size = 0;
    self->names.size = self->name_at[self->depth--];
}

static void on_text(void *context, const char *text, int size)
{
    parser *self = context;
    buffer_append(&self->text, text, (size_t)size);
    if (self->text.failed)
        stop_on_failure(self, fail_memory(self->error));
}

static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset)
{
    parser *self = context;
    (void)name, (void)system, (void)public, (void)has_subset;
    stop_on_failure(self, fail(self->error, LARDER_LIMIT, "%s holds a DTD, which is not allowed", self->from->name));
}

static larder_status parse_failure(const parser *self)
{
    enum XML_Error code = libexpat->XML_GetErrorCode(self->expat);
    if (self->status != LARDER_OK)
        return self->status;
    if (code == XML_ERROR_NO_MEMORY)
        return fail_memory(self->error);
    return fail(self->error, LARDER_MALFORMED, "%s, line %lu: malformed XML: %s", self->from->name,
                libexpat->XML_GetCurrentLineNumber(self->expat), libexpat->XML_ErrorString(code));
}

static larder_status feed(parser *self)
{
    XML_Index total = 0;
    for (size_t size = 1; size;) {
        char *room = libexpat->XML_GetBuffer(self->expat, READ_BYTES);
        if (!room)
            return fail_memory(self->error);
        larder_status status = self->from->read(self->from->context, room, READ_BYTES, &size, self->error);
        if (status != LARDER_OK)
            return status;
        if (libexpat->XML_ParseBuffer(self->expat, (int)size, size == 0) != XML_STATUS_OK)
            return parse_failure(self);
        total += (XML_Index)size;
        XML_Index parsed = libexpat->XML_GetCurrentByteIndex(self->expat);
        if (parsed >= 0 && total - parsed > MAX_TAG_BYTES)
            return fail(self->error, LARDER_LIMIT, "%s, line %lu: an XML tag is longer than the limit of %d MiB",
                        self->from->name, libexpat->XML_GetCurrentLineNumber(self->expat), MAX_TAG_BYTES >> 20);
    }
    return LARDER_OK;
}

larder_status xml_parse(const xml_input *from, const xml_handlers *handlers, larder_error *error)
{
    if (libexpat_load(error))
        return error->status;
    parser self = {.expat = libexpat->XML_ParserCreate(NULL), .from = from, .handlers = handlers, .error = error};
    if (!self.expat)
        return fail_memory(error);
    buffer_append_byte(&self.names, '\0');
    libexpat->XML_SetUserData(self.expat, &self);
    libexpat->XML_SetElementHandler(self.expat, on_open, on_close);
    libexpat->XML_SetStartDoctypeDeclHandler(self.expat, on_doctype);
    if (handlers->text)
        libexpat->XML_SetCharacterDataHandler(self.expat, on_text);
    larder_status status = feed(&self);
    libexpat->XML_ParserFree(self.expat);
    buffer_release(&self.names);
    buffer_release(&self.text);
    return status;
}
