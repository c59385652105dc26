/* MariaDB and MySQL read A17 as 0 and 17A as 17 where a query wants a number, and only warn of it. */
#ifndef TABLE_DB_MISREADING_H
#define TABLE_DB_MISREADING_H

#include "table/db/connection.h"

/* Whether the connection's latest statement, which had this SQL and these values, misread one. It may run it again. */
larder_status db_was_misread(db_statement *statement, const char *sql, larder_text values, bool *misread,
                             larder_error *error);

#endif
