/* The one table of options. It drives parsing, --help, suggestions and completion. */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "options/call.h"

/* What an option describes, which is also the struct that its `field` lies in. */
typedef enum {
    SCOPE_RUN,       /* call */
    SCOPE_LOOKUP,    /* step_plan: the latest --with */
    SCOPE_REFERENCE, /* reference_plan: the latest --with or --else, or the first operand */
    SCOPE_INDEX,     /* index_plan: that reference's keys */
    SCOPE_LOCATION,  /* location: the latest */
    SCOPE_SOURCE,    /* likewise, but it must be one that is read */
    SCOPE_OUTPUT     /* likewise, but it must be one that is written */
} option_scope;

typedef enum {
    /* These fill a field, and may be given once. */
    VALUE_FLAG,
    VALUE_TEXT,
    VALUE_COLUMNS,
    VALUE_FILE,
    VALUE_FORMAT,
    VALUE_CHOICE, /* the field gets the word's place in `value` */
    VALUE_COUNT,
    VALUE_POSITIVE,
    VALUE_THREADS,
    VALUE_SIZE,
    VALUE_DURATION,
    VALUE_SHARE,
    VALUE_ROWS_OR_SHARE,
    VALUE_LEVEL, /* may be left out */
    VALUE_SEPARATOR,
    VALUE_DECIMAL_COMMA,
    VALUE_DATE_ORDER,
    VALUE_ACTION,
    VALUE_REJECTS,
    /* These add something each time. */
    FIRST_REPEATING_VALUE,
    VALUE_MORE_COLUMNS = FIRST_REPEATING_VALUE,
    VALUE_ASSIGNMENT,
    VALUE_WITH,
    VALUE_ELSE,
    VALUE_OUTPUT,
    VALUE_KEY,
    VALUE_PROBE /* `field` is the larder_index_kind */
} value_kind;

typedef struct {
    const char *name;
    const char *value; /* as --help shows it; NULL if it takes none */
    unsigned commands;
    value_kind kind;
    option_scope scope;
    size_t field;
    size_t given; /* a bool to set as well, or 0 */
    const char *help;
} option_spec;

typedef struct {
    const char *title;
    const option_spec *options;
    size_t count;
} option_group;

#define ACTION_WORDS "keep|drop|fail|reject|insert"

enum { MAX_OPTIONS = 80 };

extern const option_group option_groups[];
extern const size_t option_group_count;

/* Fills `found` with the options that any of the commands in `bits` takes, and returns their number. */
size_t options_of(unsigned bits, const option_spec *found[MAX_OPTIONS]);

/* By its whole name, without the dashes; or NULL. */
const option_spec *option_find(unsigned bits, larder_text name);

/* The letter of its short form, or 0. */
char option_letter(const option_spec *option);

#endif
