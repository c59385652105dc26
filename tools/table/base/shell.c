#include "table/base/shell.h"

const char *shell_word(const char *text, arena *memory)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
    if (*text && !text[strspn(text, plain)])
        return text;
    char *word = arena_alloc(memory, strlen("'\\''") * strlen(text) + sizeof "''");
    if (!word)
        return "";
    char *out = stpcpy(word, "'");
    for (; *text; text++)
        out = *text == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, text, 1);
    stpcpy(out, "'");
    return word;
}
