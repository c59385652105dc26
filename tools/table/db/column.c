#include "table/db/column.h"

#include <stdio.h>
#include <stdlib.h>

enum { DIGITS_OF_UNSIGNED_64 = 20 };

static larder_type type_of_code(SQLSMALLINT code)
{
    switch (code) {
    case SQL_BIT:
        return LARDER_TYPE_BOOLEAN;
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
        return LARDER_TYPE_INTEGER;
    case SQL_DECIMAL:
    case SQL_NUMERIC:
        return LARDER_TYPE_DECIMAL;
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return LARDER_TYPE_FLOAT;
    case SQL_TYPE_DATE:
        return LARDER_TYPE_DATE;
    case SQL_TYPE_TIME:
        return LARDER_TYPE_TIME;
    case SQL_TYPE_TIMESTAMP:
        return LARDER_TYPE_TIMESTAMP;
    case SQL_GUID:
        return LARDER_TYPE_UUID;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return LARDER_TYPE_BINARY;
    default:
        return LARDER_TYPE_TEXT;
    }
}

static bool has_clock(larder_type type)
{
    return type == LARDER_TYPE_TIME || type == LARDER_TYPE_TIMESTAMP || type == LARDER_TYPE_INSTANT;
}

/* SQLite's rule for a column's affinity. */
static bool prefers_numbers(const char *declared)
{
    return strcasestr(declared, "int") ||
           !(!*declared || strcasestr(declared, "char") || strcasestr(declared, "clob") ||
             strcasestr(declared, "text") || strcasestr(declared, "blob"));
}

static void apply_type_name(db_column *self, const db_dialect *dialect, const char *declared)
{
    const db_type *listed = db_type_named(dialect, (larder_text){declared, strcspn(declared, "(")});
    if (listed)
        self->about.type = listed->type;
    self->traits = listed ? listed->traits : self->about.type == LARDER_TYPE_TEXT ? dialect->other_traits : 0;
    if (dialect->is_dynamic && prefers_numbers(declared))
        self->traits |= TRAIT_NUMERIC;
    if (self->traits & TRAIT_MONEY)
        self->decimals = 2;
}

static void set_size(db_column *self, unsigned long size, int decimals)
{
    larder_type type = self->about.type;
    if (type == LARDER_TYPE_DECIMAL || (type == LARDER_TYPE_TEXT && !(self->traits & TRAIT_OPAQUE)))
        self->about.precision = size <= UINT32_MAX ? (uint32_t)size : 0;
    if (type == LARDER_TYPE_TEXT || decimals == ANY_DECIMALS)
        return;
    self->decimals = decimals;
    bool is_odd = decimals < 0 || (type == LARDER_TYPE_DECIMAL && (unsigned long)decimals > size);
    self->about.scale = is_odd ? 0 : (uint32_t)decimals;
    if (is_odd) /* such as numeric(2,-3), whose range is left to the server */
        self->about.precision = 0;
}

static void apply_code(db_column *self, SQLSMALLINT code, SQLULEN size, SQLSMALLINT decimals, bool is_unsigned)
{
    bool is_sized_text = code == SQL_CHAR || code == SQL_VARCHAR || code == SQL_WCHAR || code == SQL_WVARCHAR;
    if (code == SQL_DECIMAL || code == SQL_NUMERIC || has_clock(self->about.type) ||
        (is_sized_text && self->about.type == LARDER_TYPE_TEXT))
        set_size(self, size, decimals);
    if (self->about.type != LARDER_TYPE_INTEGER)
        return;
    if (self->traits & TRAIT_BITS && size == 1)
        self->about.type = LARDER_TYPE_BOOLEAN;
    else if (is_unsigned && (code == SQL_BIGINT || self->traits & TRAIT_BITS))
        self->about.precision = DIGITS_OF_UNSIGNED_64;
    else if (!is_unsigned)
        self->bits = code == SQL_SMALLINT ? 16 : code == SQL_INTEGER ? 32 : 64;
}

larder_status db_column_describe(db_statement *statement, size_t number, arena *memory, db_column *self,
                                 larder_error *error)
{
    SQLHSTMT handle = statement->handle;
    SQLUSMALLINT column = (SQLUSMALLINT)(number + 1);
    char name[2048] = "";
    char type_name[128] = "";
    SQLSMALLINT code = 0, decimals = 0, nullable = 0;
    SQLULEN size = 0;
    SQLLEN is_unsigned = 0, is_identity = 0;
    SQLRETURN result =
        libodbc->SQLDescribeCol(handle, column, (SQLCHAR *)name, sizeof name, NULL, &code, &size, &decimals, &nullable);
    if (SQL_SUCCEEDED(result))
        result = libodbc->SQLColAttribute(handle, column, SQL_DESC_TYPE_NAME, type_name, sizeof type_name, NULL, NULL);
    if (SQL_SUCCEEDED(result))
        result = libodbc->SQLColAttribute(handle, column, SQL_DESC_UNSIGNED, NULL, 0, NULL, &is_unsigned);
    const db_dialect *dialect = statement->connection->dialect;
    if (SQL_SUCCEEDED(result) && !dialect->catalog)
        result = libodbc->SQLColAttribute(handle, column, SQL_DESC_AUTO_UNIQUE_VALUE, NULL, 0, NULL, &is_identity);
    larder_status status = db_check(statement, result, error);
    if (status)
        return status;

    if (!*name)
        snprintf(name, sizeof name, "column%zu", number + 1);
    bool is_long = code == SQL_LONGVARCHAR || code == SQL_WLONGVARCHAR || code == SQL_LONGVARBINARY;
    *self = (db_column){
        .about = {.name = arena_copy(memory, text_of(name)), .type = type_of_code(code)},
        .decimals = ANY_DECIMALS,
        .declared_size = is_long ? 0 : size,
        .is_identity = is_identity != 0,
    };
    apply_type_name(self, dialect, type_name);
    if (!dialect->is_dynamic)
        apply_code(self, code, size, decimals, is_unsigned != 0);
    return memory->failed ? fail_memory(error) : LARDER_OK;
}

void db_column_declare(db_column *self, const db_dialect *dialect, const char *declared, arena *memory)
{
    self->about.native = arena_printf(memory, "%s:%s", dialect->name, declared);
    if (!(self->traits & TRAIT_BITS))
        apply_type_name(self, dialect, declared);
    const char *numbers = strchr(declared, '(');
    if (!numbers || dialect->is_dynamic) /* where sizes are only for show */
        return;
    char *end;
    unsigned long first = strtoul(numbers + 1, &end, 10);
    int second = *end == ',' ? (int)strtol(end + 1, NULL, 10) : ANY_DECIMALS;
    if (has_clock(self->about.type))
        set_size(self, 0, (int)first);
    else
        set_size(self, first, second);
}

const char *db_native_type(const db_dialect *dialect, const char *native)
{
    size_t size = strlen(dialect->name);
    if (!native || !starts_with(native, dialect->name) || native[size] != ':')
        return NULL;
    const char *declared = native + size + 1;
    const char *rest = declared + strspn(declared, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (*rest == '(' && rest > declared) {
        rest += 1 + strspn(rest + 1, "0123456789, ");
        if (*rest++ != ')')
            return NULL;
    }
    bool ends_well = !*rest || strcmp(rest, " unsigned") == 0 || strcmp(rest, " unsigned zerofill") == 0;
    return ends_well ? declared : NULL;
}

void db_column_select(const db_column *self, const db_dialect *dialect, buffer *sql)
{
    if (self->traits & TRAIT_MONEY)
        sql_expand(sql, "$1::numeric", &self->sql);
    else if (self->traits & TRAIT_CAST || dialect->is_dynamic)
        sql_expand(sql, dialect->as_text, &self->sql);
    else
        sql_add(sql, self->sql);
}

const char *db_column_mark(const db_column *self)
{
    if (self->traits & TRAIT_TEXT_MARK)
        return "concat(?)";
    return self->traits & TRAIT_MONEY ? "?::numeric::money" : "?";
}
