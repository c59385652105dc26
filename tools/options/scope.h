/* Gives each option and operand to the thing that it describes, which depends on what came before it. */
#ifndef OPTIONS_SCOPE_H
#define OPTIONS_SCOPE_H

#include "options/options.h"

typedef struct {
    call *call;
    size_t capacity; /* the number of arguments, which bounds every list */
    size_t operand_count;
    reference_plan *references; /* of all lookups, in order */
    size_t reference_count;
    index_plan *indexes; /* of all references, in order */
    size_t index_count;
    size_t first_open_index;   /* those before it are complete */
    index_plan every_index;    /* what was said before the latest reference's first key */
    reference_plan *reference; /* the latest, or NULL before a lookup's first --with */
    location *source;          /* the latest that is read */
    location *output;          /* the latest -o, if it came after that */
    location *route;           /* a to: or --rejects, if only location options came after it */
    bool is_route_described;   /* one of those has gone to it */
    location standard_output;
    const option_spec *standard_output_option; /* one that describes it */
    struct given_option *given;
    size_t given_count;
} scope;

larder_status scope_begin(scope *self, call *into, size_t argument_count, larder_error *error);
larder_status scope_operand(scope *self, const char *text, larder_error *error);
larder_status scope_option(scope *self, const option_spec *option, const char *text, larder_error *error);

/* What follows describes only later indexes, and no probe joins an earlier key. A command line cannot say this. */
larder_status scope_end_indexes(scope *self, larder_error *error);

larder_status scope_end(scope *self, larder_error *error);

#endif
