#include "table/xlsx/libzip.h"

static struct libzip_functions functions;
const struct libzip_functions *const libzip = &functions;

#define LIBZIP_SYMBOL(name) {"zip_" #name, (void *)&functions.name},

larder_status libzip_load(larder_error *error)
{
    static const os_symbol symbols[] = {LIBZIP_FUNCTIONS(LIBZIP_SYMBOL)};
    static on_demand_library library = {LIBZIP_SONAME, "workbooks", symbols, COUNT_OF(symbols), false};
    return load_on_demand(&library, error);
}
