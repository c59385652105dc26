#include "table/db/dialect.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TYPES(...) ((const db_type[]){__VA_ARGS__, {0}})

static const db_dialect postgresql = {
    .name = "postgresql",
    .products = LIST("PostgreSQL"),
    .session = LIST("SET client_encoding = 'UTF8'; SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; "
                    "SET extra_float_digits = 3; SET bytea_output = 'hex'; SET cursor_tuple_fraction = 1; "
                    "SET synchronize_seqscans = off; SET default_transaction_isolation = 'read committed'"),
    .read_only = "SET default_transaction_read_only = on",
    .whoami = "SELECT concat_ws(' ', inet_server_addr(), current_setting('port'), current_database(), current_user, "
              "current_schemas(false))",
    .quote = '"',
    .refuses_nul = true,
    .fetching = FETCH_BLOCKS,
    .types = TYPES({"text", LARDER_TYPE_TEXT, 0}, {"varchar", LARDER_TYPE_TEXT, 0}, {"char", LARDER_TYPE_TEXT, 0},
                   {"bpchar", LARDER_TYPE_TEXT, 0}, {"name", LARDER_TYPE_TEXT, 0}, {"citext", LARDER_TYPE_TEXT, 0},
                   {"inet", LARDER_TYPE_TEXT, TRAIT_ADDRESS}, {"numeric", LARDER_TYPE_DECIMAL, 0},
                   {"money", LARDER_TYPE_DECIMAL, TRAIT_MONEY}, {"float4", LARDER_TYPE_FLOAT, TRAIT_SINGLE},
                   {"date", LARDER_TYPE_DATE, TRAIT_CAST}, {"time", LARDER_TYPE_TIME, TRAIT_CAST},
                   {"timestamp", LARDER_TYPE_TIMESTAMP, TRAIT_CAST},
                   {"timestamp without time zone", LARDER_TYPE_TIMESTAMP, TRAIT_CAST},
                   {"timestamptz", LARDER_TYPE_INSTANT, TRAIT_CAST}, {"uuid", LARDER_TYPE_UUID, TRAIT_CAST},
                   {"bytea", LARDER_TYPE_BINARY, TRAIT_CAST}),
    .other_traits = TRAIT_OPAQUE,
    .missing_table = "42P01",
    .catalog =
        "SELECT a.attname, CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace OR t.typname = 'citext' THEN "
        "t.typname || coalesce(substring(format_type(t.oid, a.atttypmod) FROM '[(].*[)]'), '') END, "
        "CASE WHEN a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%' THEN 'identity' "
        "WHEN a.atthasdef THEN 'default' ELSE '' END, coalesce(array_position(k.conkey, a.attnum), 0), "
        "CASE c.relkind WHEN 'r' THEN 'heap' WHEN 'm' THEN 'heap' WHEN 'v' THEN 'view' "
        "ELSE 'table' END FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = "
        "a.atttypid "
        "LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum "
        "LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p' WHERE a.attnum > 0 AND NOT a.attisdropped "
        "AND c.oid = to_regclass(concat_ws('.', quote_ident(?), quote_ident(?))) ORDER BY a.attnum",
    .row_id = "ctid",
    .derived = "($1\n) larder_q($2)",
    .as_text = "$1::text",
    .is_blank = "$1::text COLLATE \"C\" !~ '[!-~]'",
    .before_joins = "SET random_page_cost = 1",
    .hold = LIST("BEGIN", "DECLARE larder_rows NO SCROLL CURSOR FOR $1"),
    .page = "FETCH $1 FROM larder_rows",
    .end_hold = "COMMIT",
    .shares_connection = true,
    .most_rows = 500,
    .array_types = LIST("text", "varchar", "bpchar", "bool", "int2", "int4", "int8", "numeric", "float4", "float8",
                        "date", "time", "timestamp", "timestamptz", "uuid", "json", "jsonb", "inet"),
    .take_turn = "SELECT 1 FROM pg_advisory_xact_lock(hashtext('larder'), hashtext(?))",
    .lock_table = "LOCK TABLE $1 IN SHARE ROW EXCLUSIVE MODE",
    .declarations = {"text", "bool", "int8", "numeric", "float8", "date", "time(6)", "timestamp(6)", "timestamptz(6)",
                     "uuid", "bytea", "text"},
    .sized_decimal = "numeric($1,$2)",
    .longest_name = 63,
    .update_from = "UPDATE $1 AS t SET $2 FROM $3 WHERE $4",
};

static const db_dialect mariadb = {
    .name = "mariadb",
    .products = LIST("MariaDB", "MySQL"),
    .session = LIST("SET character_set_client = utf8mb4, character_set_connection = utf8mb4, "
                    "character_set_results = utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, "
                    "sql_mode = concat(replace(@@sql_mode, 'EMPTY_STRING_IS_NULL', ''), "
                    "',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION')"),
    .whoami = "SELECT concat_ws(' ', @@hostname, @@port, database(), current_user())",
    .quote = '`',
    .binds_numbers = true,
    .fetching = FETCH_ROWS,
    .types = TYPES({"timestamp", LARDER_TYPE_INSTANT, 0}, {"float", LARDER_TYPE_FLOAT, TRAIT_SINGLE | TRAIT_RAW_FLOAT},
                   {"time", LARDER_TYPE_TIME, TRAIT_TEXT_MARK}, {"bit", LARDER_TYPE_INTEGER, TRAIT_BITS},
                   {"uuid", LARDER_TYPE_UUID, 0}, {"inet4", LARDER_TYPE_TEXT, TRAIT_ADDRESS},
                   {"inet6", LARDER_TYPE_TEXT, TRAIT_ADDRESS}),
    .missing_table = "Unknown database",
    .catalog = "SELECT c.column_name, c.column_type, CASE WHEN c.extra LIKE '%auto_increment%' THEN 'identity' "
               "WHEN c.column_default <> 'NULL' OR c.extra <> '' THEN 'default' ELSE '' END, "
               "coalesce((SELECT seq_in_index FROM information_schema.statistics WHERE table_schema = c.table_schema "
               "AND table_name = c.table_name AND index_name = 'PRIMARY' AND column_name = c.column_name), 0), "
               "coalesce((SELECT CASE WHEN e.transactions = 'YES' THEN 'table' ELSE 'undoless' END "
               "FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine "
               "WHERE t.table_schema = c.table_schema AND t.table_name = c.table_name), 'view') "
               "FROM information_schema.columns c WHERE c.table_schema = coalesce(?, database()) AND c.table_name = ? "
               "ORDER BY c.ordinal_position",
    .derived = "($1\n) larder_q",
    .derived_ordered = "(($1\n) LIMIT 18446744073709551615) larder_q",
    .no_index = " USE INDEX ()",
    .is_blank = "$1 NOT REGEXP '[!-~]'",
    .hold = LIST("SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                 "CREATE TEMPORARY TABLE larder_rows (larder_row SERIAL) ENGINE = MyISAM AS $1"),
    .page = "SELECT * FROM larder_rows WHERE larder_row > $2 ORDER BY larder_row LIMIT $1",
    .end_hold = "COMMIT",
    .numbers_pages = true,
    .snapshot = LIST("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION"),
    .misreads = true,
    .most_rows = 500,
    .take_turn = "SELECT get_lock(concat('larder ', left(sha2(?, 256), 32)), 31536000)",
    .end_turn = "DO release_all_locks()",
    .declarations = {"longtext", "boolean", "bigint", NULL, "double", "date", "time(6)", "datetime(6)", "datetime(6)",
                     "char(36)", "longblob", "longtext"},
    .sized_decimal = "decimal($1,$2)",
    .most_digits = 65,
    .key_text = "varchar(255) COLLATE utf8mb4_bin",
    .table_options = " ENGINE = InnoDB DEFAULT CHARSET = utf8mb4",
    .ddl_commits = true,
    .update_from = "UPDATE $1 AS t JOIN $3 ON $4 SET $2",
};

static const db_dialect sqlite = {
    .name = "sqlite",
    .products = LIST("SQLite"),
    /* LongNames=1 keeps the driver from cutting a name at its dot; these take back its other effect. */
    .session = LIST("PRAGMA full_column_names = off", "PRAGMA short_column_names = on"),
    .whoami = "SELECT file FROM pragma_database_list WHERE name = 'main'",
    .quote = '"',
    .is_dynamic = true,
    .binds_numbers = true,
    .fetching = FETCH_ROWS,
    .types = TYPES({"decimal", LARDER_TYPE_DECIMAL, 0}, {"numeric", LARDER_TYPE_DECIMAL, 0},
                   {"decimal_text", LARDER_TYPE_DECIMAL, TRAIT_SPELLED}, {"timestamptz", LARDER_TYPE_INSTANT, 0},
                   {"uuid", LARDER_TYPE_UUID, 0}),
    .missing_table = "no such table",
    .catalog = "SELECT c.name, c.type, CASE WHEN c.pk AND NOT t.wr AND NOT EXISTS (SELECT 1 FROM "
               "pragma_index_list(t.name, t.schema) WHERE origin = 'pk') THEN 'identity' WHEN c.dflt_value IS NOT NULL "
               "OR c.hidden THEN 'default' ELSE '' END, c.pk, CASE WHEN t.type = 'view' THEN 'view' WHEN t.wr THEN "
               "'table' ELSE 'heap' END FROM pragma_table_list t, pragma_table_xinfo(t.name, t.schema) c "
               "WHERE t.schema = coalesce(?, 'main') COLLATE NOCASE AND t.name = ? COLLATE NOCASE",
    .row_id = "_rowid_",
    .derived = "(WITH larder_q($2) AS ($1\n) SELECT * FROM larder_q) larder_q",
    /* The driver rounds doubles, ends text at a NUL and hides which kind a value is, so a letter says: see reader.c. */
    .as_text = "CASE typeof($1) WHEN 'integer' THEN $1 WHEN 'real' THEN 'r' || printf('%!.20e', $1) "
               "WHEN 'text' THEN CASE WHEN instr($1, char(0)) THEN 'h' || hex($1) ELSE 't' || $1 END "
               "WHEN 'blob' THEN 'b' || hex($1) END",
    .is_blank = "$1 NOT GLOB '*[!-~]*'",
    /* A reader of the file itself would keep everyone, this run too, from committing. */
    .hold = LIST("CREATE TEMPORARY TABLE larder_rows AS $1"),
    .page = "SELECT * FROM temp.larder_rows WHERE rowid > $2 ORDER BY rowid LIMIT $1",
    .most_rows = 500,
    .begin = "BEGIN IMMEDIATE",
    .declarations = {"TEXT", "BOOLEAN", "BIGINT", "DECIMAL_TEXT", "REAL", "DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ",
                     "UUID", "BLOB", "TEXT"},
    .update_from = "UPDATE $1 AS t SET $2 FROM $3 WHERE $4",
};

/* The next three follow their makers' documents, and have not met a server. */
static const db_dialect sql_server = {
    .name = "sqlserver",
    .products = LIST("Microsoft SQL Server"),
    .session = LIST("SET QUOTED_IDENTIFIER ON; SET ANSI_WARNINGS ON; SET DATEFORMAT ymd; SET TEXTSIZE 2147483647"),
    .whoami = "SELECT concat(@@SERVERNAME, ' ', DB_NAME(), ' ', SUSER_SNAME())",
    .quote = '"',
    .binds_wide = true,
    .types = TYPES({"datetimeoffset", LARDER_TYPE_INSTANT, 0}, {"time", LARDER_TYPE_TIME, 0},
                   {"float", LARDER_TYPE_FLOAT, TRAIT_RAW_FLOAT},
                   {"real", LARDER_TYPE_FLOAT, TRAIT_SINGLE | TRAIT_RAW_FLOAT}),
    .derived = "($1\n) larder_q($2)",
    .is_blank = "$1 COLLATE Latin1_General_BIN NOT LIKE '%[!-~]%'",
    .most_rows = 500,
    .lock_table = "SELECT TOP 1 1 FROM $1 WITH (TABLOCKX, HOLDLOCK)",
    .declarations = {"nvarchar(max)", "bit", "bigint", NULL, "float", "date", "time(7)", "datetime2(7)",
                     "datetimeoffset(7)", "uniqueidentifier", "varbinary(max)", "nvarchar(max)"},
    .sized_decimal = "decimal($1,$2)",
    .most_digits = 38,
    .key_text = "nvarchar(255) COLLATE Latin1_General_100_BIN2",
};

static const db_dialect oracle = {
    .name = "oracle",
    .products = LIST("Oracle"),
    .session = LIST("ALTER SESSION SET TIME_ZONE = '+00:00' NLS_NUMERIC_CHARACTERS = '.,' "
                    "NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' "
                    "NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FFTZH:TZM'"),
    .whoami = "SELECT sys_context('USERENV', 'DB_UNIQUE_NAME') || ' ' || USER FROM dual",
    .quote = '"',
    .types = TYPES({"number", LARDER_TYPE_DECIMAL, 0}, {"binary_float", LARDER_TYPE_FLOAT, TRAIT_SINGLE},
                   {"timestamp with time zone", LARDER_TYPE_INSTANT, TRAIT_CAST}),
    .derived = "($1\n) larder_q",
    .as_text = "to_char($1)",
    .is_blank = "NOT regexp_like($1, '[0-9A-Za-z]')",
    .most_rows = 1,
    .lock_table = "LOCK TABLE $1 IN EXCLUSIVE MODE",
};

static const db_dialect db2 = {
    .name = "db2",
    .products = LIST("DB2"),
    .whoami = "SELECT CURRENT SERVER || ' ' || CURRENT USER || ' ' || CURRENT SCHEMA FROM sysibm.sysdummy1",
    .quote = '"',
    .types = TYPES({"decfloat", LARDER_TYPE_DECIMAL, 0}, {"double", LARDER_TYPE_FLOAT, TRAIT_RAW_FLOAT},
                   {"real", LARDER_TYPE_FLOAT, TRAIT_SINGLE | TRAIT_RAW_FLOAT}),
    .missing_table = "SQL0204N",
    .derived = "($1\n) larder_q($2)",
    .is_blank = "NOT regexp_like($1, '[0-9A-Za-z]')",
    .most_rows = 500,
    .lock_table = "LOCK TABLE $1 IN EXCLUSIVE MODE",
};

static const db_dialect plain = {
    .name = "odbc",
    .quote = '"',
    .derived = "($1\n) larder_q",
    .is_blank = "1 = 1",
    .most_rows = 1,
};

const db_dialect *db_dialect_for(const char *product)
{
    static const db_dialect *const known[] = {&postgresql, &mariadb, &sqlite, &sql_server, &oracle, &db2};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        for (const char *const *start = known[i]->products; *start; start++)
            if (text_begins_alike(text_of(product), text_of(*start)))
                return known[i];
    return &plain;
}

const db_type *db_type_named(const db_dialect *self, larder_text name)
{
    for (const db_type *type = self->types; type && type->name; type++)
        if (text_alike(text_of(type->name), name))
            return type;
    return NULL;
}
