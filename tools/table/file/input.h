/* The bytes of a text file or a pipe, decompressed, and turned into UTF-8 if --encoding says so. */
#ifndef TABLE_FILE_INPUT_H
#define TABLE_FILE_INPUT_H

#include "table/base/cancel.h"
#include "table/location.h"

typedef struct input input;

/*
 * Refuses, by name, a file that is plainly not text, such as a workbook or a .caw file. With `keeps_pipe`, a pipe is
 * first copied to a temporary file.
 */
larder_status input_open(const location *from, bool keeps_pipe, cancel_check cancel, input **opened,
                         larder_error *error);

/* Only a file can be read again. */
bool input_can_rewind(const input *self);
larder_status input_rewind(input *self, larder_error *error);

/*
 * Waits for at least one byte; `*size` is 0 only at the end. A byte order mark is left out. `into` is a buffer's
 * room, with its slack.
 */
larder_status input_read(input *self, char *into, size_t capacity, size_t *size, larder_error *error);

/* Whether input_read would wait for a pipe's writer for longer than a moment. */
bool input_paused(input *self);

/* In bytes of the file. The total is 0 for a pipe. */
uint64_t input_total(const input *self);
uint64_t input_position(const input *self);

void input_close(input *self);

#endif
