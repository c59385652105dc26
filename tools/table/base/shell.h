/* Text that goes into a shell command. */
#ifndef TABLE_BASE_SHELL_H
#define TABLE_BASE_SHELL_H

#include "table/base/buffer.h"

/* `text` as one word of a POSIX shell, in quotes if it needs them. "" if memory ran out, which shows in the arena. */
const char *shell_word(const char *text, arena *memory);

#endif
