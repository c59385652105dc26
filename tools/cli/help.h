/* The text of --help, made from the tables of commands and options. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/commands.h"

void help_overview(buffer *out);
void help_command(const command *which, buffer *out);

#endif
