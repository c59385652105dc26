#include "table/base/on_demand.h"

#include <pthread.h>

larder_status load_on_demand(on_demand_library *library, larder_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const char *cause = library->is_loaded ? NULL : os_load_symbols(library->soname, library->symbols, library->count);
    library->is_loaded = !cause;
    pthread_mutex_unlock(&lock);
    if (cause)
        return fail(error, LARDER_SYSTEM,
                    "%s need %s, which cannot be loaded (%s); install it, or allow more memory if it is there",
                    library->users, library->soname, cause);
    return LARDER_OK;
}
