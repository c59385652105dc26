/* All that the command prints apart from rows. What goes to standard error is made safe for a terminal here. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "cli/commands.h"

/* Applies --quiet, and sets the call's progress callback if there is a terminal to draw on. */
void console_begin(call *self);

/* Adds to the closing summary. The caller ends its lines. */
void note(const char *format, ...) PRINTF_LIKE(1);

void console_error(const char *message);

/* Takes the progress bar off the screen. A signal handler may call it. */
void console_clear(void);

/* Writes text to standard output as it is, and releases it. */
larder_status console_print(buffer *text, larder_error *error);

#endif
