/* Chooses the kind of reference that a plan names. Only this knows them all. */
#ifndef LOOKUP_OPEN_REFERENCE_H
#define LOOKUP_OPEN_REFERENCE_H

#include "lookup/reference.h"

/* Also applies --index, --max-age and --expect-id. */
larder_status reference_open(const reference_request *request, reference **opened, larder_error *error);

#endif
