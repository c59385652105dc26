/* Filling in a larder_error. Names with linkage begin with lrd_, so that the static library collides with nothing. */
#ifndef CACHEFMT_ERROR_H
#define CACHEFMT_ERROR_H

#include "larder.h"

#define LRD_PRINTF(format_at) __attribute__((cold, format(printf, format_at, (format_at) + 1)))

void lrd_error_set(larder_error *error, larder_status status, const char *format, ...) LRD_PRINTF(3);
void lrd_error_append(larder_error *error, const char *format, ...) LRD_PRINTF(2);

/* Ends the message with errno's text. */
void lrd_error_set_errno(larder_error *error, const char *format, ...) LRD_PRINTF(2);

/* Macros, so that static analysis sees that they never give LARDER_OK. */
#define lrd_fail(error, status, ...) (lrd_error_set(error, status, __VA_ARGS__), (larder_status)(status))
#define lrd_fail_errno(error, ...) (lrd_error_set_errno(error, __VA_ARGS__), LARDER_SYSTEM)
#define lrd_fail_memory(error) lrd_fail(error, LARDER_NO_MEMORY, "out of memory")

/* Returns from the caller unless `call` gives LARDER_OK. For functions that have nothing to release. */
#define LRD_TRY(call)                                                                                                  \
    do {                                                                                                               \
        larder_status tried = (call);                                                                                  \
        if (tried != LARDER_OK)                                                                                        \
            return tried;                                                                                              \
    } while (0)

/* Users' text for a message: in quotes, shortened, with control characters and invalid bytes escaped. */
typedef struct {
    char text[200];
} lrd_shown;

lrd_shown lrd_show(larder_text value);
lrd_shown lrd_show_string(const char *value);

/* A name, with no quotes, and shortened to about `longest` bytes. */
lrd_shown lrd_show_name(const char *name, size_t longest);

#endif
