#include "table/base/libexpat.h"

static struct libexpat_functions functions;
const struct libexpat_functions *const libexpat = &functions;

larder_status libexpat_load(larder_error *error)
{
    static const os_symbol symbols[] = {LIBEXPAT_FUNCTIONS(ON_DEMAND_SYMBOL)};
    static on_demand_library library = {LIBEXPAT_SONAME, "workbooks and SSIS packages", symbols, COUNT_OF(symbols),
                                        false};
    return load_on_demand(&library, error);
}
