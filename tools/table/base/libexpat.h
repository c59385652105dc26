/* expat, loaded on first use. */
#ifndef TABLE_BASE_LIBEXPAT_H
#define TABLE_BASE_LIBEXPAT_H

#include <expat.h>

#include "table/base/on_demand.h"

#define LIBEXPAT_FUNCTIONS(EACH)                                                                                       \
    EACH(XML_ErrorString)                                                                                              \
    EACH(XML_GetBuffer)                                                                                                \
    EACH(XML_GetCurrentByteIndex)                                                                                      \
    EACH(XML_GetCurrentLineNumber)                                                                                     \
    EACH(XML_GetErrorCode)                                                                                             \
    EACH(XML_ParseBuffer)                                                                                              \
    EACH(XML_ParserCreate)                                                                                             \
    EACH(XML_ParserFree)                                                                                               \
    EACH(XML_SetCharacterDataHandler)                                                                                  \
    EACH(XML_SetElementHandler)                                                                                        \
    EACH(XML_SetStartDoctypeDeclHandler)                                                                               \
    EACH(XML_SetUserData)                                                                                              \
    EACH(XML_StopParser)

extern const struct libexpat_functions {
    LIBEXPAT_FUNCTIONS(ON_DEMAND_MEMBER)
} *const libexpat;

/* Must succeed before `libexpat` is used. */
larder_status libexpat_load(larder_error *error);

#endif
