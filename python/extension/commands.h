/* The commands that the package runs. */
#ifndef PYTHON_COMMANDS_H
#define PYTHON_COMMANDS_H

#include "options/call.h"

/* NULL if there is none of that name. */
const command *command_named(const char *name);

/* Appends the run's counts to `account`, as JSON. It needs no interpreter. */
larder_status command_run(const call *asked, buffer *account, larder_error *error);

#endif
