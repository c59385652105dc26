#include "options/options.h"

#include <assert.h>

enum {
    FOR_ALL = (FOR_FROM_DTSX << 1) - 1,
    SEARCHERS = FOR_LOOKUP | FOR_GET,
    COMPILERS = FOR_BUILD | SEARCHERS,
    WRITERS = FOR_BUILD | FOR_UPDATE,
    PRINTERS = SEARCHERS | FOR_DUMP | FOR_DIFF,
    KEYED = COMPILERS | FOR_DIFF,
    READERS = KEYED | FOR_DUMP | FOR_UPDATE
};

#define RUN(name) SCOPE_RUN, offsetof(call, name), 0
#define RUN_IF(name) SCOPE_RUN, offsetof(call, name), offsetof(call, has_##name)
#define LOOKUP(name) SCOPE_LOOKUP, offsetof(step_plan, name), 0
#define REFERENCE(name) SCOPE_REFERENCE, offsetof(reference_plan, name), 0
#define REFERENCE_IF(name) SCOPE_REFERENCE, offsetof(reference_plan, name), offsetof(reference_plan, has_##name)
#define INDEX(name) SCOPE_INDEX, offsetof(index_plan, name), 0
#define PROBE(kind) VALUE_PROBE, SCOPE_REFERENCE, kind, 0
#define LOCATION(name) SCOPE_LOCATION, offsetof(location, name), 0
#define SOURCE(name) SCOPE_SOURCE, offsetof(location, name), 0
#define OUTPUT(name) SCOPE_OUTPUT, offsetof(location, name), 0

static const option_spec matching[] = {
    {"with", "REFERENCE", FOR_LOOKUP, VALUE_WITH, RUN(steps),
     "Start a lookup in a cache, or in any other table. The options after it belong to it"},
    {"else", "REFERENCE", FOR_LOOKUP, VALUE_ELSE, LOOKUP(references),
     "Where to look next after a miss; it may have its own --on and --take"},
    {"on", "COL,...", FOR_LOOKUP, VALUE_COLUMNS, REFERENCE(on),
     "The input columns for the key's parts (default: the key's own names)"},
    {"at", "COL", FOR_LOOKUP, VALUE_COLUMNS, REFERENCE(at),
     "The input column to find in a range, as-of, network or prefix index"},
    {"at", "VALUE", FOR_GET, VALUE_TEXT, REFERENCE(at), "The value to find in a range, as-of, network or prefix index"},
    {"within", "DURATION", SEARCHERS, VALUE_DURATION, REFERENCE_IF(within),
     "An as-of row older than this, such as 35d, is no match"},
    {"index", "COL,...", SEARCHERS | FOR_DIFF | FOR_UPDATE, VALUE_COLUMNS, REFERENCE(index),
     "Use the index on these columns (default: the first)"},
    {"compare", "COL[:RULE][=INPUT_COL],...", FOR_LOOKUP, VALUE_MORE_COLUMNS, LOOKUP(compare),
     "A match that differs from the input in these columns is \"changed\""},
};

static const option_spec taking[] = {
    {"take", "COL[=NEW],...", FOR_LOOKUP, VALUE_MORE_COLUMNS, REFERENCE(take),
     "The columns to add; '' adds none (default: all outside the index)"},
    {"take", "COL[=NEW],...", FOR_GET, VALUE_MORE_COLUMNS, REFERENCE(take), "Print only these columns"},
    {"take", "COL,...", FOR_BUILD, VALUE_MORE_COLUMNS, REFERENCE(build.take), "Store only these columns and the keys"},
    {"replace", "COL[=INPUT_COL],...", FOR_LOOKUP, VALUE_MORE_COLUMNS, LOOKUP(replace),
     "Overwrite an input column with the matched row's value"},
    {"default", "COL=VALUE", FOR_LOOKUP, VALUE_ASSIGNMENT, LOOKUP(defaults),
     "The value when nothing matches; such rows are then kept"},
    {"null-default", "COL=VALUE", FOR_LOOKUP, VALUE_ASSIGNMENT, LOOKUP(null_defaults),
     "The value when the key is empty; such rows are then kept"},
    {"status", "COL", FOR_LOOKUP, VALUE_TEXT, LOOKUP(status), "Add a column that holds each row's outcome"},
};

static const option_spec routing[] = {
    {"if-match", "ACTION", FOR_LOOKUP, VALUE_ACTION, LOOKUP(actions[OUTCOME_MATCH]), "For a match (default: keep)"},
    {"if-changed", "ACTION", FOR_LOOKUP, VALUE_ACTION, LOOKUP(actions[OUTCOME_CHANGED]),
     "For a match that --compare finds different (default: keep)"},
    {"if-missing", "ACTION", FOR_LOOKUP, VALUE_ACTION, LOOKUP(actions[OUTCOME_MISSING]),
     "For a key that no row has (default: fail)"},
    {"if-gap", "ACTION", FOR_LOOKUP, VALUE_ACTION, LOOKUP(actions[OUTCOME_GAP]),
     "For a known key with no row at --at (default: as --if-missing)"},
    {"if-null", "ACTION", FOR_LOOKUP, VALUE_ACTION, LOOKUP(actions[OUTCOME_NULL]),
     "For an empty key (default: as --if-missing)"},
    {"if-invalid", "ACTION", FOR_LOOKUP, VALUE_ACTION, LOOKUP(actions[OUTCOME_INVALID]),
     "For a key that its rule cannot read (default: fail, or reject with --rejects)"},
    {"distinct", NULL, FOR_LOOKUP, VALUE_FLAG, LOOKUP(distinct),
     "Of the missing rows with one key, drop all but the first"},
    {"set", "COL=VALUE", FOR_LOOKUP, VALUE_ASSIGNMENT, REFERENCE(set), "A value for the rows that insert adds"},
    {"surrogate", "COL", FOR_LOOKUP, VALUE_COLUMNS, REFERENCE(surrogate),
     "Number the rows that insert adds, in this column"},
};

static const option_spec keying[] = {
    {"key", "COL[:RULE],...", KEYED, VALUE_KEY, REFERENCE(build),
     "The key's parts; repeat it for more indexes. Rules: text (default), nocase, noaccent, nokana, nowidth, exact, "
     "number, date, timestamp, ip, uuid, nulls"},
    {"range", "FROM,TO[:RULE]", KEYED, PROBE(LARDER_INDEX_RANGE),
     "Find the row whose range holds a value (default rule: number)"},
    {"as-of", "COL[:RULE]", KEYED, PROBE(LARDER_INDEX_AS_OF),
     "Find the latest row that is not after a value (default rule: date)"},
    {"cidr", "COL", KEYED, PROBE(LARDER_INDEX_CIDR), "Find the longest network that holds an address"},
    {"prefix", "COL[:RULE]", KEYED, PROBE(LARDER_INDEX_PREFIX), "Find the longest prefix of a text"},
    {"bounds", "[]|(]|[)|()", COMPILERS, VALUE_CHOICE, INDEX(bounds),
     "Which ends of a range count: a round bracket leaves one out (default: [])"},
    {"duplicates", "fail|first|last|all", COMPILERS, VALUE_CHOICE, INDEX(duplicates),
     "For different rows under one key (default: fail)"},
    {"overlaps", "fail|first|last|all|narrowest", COMPILERS, VALUE_CHOICE, INDEX(overlaps),
     "For ranges that overlap (default: fail)"},
};

static const option_spec storing[] = {
    {"delete", NULL, FOR_UPDATE, VALUE_FLAG, RUN(deletes), "Remove the rows that CHANGES names"},
    {"compress", "LEVEL", FOR_BUILD, VALUE_LEVEL, RUN(store.compression),
     "Store the rows with zstd, at a level from 1 to 22 (default: 3)"},
    {"compress", "LEVEL", FOR_LOOKUP, VALUE_LEVEL, REFERENCE(compiled.compression),
     "Hold a reference that is not a cache in less memory, with zstd"},
    {"memory", "SIZE", FOR_LOOKUP, VALUE_SIZE, REFERENCE(compiled.memory),
     "Compile such a reference on disk, in this much memory; or read a live table whole only within it"},
    {"memory", "SIZE", FOR_DIFF, VALUE_SIZE, RUN(store.memory),
     "Past this much memory, read the caches several times (default: 1G)"},
    {"memory", "SIZE", WRITERS, VALUE_SIZE, RUN(store.memory), "Spill to disk past this much memory, such as 512M"},
};

static const option_spec gates[] = {
    {"min-rows", "N", WRITERS, VALUE_COUNT, RUN(store.min_rows), "Refuse to leave fewer rows than this"},
    {"min-rows", "N", FOR_LOOKUP, VALUE_COUNT, REFERENCE(compiled.min_rows),
     "Refuse a reference that is not a cache if it has fewer rows"},
    {"max-shrink", "PERCENT", FOR_BUILD, VALUE_SHARE, RUN(store.max_shrink),
     "Refuse to lose more than this share of the old rows (default: 50%)"},
    {"max-shrink", "PERCENT", FOR_UPDATE, VALUE_SHARE, RUN(store.max_shrink),
     "Refuse to delete more than this share of the rows (default: any)"},
    {"min-match", "PERCENT", FOR_LOOKUP, VALUE_SHARE, LOOKUP(min_match), "Fail if fewer of this lookup's rows match"},
    {"max-rejects", "N|PERCENT", FOR_LOOKUP, VALUE_ROWS_OR_SHARE, RUN_IF(max_rejects),
     "Fail if more of the run's rows are rejected"},
    {"max-age", "DURATION", SEARCHERS | FOR_VERIFY, VALUE_DURATION, REFERENCE_IF(max_age),
     "Refuse a cache that was built longer ago, such as 24h"},
    {"expect-id", "ID", SEARCHERS | FOR_VERIFY, VALUE_TEXT, REFERENCE(expect_id),
     "Refuse a cache with another id than this, which `larder info` shows"},
};

static const option_spec fetching[] = {
    {"mode", "full|partial|none", SEARCHERS, VALUE_CHOICE, REFERENCE(mode),
     "Read the whole table (default), ask for keys and remember the answers, or ask every time"},
    {"store", "PATH", SEARCHERS, VALUE_FILE, REFERENCE(store), "Share the partial mode's answers between runs"},
    {"store-size", "SIZE", SEARCHERS, VALUE_SIZE, REFERENCE(store_size), "The most that the store may hold"},
    {"ttl", "DURATION", SEARCHERS, VALUE_DURATION, REFERENCE_IF(ttl), "How long an answer is remembered (default: 1h)"},
    {"miss-ttl", "DURATION", SEARCHERS, VALUE_DURATION, REFERENCE_IF(miss_ttl),
     "How long a miss is remembered (default: 1m)"},
};

static const option_spec writing[] = {
    {"output", "CACHE", FOR_BUILD, VALUE_OUTPUT, RUN(outputs), "The cache file, live:PATH or redis:// table to fill"},
    {"output", "LOCATION", PRINTERS, VALUE_OUTPUT, RUN(outputs),
     "Write the rows here; repeat it for copies (default: standard output)"},
    {"output", "FILE", FOR_FROM_DTSX, VALUE_OUTPUT, RUN(outputs), "Write the script here (default: standard output)"},
    {"rejects", "LOCATION", FOR_LOOKUP, VALUE_REJECTS, RUN(rejects),
     "Write rejected and malformed rows here, each with its cause"},
    {"stats", "FILE", FOR_LOOKUP, VALUE_FILE, RUN(stats), "Write the run's counts as JSON"},
    {"report", "FILE.html", FOR_LOOKUP, VALUE_FILE, RUN(report),
     "Write a page that shows where the rows went, and why"},
    {"preview", "N", FOR_LOOKUP, VALUE_POSITIVE, RUN(preview), "Show the first N rows, and change nothing"},
    {"json", NULL, FOR_INFO, VALUE_FLAG, RUN(json), "Print JSON"},
};

static const option_spec locating[] = {
    {"format", "NAME", READERS | PRINTERS, VALUE_FORMAT, LOCATION(format),
     "csv, tsv, jsonl, json, xlsx, larder, or table for aligned output (default: by the extension)"},
    {"separator", "CHARACTER", READERS | PRINTERS, VALUE_SEPARATOR, LOCATION(separator),
     "What lies between fields, such as ';' or tab"},
    {"null", "TEXT", READERS | PRINTERS, VALUE_TEXT, LOCATION(null_text), "The text that stands for NULL"},
    {"encoding", "NAME", READERS, VALUE_TEXT, SOURCE(encoding),
     "A source's encoding, as iconv names it (default: UTF-8)"},
    {"columns", "A,B,...", READERS, VALUE_TEXT, SOURCE(columns), "Name the columns of a source that has no header row"},
    {"header-row", "N", READERS, VALUE_POSITIVE, SOURCE(header_row),
     "The row that holds a source's header (default: the first with the named columns)"},
    {"decimal-comma", NULL, READERS, VALUE_DECIMAL_COMMA, SOURCE(notation), "Numbers in keys are written like 1,5"},
    {"date-order", "dmy|mdy", READERS, VALUE_DATE_ORDER, SOURCE(notation), "How to read a key like 03/04/2024"},
    {"query", "SQL", READERS, VALUE_TEXT, SOURCE(query), "The query for a db:NAME source"},
    {"no-header", NULL, PRINTERS, VALUE_FLAG, OUTPUT(no_header), "Write no header row"},
    {"select", "COL[=NEW],...", PRINTERS, VALUE_MORE_COLUMNS, OUTPUT(select),
     "Write only these columns, in this order"},
    {"write", "MODE", PRINTERS, VALUE_TEXT, OUTPUT(write),
     "For a database table: create, replace, refill (keep the table, replace its rows) or upsert:COL,... (default: "
     "append)"},
};

static const option_spec running[] = {
    {"threads", "N", FOR_ALL & ~(FOR_GET | FOR_INFO | FOR_FROM_DTSX), VALUE_THREADS, RUN(control.threads),
     "How many threads to use (default: one for each processor)"},
    {"quiet", NULL, FOR_ALL, VALUE_FLAG, RUN(quiet), "Print no progress and no summary, only errors"},
    {"help", NULL, FOR_ALL, VALUE_FLAG, RUN(help), "Show this help"},
};

#define GROUP(title, options)                                                                                          \
    {                                                                                                                  \
        title, options, COUNT_OF(options)                                                                              \
    }

const option_group option_groups[] = {
    GROUP("Matching", matching),
    GROUP("Columns", taking),
    GROUP("Outcomes (an ACTION is keep, drop, fail, reject, insert or to:LOCATION)", routing),
    GROUP("Keys, for a table that is not yet a cache", keying),
    GROUP("Storing", storing),
    GROUP("Gates", gates),
    GROUP("Database references", fetching),
    GROUP("Output", writing),
    GROUP("Locations (each of these describes the location before it)", locating),
    GROUP("General", running),
};
const size_t option_group_count = COUNT_OF(option_groups);

size_t options_of(unsigned bits, const option_spec *found[MAX_OPTIONS])
{
    size_t count = 0;
    for (const option_group *group = option_groups; group < option_groups + option_group_count; group++)
        for (size_t i = 0; i < group->count; i++)
            if (group->options[i].commands & bits) {
                assert(count < MAX_OPTIONS);
                found[count++] = &group->options[i];
            }
    return count;
}

const option_spec *option_find(unsigned bits, larder_text name)
{
    const option_spec *options[MAX_OPTIONS];
    size_t count = options_of(bits, options);
    for (size_t i = 0; i < count; i++)
        if (text_equal(text_of(options[i]->name), name))
            return options[i];
    return NULL;
}

char option_letter(const option_spec *option)
{
    bool has_one = option->kind == VALUE_OUTPUT || !strcmp(option->name, "quiet") || !strcmp(option->name, "help");
    return has_one ? option->name[0] : '\0';
}
