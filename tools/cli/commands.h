/* The commands, and the reading of a command line for one. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options/call.h"

extern const command *const commands[];
extern const size_t command_count;

extern const command build_command, lookup_command, get_command, dump_command, info_command, verify_command,
    diff_command, update_command, from_dtsx_command;

/* argv[0] is the command's name, and the call points into argv. The caller releases self->memory, whatever the status.
 */
larder_status call_parse(const command *which, int argc, char **argv, call *self, larder_error *error);

#endif
