/* The ODBC driver manager, loaded on first use. */
#ifndef TABLE_DB_LIBODBC_H
#define TABLE_DB_LIBODBC_H

#include <sql.h>
#include <sqlext.h>

#include "table/base/on_demand.h"

#define LIBODBC_FUNCTIONS(EACH)                                                                                        \
    EACH(SQLAllocHandle)                                                                                               \
    EACH(SQLBindCol)                                                                                                   \
    EACH(SQLBindParameter)                                                                                             \
    EACH(SQLColAttribute)                                                                                              \
    EACH(SQLDescribeCol)                                                                                               \
    EACH(SQLDisconnect)                                                                                                \
    EACH(SQLDriverConnect)                                                                                             \
    EACH(SQLEndTran)                                                                                                   \
    EACH(SQLExecDirect)                                                                                                \
    EACH(SQLExecute)                                                                                                   \
    EACH(SQLFetch)                                                                                                     \
    EACH(SQLFreeHandle)                                                                                                \
    EACH(SQLFreeStmt)                                                                                                  \
    EACH(SQLGetData)                                                                                                   \
    EACH(SQLGetDiagRec)                                                                                                \
    EACH(SQLGetInfo)                                                                                                   \
    EACH(SQLNumParams)                                                                                                 \
    EACH(SQLNumResultCols)                                                                                             \
    EACH(SQLPrepare)                                                                                                   \
    EACH(SQLRowCount)                                                                                                  \
    EACH(SQLSetConnectAttr)                                                                                            \
    EACH(SQLSetEnvAttr)                                                                                                \
    EACH(SQLSetPos)                                                                                                    \
    EACH(SQLSetStmtAttr)                                                                                               \
    EACH(SQLTables)

extern const struct libodbc_functions {
    LIBODBC_FUNCTIONS(ON_DEMAND_MEMBER)
} *const libodbc;

/* Must succeed before `libodbc` is used. */
larder_status libodbc_load(larder_error *error);

#endif
