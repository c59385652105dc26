#include "table/db/libodbc.h"

static struct libodbc_functions functions;
const struct libodbc_functions *const libodbc = &functions;

larder_status libodbc_load(larder_error *error)
{
    static const os_symbol symbols[] = {LIBODBC_FUNCTIONS(ON_DEMAND_SYMBOL)};
    static on_demand_library library = {LIBODBC_SONAME, "databases", symbols, COUNT_OF(symbols), false};
    return load_on_demand(&library, error);
}
