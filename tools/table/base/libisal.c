#include "table/base/libisal.h"

static struct libisal_functions functions;
const struct libisal_functions *const libisal = &functions;

larder_status libisal_load(larder_error *error)
{
    static const os_symbol symbols[] = {LIBISAL_FUNCTIONS(ON_DEMAND_SYMBOL)};
    static on_demand_library library = {LIBISAL_SONAME, "gzip files and workbooks", symbols, COUNT_OF(symbols), false};
    return load_on_demand(&library, error);
}
