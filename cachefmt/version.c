#include "larder.h"
#include "os.h"

const char *larder_version(void)
{
    return LARDER_VERSION;
}

size_t larder_default_memory(void)
{
    return lrd_os_fair_memory();
}
