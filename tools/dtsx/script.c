#include "dtsx/script.h"

#include <stdarg.h>
#include <stdio.h>

#include "table/base/shell.h"

enum { EXCERPT_BYTES = 160, MOST_TEXT_BYTES = 512 << 20 };

static char *take_room(script *self, size_t size)
{
    self->made_size += size + 1;
    return self->made_size > MOST_TEXT_BYTES ? NULL : arena_alloc(&self->memory, size + 1);
}

__attribute__((format(printf, 2, 0))) static char *format_list(script *self, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = take_room(self, size);
    if (text)
        vsnprintf(text, size + 1, format, arguments);
    return text;
}

/* Declares `text`, the formatted arguments or NULL, in a function whose last named parameter is `format`. */
#define FORMAT_ARGUMENTS(text)                                                                                         \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    char *(text) = format_list(self, format, arguments);                                                               \
    va_end(arguments)

const char *format_text(script *self, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    return text ? text : "";
}

const char *copy_text(script *self, larder_text text)
{
    return format_text(self, "%.*s", (int)text.size, text.data);
}

const char *join(script *self, const char *list, const char *separator, const char *item)
{
    return *list ? format_text(self, "%s%s%s", list, separator, item) : item;
}

const char *quote(script *self, const char *text)
{
    const char *word = self->made_size > MOST_TEXT_BYTES ? "" : shell_word(text, &self->memory);
    self->made_size += word == text ? 0 : strlen(word) + 1;
    return word;
}

bool looks_secret(const char *text)
{
    static const char *const before_value[] = {"password", "pwd", "secret", "token", "accountkey", "apikey", "sig"};
    for (size_t i = 0; i < COUNT_OF(before_value); i++) {
        for (const char *at = text; (at = strcasestr(at, before_value[i]));) {
            at += strlen(before_value[i]);
            if (at[strspn(at, BLANKS)] == '=')
                return true;
        }
    }
    const char *address = strstr(text, "://");
    return (address && strchr(address, '@')) || strcasestr(text, "identified by") || strcasestr(text, "openrowset(");
}

/* A line end in a comment would turn the rest into a command. */
static const char *on_one_line(char *text)
{
    if (!text)
        return "";
    char *out = text;
    for (const char *at = text; *at; at++) {
        bool is_c1_control = at[0] == '\xc2' && (unsigned char)at[1] < 0xa0;
        bool is_blank = (unsigned char)*at <= ' ' || *at == 0x7f || is_c1_control;
        if (!is_blank || (out > text && out[-1] != ' '))
            *out++ = (char)(is_blank ? ' ' : *at);
        at += is_c1_control && at[1];
    }
    out[out > text && out[-1] == ' ' ? -1 : 0] = '\0';
    return text;
}

const char *excerpt(script *self, const char *text)
{
    if (looks_secret(text) || strcasestr(text, "password"))
        return "(not shown, as it may hold a password)";
    size_t size = text_shorten(text_of(text), EXCERPT_BYTES).size;
    return format_text(self, "%.*s%s", (int)size, text, text[size] ? "..." : "");
}

const char *line_break(script *self)
{
    return format_text(self, " \\\n%*s", (int)(4 * self->depth + 4), "");
}

void add_line(script *self, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    buffer_printf(&self->body, "%*s%s\n", (int)(4 * self->depth), "", text ? text : "");
}

void add_comment(script *self, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    buffer_append_byte(&self->body, '\n');
    add_line(self, "# %s", on_one_line(text));
}

void add_untranslated(script *self, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    const char *line = on_one_line(text);
    add_line(self, "untranslated %s", quote(self, line));
    buffer_printf(&self->result->untranslated, "%s\n", line);
    self->result->untranslated_count++;
}

static bool holds(const buffer *list, const char *text)
{
    return list->size && memmem(list->data, list->size, text, strlen(text));
}

void add_difference(script *self, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    const char *line = format_text(self, "%s\n", on_one_line(text));
    if (!holds(&self->result->differences, line))
        buffer_printf(&self->result->differences, "%s", line);
}

const char *new_variable(script *self, const char *prefix, const char *name)
{
    char stem[64];
    size_t size = 0;
    for (; *name && size + 1 < sizeof stem; name++) {
        char c = ascii_upper(*name);
        if ((c >= 'A' && c <= 'Z') || is_digit(c))
            stem[size++] = c;
        else if (size && stem[size - 1] != '_')
            stem[size++] = '_';
    }
    size -= size && stem[size - 1] == '_';
    const char *variable = format_text(self, "%s%.*s", prefix, size ? (int)size : 1, size ? stem : "X");
    const char *first_choice = variable;
    for (int n = 2; *variable && holds(&self->taken_names, format_text(self, " %s ", variable)); n++)
        variable = format_text(self, "%s_%d", first_choice, n);
    buffer_printf(&self->taken_names, " %s ", variable);
    return variable;
}

typedef struct {
    const char *key;
    const char *value;
} memo;

const char *recall(const script *self, const char *key)
{
    const memo *memos = (const memo *)(const void *)self->remembered.data;
    for (size_t i = 0; i < self->remembered.size / sizeof *memos; i++)
        if (equal(memos[i].key, key))
            return memos[i].value;
    return NULL;
}

const char *remember(script *self, const char *key, const char *value)
{
    buffer_append(&self->remembered, &(memo){key, value}, sizeof(memo));
    return value;
}

void require_variable(script *self, const char *variable, const char *meaning)
{
    char *message = arena_printf(&self->memory, "set %s to %s", variable, meaning);
    self->made_size += message ? strlen(message) : 0;
    buffer_printf(&self->settings, "[ -n \"${%s:-}\" ] || stop %s\n", variable, quote(self, on_one_line(message)));
}

void default_variable(script *self, const char *variable, const char *value)
{
    buffer_printf(&self->settings, "[ -n \"${%s+set}\" ] || %s=%s\n", variable, variable, quote(self, value));
}

const char *new_file(script *self, const char *extension)
{
    return format_text(self, "\"$work/%zu.%s\"", ++self->file_count, extension);
}

static void append_list(buffer *out, const char *title, const buffer *lines)
{
    if (lines->size == 0 || lines->failed)
        return;
    buffer_printf(out, "#\n# %s\n", title);
    for (const char *line = lines->data; *line; line += strcspn(line, "\n") + 1)
        buffer_printf(out, "#   - %.*s\n", (int)strcspn(line, "\n"), line);
}

larder_status script_finish(script *self, larder_error *error)
{
    translation *result = self->result;
    buffer *out = &result->script;
    buffer_printf(out, "#!/bin/sh\n# The SSIS package \"%s\", translated by larder from-dtsx.\n",
                  on_one_line(arena_copy(&self->memory, text_of(name_of(self->package.root)))));
    append_list(out, "Not translated:", &result->untranslated);
    append_list(out, "Where this may differ from the package:", &result->differences);
    buffer_append_string(out, "set -eu\n\nstop() {\n    printf '%s: %s\\n' \"$0\" \"$1\" >&2\n    exit 1\n}\n");
    if (result->untranslated_count)
        buffer_append_string(out, "untranslated() { stop \"not translated: $1\"; }\n\n"
                                  "stop 'replace each line that starts with \"untranslated\", then delete this one'\n");
    buffer_append_byte(out, '\n');
    buffer_append(out, self->settings.data, self->settings.size);
    if (self->file_count)
        buffer_append_string(out, "\nwork=$(mktemp -d)\ntrap 'rm -rf \"$work\"' EXIT\ntrap 'exit 1' HUP INT TERM\n");
    buffer_append(out, self->preparation.data, self->preparation.size);
    buffer_append(out, self->body.data, self->body.size);
    if (self->made_size > MOST_TEXT_BYTES)
        return fail(error, LARDER_LIMIT, "the package is too intricate: its translation passed the limit of 512 MiB");
    bool failed = out->failed || result->untranslated.failed || result->differences.failed || self->settings.failed ||
                  self->preparation.failed || self->body.failed || self->taken_names.failed ||
                  self->remembered.failed || self->memory.failed;
    return failed ? fail_memory(error) : LARDER_OK;
}

void script_release(script *self)
{
    document_release(&self->package);
    buffer_release(&self->settings);
    buffer_release(&self->preparation);
    buffer_release(&self->body);
    buffer_release(&self->taken_names);
    buffer_release(&self->remembered);
    arena_release(&self->memory);
}
