/* The candidates for the shells' completion scripts, which know nothing of the commands themselves. */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

#include "cli/commands.h"

/*
 * `words` follow "larder", and the last is the one being typed. Appends a line for each candidate: the whole word,
 * and perhaps a tab and a description. Where there is none, the shell offers files.
 */
void complete_words(size_t count, char **words, buffer *out);

#endif
