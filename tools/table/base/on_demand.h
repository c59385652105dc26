/*
 * Shared libraries that are loaded on first use. Linked in the usual way, they would together more than double the
 * time of a `larder get`, which needs none of them. Each has a struct of pointers to its functions.
 */
#ifndef TABLE_BASE_ON_DEMAND_H
#define TABLE_BASE_ON_DEMAND_H

#include "table/base/os.h"

/* For a list of functions: the struct's members, and their symbols, for a struct that is named `functions`. */
#define ON_DEMAND_MEMBER(name) __typeof__(name) *(name);
#define ON_DEMAND_SYMBOL(name) {#name, (void *)&functions.name},

typedef struct {
    const char *soname;
    const char *users; /* for a message: "workbooks" */
    const os_symbol *symbols;
    size_t count;
    bool is_loaded;
} on_demand_library;

/* Any thread may call this, any number of times. */
larder_status load_on_demand(on_demand_library *library, larder_error *error);

#endif
