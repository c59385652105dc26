/* MariaDB's driver cannot send SHOW WARNINGS to MySQL, so the warnings come by way of variables. */
#include "table/db/misreading.h"

#include <stdio.h>
#include <stdlib.h>

#include "table/db/values.h"

enum { MOST_WARNINGS = 64, QUOTED_SIZE = 100 };

static bool quotes_a_value(const char *message, larder_text values)
{
    const char *quoted = message ? strstr(message, "value: '") : NULL;
    while (quoted && values.size) {
        larder_text value = db_values_take(&values).bytes;
        size_t size = value.size < QUOTED_SIZE ? value.size : QUOTED_SIZE;
        if (size && strncmp(quoted + strlen("value: '"), value.data, size) == 0)
            return true;
    }
    return false;
}

static larder_status search_warnings(db_connection *connection, unsigned long count, larder_text values, arena *memory,
                                     bool *misread, larder_error *error)
{
    char sql[100];
    larder_status status = LARDER_OK;
    for (unsigned long i = 1; !status && i <= count; i++) {
        snprintf(sql, sizeof sql, "GET DIAGNOSTICS CONDITION %lu @larder_%lu = MESSAGE_TEXT", i, i);
        status = db_run(connection, sql, error);
    }
    for (unsigned long i = 1; !status && !*misread && i <= count; i++) {
        const char *message;
        snprintf(sql, sizeof sql, "SELECT @larder_%lu", i);
        status = db_ask(connection, sql, NULL, memory, &message, error);
        *misread = quotes_a_value(message, values);
    }
    return status;
}

larder_status db_was_misread(db_statement *statement, const char *sql, larder_text values, bool *misread,
                             larder_error *error)
{
    db_connection *connection = statement->connection;
    arena memory = {0};
    const char *number = NULL;
    *misread = false;
    larder_status status = db_run(connection, "GET DIAGNOSTICS @larder_0 = NUMBER", error);
    if (!status)
        status = db_ask(connection, "SELECT @larder_0", NULL, &memory, &number, error);
    unsigned long count = !status && number ? strtoul(number, NULL, 10) : 0;
    /* To select the count has cleared the warnings. */
    if (count)
        status = db_execute(statement, sql, values, error);
    if (count && !status)
        status = db_statement_reset(statement, error);
    if (!status)
        status =
            search_warnings(connection, count < MOST_WARNINGS ? count : MOST_WARNINGS, values, &memory, misread, error);
    arena_release(&memory);
    return status;
}
