/* Reading the values of options. */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include "options/options.h"

/* Reads `text` into the option's field, for the kinds that need nothing else. `text` is NULL where none was given. */
larder_status value_read(const option_spec *option, const char *text, void *field, larder_error *error);

/* Digits alone. */
bool parse_count(const char *text, uint64_t *count);

#endif
