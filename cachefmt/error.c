#include "error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "os.h"

__attribute__((format(printf, 2, 0))) static void append(larder_error *error, const char *format, va_list arguments)
{
    size_t used = strlen(error->message);
    (void)vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

void lrd_error_set(larder_error *error, larder_status status, const char *format, ...)
{
    if (!error)
        return;
    error->status = status;
    error->message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

void lrd_error_append(larder_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

void lrd_error_set_errno(larder_error *error, const char *format, ...)
{
    if (!error)
        return;
    int cause = errno;
    error->status = LARDER_SYSTEM;
    error->message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    char text[128];
    lrd_error_append(error, ": %s", lrd_os_describe(cause, text, sizeof text));
}

static bool is_invisible(utf8proc_int32_t point)
{
    utf8proc_category_t category = utf8proc_category(point);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP || (category == UTF8PROC_CATEGORY_ZS && point != ' ');
}

enum { LONGEST_ESCAPE = 12 };

/* Spells the character at the start of `text`, and returns how many bytes it had. */
static size_t escape_character(larder_text text, char out[LONGEST_ESCAPE])
{
    static const char special[] = "\n\r\t\"\\";
    utf8proc_int32_t point = 0;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &point);
    if (size < 1) {
        (void)snprintf(out, LONGEST_ESCAPE, "\\x%02X", (unsigned char)text.data[0]);
        return 1;
    }
    const char *named = point > 0 && point < 0x80 ? strchr(special, point) : NULL;
    if (named)
        (void)snprintf(out, LONGEST_ESCAPE, "\\%c", "nrt\"\\"[named - special]);
    else if (is_invisible(point))
        (void)snprintf(out, LONGEST_ESCAPE, "\\u%04X", (unsigned)point);
    else
        (void)snprintf(out, LONGEST_ESCAPE, "%.*s", (int)size, text.data);
    return (size_t)size;
}

static lrd_shown show_between(const char *quote, larder_text value, size_t longest)
{
    lrd_shown shown;
    size_t used = (size_t)snprintf(shown.text, sizeof shown.text, "%s", quote);
    while (value.size && used < longest && used + LONGEST_ESCAPE + sizeof "\"..." < sizeof shown.text) {
        size_t taken = escape_character(value, shown.text + used);
        used += strlen(shown.text + used);
        value = (larder_text){value.data + taken, value.size - taken};
    }
    (void)snprintf(shown.text + used, sizeof shown.text - used, "%s%s", quote, value.size ? "..." : "");
    return shown;
}

lrd_shown lrd_show(larder_text value)
{
    return value.data ? show_between("\"", value, SIZE_MAX) : (lrd_shown){"NULL"};
}

lrd_shown lrd_show_name(const char *name, size_t longest)
{
    return show_between("", (larder_text){name, strlen(name)}, longest);
}

lrd_shown lrd_show_string(const char *value)
{
    return lrd_show((larder_text){value, value ? strlen(value) : 0});
}
