/*
 * liblarder reads and writes larder cache files: immutable, indexed tables that are used straight from mmap.
 *
 * The library has no global state, and never prints or exits. A cache may be shared between threads; a cursor
 * belongs to one. Every `options` and `error` argument may be NULL. An options struct begins with its own size,
 * so that it can grow: set `size` to sizeof the struct, and leave zero what you do not need.
 */
#ifndef LARDER_H
#define LARDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define LARDER_API __attribute__((visibility("default")))
#else
#define LARDER_API
#endif

#define LARDER_VERSION "0.1.0"

/* The version of the library that is running. */
LARDER_API const char *larder_version(void);

/* ---- Values, statuses and limits ---- */

/* A view of UTF-8 text, with no terminator. data == NULL is NULL, which differs from the empty string. */
typedef struct {
    const char *data;
    size_t size;
} larder_text;

typedef enum {
    LARDER_OK = 0,
    /* What a search found. These are answers, not failures. */
    LARDER_MISS = 1,        /* no row has the key */
    LARDER_GAP = 2,         /* rows have the key, but none holds the probe */
    LARDER_NULL_KEY = 3,    /* a part of the key, or the probe, is empty */
    LARDER_INVALID_KEY = 4, /* a rule cannot read a part */
    /* The data said no. */
    LARDER_DUPLICATE = 5, /* two different rows have one key */
    LARDER_OVERLAP = 6,   /* two ranges under one key overlap */
    LARDER_REFUSED = 7,   /* a gate, such as a least number of rows, was not met */
    /* Failures. */
    LARDER_BAD_CALL = 8,     /* an argument is wrong */
    LARDER_MALFORMED = 9,    /* the input is not what it claims to be; a file is not a cache */
    LARDER_DAMAGED = 10,     /* a cache failed a check */
    LARDER_UNSUPPORTED = 11, /* a cache needs a newer library */
    LARDER_LIMIT = 12,       /* one of the limits below was passed */
    LARDER_NO_MEMORY = 13,
    LARDER_SYSTEM = 14, /* the operating system or a server failed */
    LARDER_CANCELLED = 15
} larder_status;

/* The caller's. A failing call says here where the fault is, what was found and what to do. */
typedef struct {
    larder_status status;
    char message[2044];
} larder_error;

#define LARDER_MAX_FIELD_SIZE ((size_t)256 << 20)
#define LARDER_MAX_ROW_SIZE ((size_t)1 << 30)
#define LARDER_MAX_KEY_SIZE ((size_t)64 << 10)
#define LARDER_MAX_COLUMNS 32767
#define LARDER_MAX_KEY_PARTS 32
#define LARDER_MAX_INDEXES 64

/* ---- Key rules: they decide what matches, never what is stored. See spec/keys.md. ---- */

/* One kind, with any flags that apply to it. */
typedef uint32_t larder_rule;
enum {
    LARDER_RULE_TEXT = 0,
    LARDER_RULE_EXACT = 1,
    LARDER_RULE_NUMBER = 2,
    LARDER_RULE_DATE = 3,
    LARDER_RULE_TIMESTAMP = 4,
    LARDER_RULE_IP = 5,
    LARDER_RULE_UUID = 6,
    LARDER_RULE_KIND = 0xff, /* the mask for the kinds above */

    LARDER_RULE_NOCASE = 1 << 8, /* these four go with LARDER_RULE_TEXT */
    LARDER_RULE_NOACCENT = 1 << 9,
    LARDER_RULE_NOKANA = 1 << 10,
    LARDER_RULE_NOWIDTH = 1 << 11,
    LARDER_RULE_NULLS = 1 << 12 /* an empty part matches an empty part */
};

/* How a column spells numbers and dates. Zero is a decimal point, and only dates that need no order. */
typedef uint32_t larder_notation;
enum { LARDER_DECIMAL_COMMA = 1, LARDER_DAY_FIRST = 2, LARDER_MONTH_FIRST = 4 };

#define LARDER_RULE_NAME_SIZE 64

/* Reads a rule as users write it, such as "nocase:noaccent". */
LARDER_API larder_status larder_rule_parse(larder_text text, larder_rule *rule, larder_error *error);

/* The reverse. Returns `name`. */
LARDER_API const char *larder_rule_name(larder_rule rule, char name[LARDER_RULE_NAME_SIZE]);

/* Turns values into canonical bytes, for programs that keep keys elsewhere. It belongs to one thread. */
typedef struct larder_encoder larder_encoder;

LARDER_API larder_status larder_encoder_open(larder_encoder **encoder, larder_error *error);
LARDER_API void larder_encoder_close(larder_encoder *encoder);

/*
 * The canonical bytes of a key of `count` parts: two keys match exactly when these are equal. They live until the
 * encoder's next call, and no longer than `parts`. `notations` may be NULL. Gives LARDER_NULL_KEY for a key that
 * matches nothing, and LARDER_INVALID_KEY, with the reason in `error`, for one that a rule cannot read.
 */
LARDER_API larder_status larder_encode_key(larder_encoder *encoder, const larder_text *parts, const larder_rule *rules,
                                           const larder_notation *notations, size_t count, larder_text *bytes,
                                           larder_error *error);

/* Likewise for one value, but the bytes sort, by memcmp and then by size, as the values do. */
LARDER_API larder_status larder_encode_ordered(larder_encoder *encoder, larder_text value, larder_rule rule,
                                               larder_notation notation, larder_text *bytes, larder_error *error);

/* ---- What a cache holds ---- */

/* Every value is stored as text. A type records where it came from, so that it can be restored. */
typedef enum {
    LARDER_TYPE_TEXT = 0,
    LARDER_TYPE_BOOLEAN = 1, /* true, false */
    LARDER_TYPE_INTEGER = 2,
    LARDER_TYPE_DECIMAL = 3,
    LARDER_TYPE_FLOAT = 4,
    LARDER_TYPE_DATE = 5,      /* 2024-03-04 */
    LARDER_TYPE_TIME = 6,      /* 10:30:00.25 */
    LARDER_TYPE_TIMESTAMP = 7, /* 2024-03-04 10:30:00.25 */
    LARDER_TYPE_INSTANT = 8,   /* 2024-03-04 10:30:00.25+00:00 */
    LARDER_TYPE_UUID = 9,
    LARDER_TYPE_BINARY = 10, /* \x, then two hex digits for each byte */
    LARDER_TYPE_JSON = 11,   /* a value spelled as a JSON number, boolean, array or object is one; any other is text */
    LARDER_TYPE_CELL = 12    /* likewise, and one spelled as a date, time or timestamp is that: a workbook's cells */
} larder_type;

typedef struct {
    const char *name;
    larder_type type;
    larder_notation notation;
    uint32_t precision; /* digits, or characters; 0 where unknown */
    uint32_t scale;     /* digits after the point */
    const char *native; /* the source's own name for the type, such as "arrow:tsu:UTC"; may be NULL */
} larder_column;

typedef enum {
    LARDER_INDEX_EQUAL = 0,
    LARDER_INDEX_RANGE = 1, /* the row whose range holds the probe */
    LARDER_INDEX_AS_OF = 2, /* the newest row at or before the probe */
    LARDER_INDEX_CIDR = 3,  /* the longest network that holds the probe */
    LARDER_INDEX_PREFIX = 4 /* the longest prefix of the probe */
} larder_index_kind;

/* What to do when different rows compete for one answer. */
typedef enum {
    LARDER_TIES_FAIL = 0,
    LARDER_TIES_FIRST = 1,
    LARDER_TIES_LAST = 2,
    LARDER_TIES_ALL = 3,
    LARDER_TIES_NARROWEST = 4 /* for overlaps only */
} larder_ties;

/* An empty end of a range is open. So are these, PostgreSQL's words, under LARDER_RULE_DATE and _TIMESTAMP. */
#define LARDER_OPEN_FROM "-infinity"
#define LARDER_OPEN_TO "infinity"

/* The ends of a range that do not count. Zero is "[]". */
enum { LARDER_EXCLUDE_FROM = 1, LARDER_EXCLUDE_TO = 2 };

typedef struct {
    larder_index_kind kind;
    size_t part_count; /* of the key; may be 0 for all kinds but LARDER_INDEX_EQUAL */
    size_t columns[LARDER_MAX_KEY_PARTS];
    larder_rule rules[LARDER_MAX_KEY_PARTS];
    size_t from_column; /* the range's start, the as-of value, the network or the prefix */
    size_t to_column;   /* the range's end */
    larder_rule probe_rule;
    unsigned bounds;
    larder_ties duplicates;
    larder_ties overlaps;
} larder_index;

#define LARDER_MAX_INDEX_COLUMNS (LARDER_MAX_KEY_PARTS + 2)

/* Lists the columns that place a row in an index: the key's, and then any from and to column. Returns how many. */
LARDER_API size_t larder_index_columns(const larder_index *index, size_t columns[LARDER_MAX_INDEX_COLUMNS]);

typedef struct {
    const larder_column *columns;
    size_t column_count;
    const larder_index *indexes;
    size_t index_count;
} larder_layout;

#define LARDER_ID_SIZE 33

typedef struct {
    larder_layout layout;
    uint64_t rows;
    char id[LARDER_ID_SIZE]; /* hex digest of the column names, rules and rows, however they are stored */
    const char *source;      /* a description; it is never run or opened */
    int64_t built;           /* seconds since 1970, UTC */
    unsigned format_version;
    const char *unicode_version;
    int compression; /* the zstd level, or 0 */
    uint64_t file_size;
    uint64_t rows_size;
    const uint64_t *index_sizes;
    const uint64_t *index_keys; /* the distinct keys in each index */
} larder_info;

/* ---- Reading ---- */

typedef struct larder_cache larder_cache;
typedef struct larder_cursor larder_cursor;
typedef uint64_t larder_row; /* an opaque handle */

typedef struct {
    size_t probe;
    larder_row row;
} larder_match;

typedef struct {
    size_t size;
    bool private_copy;    /* read the file into memory, so that overwriting it in place does no harm */
    size_t decoded_limit; /* bytes of a compressed cache's rows that long runs keep decoded; 0 for up to 1 GiB */
} larder_open_options;

/* Whether a file that begins with these bytes, of which 8 are enough, claims to be a cache. */
LARDER_API bool larder_is_cache(const void *start, size_t size);

/* Reads only the header and the directory. The rest is checked piece by piece, as answers use it. */
LARDER_API larder_status larder_open(const char *path, const larder_open_options *options, larder_cache **cache,
                                     larder_error *error);

/* Opens a cache that lies in `bytes`, which must outlive it. */
LARDER_API larder_status larder_open_memory(const void *bytes, size_t size, larder_cache **cache, larder_error *error);

/* Its cursors must be closed first. */
LARDER_API void larder_close(larder_cache *cache);

/* Lives as long as the cache. */
LARDER_API const larder_info *larder_cache_info(const larder_cache *cache);

/* Fails if the mapped file was written in place, by `cp` for example, since it was opened. */
LARDER_API larder_status larder_check_unchanged(const larder_cache *cache, larder_error *error);

/* Tests all the checksums and the id, and finds each row through each index. */
LARDER_API larder_status larder_verify(larder_cache *cache, size_t threads, larder_error *error);

/* A cache that has no index can still be scanned, with index 0. */
LARDER_API larder_status larder_cursor_open(larder_cache *cache, size_t index, larder_cursor **cursor,
                                            larder_error *error);
LARDER_API void larder_cursor_close(larder_cursor *cursor);

/* Why the cursor's last call failed, or why larder_find gave LARDER_INVALID_KEY. */
LARDER_API const larder_error *larder_cursor_error(const larder_cursor *cursor);

/* Says how the caller spells one part of a key. The probe counts as the last part. */
LARDER_API larder_status larder_cursor_set_notation(larder_cursor *cursor, size_t part, larder_notation notation);

/* In an as-of index over dates or timestamps, a row more than `seconds` before the probe is no match. */
LARDER_API larder_status larder_cursor_set_within(larder_cursor *cursor, uint64_t seconds);

/*
 * Finds the first row for one key. `parts` holds the key's parts and then, unless the index is of the kind
 * LARDER_INDEX_EQUAL, the probe. larder_next hands out any further rows.
 */
LARDER_API larder_status larder_find(larder_cursor *cursor, const larder_text *parts, larder_row *row);

/*
 * Finds `count` keys at once, several times faster for each. `parts` holds key after key, and must stay unchanged
 * until the matches are taken. each[i] gets the answer for key i; the result is LARDER_OK or a failure.
 */
LARDER_API larder_status larder_find_many(larder_cursor *cursor, const larder_text *parts, size_t count,
                                          larder_status *each);

/*
 * Starts a scan in source order of slice number `slice`, below larder_slice_count. Slices hold some hundred KiB of
 * rows each, so that threads can share a scan. larder_next hands out the rows; `probe` counts them from the
 * cache's first.
 */
LARDER_API larder_status larder_scan(larder_cursor *cursor, size_t slice);
LARDER_API size_t larder_slice_count(const larder_cache *cache);

/*
 * Hands out checked matches, in probe order and then in source order, until `*count` is 0. Their rows and values
 * live until the cursor's next call of find, scan or next.
 */
LARDER_API larder_status larder_next(larder_cursor *cursor, larder_match *matches, size_t capacity, size_t *count);

LARDER_API larder_text larder_value(const larder_cursor *cursor, larder_row row, size_t column);

/* Neighbouring columns. */
typedef struct {
    size_t first;
    size_t count;
} larder_span;

/* Room that the caller lends to larder_copy_csv. */
typedef struct {
    char *text;
    size_t size;      /* bytes in use; the call adds to it */
    size_t capacity;  /* below 4 GiB; any byte between size and capacity may be overwritten */
    uint32_t *starts; /* the call appends here, and advances it; 8 entries past the last may be overwritten */
} larder_csv;

/*
 * Appends the columns in `spans` of each match to `out` as CSV fields, far faster than one value at a time. A comma
 * follows each field, the last too. NULL is no text; a value is in quotes, with its own quotes doubled, exactly when
 * it is empty or holds a comma, a quote, CR or LF. For each field, the offset just past its comma is appended to
 * `starts`. Returns the number of whole rows that fitted.
 */
LARDER_API size_t larder_copy_csv(const larder_cursor *cursor, const larder_match *matches, size_t count,
                                  const larder_span *spans, size_t span_count, larder_csv *out);

/* ---- Following a path from one generation of its cache to the next ---- */

/* Any thread may use a follower. */
typedef struct larder_follower larder_follower;

LARDER_API larder_status larder_follower_open(const char *path, const larder_open_options *options,
                                              larder_follower **follower, larder_error *error);

/* The current generation. It stays as it is until the caller gives it back with larder_close. */
LARDER_API larder_cache *larder_follower_take(larder_follower *follower);

/*
 * Moves on if the path now leads to another file, and otherwise costs one system call. After a failure the old
 * generation is still the current one. `moved` may be NULL.
 */
LARDER_API larder_status larder_follower_reload(larder_follower *follower, bool *moved, larder_error *error);

/* Generations that were taken outlive it. */
LARDER_API void larder_follower_close(larder_follower *follower);

/* ---- Writing ---- */

typedef struct larder_writer larder_writer;

typedef struct {
    size_t size;
    const char *source;    /* recorded, and named in messages */
    const char *line_name; /* what messages call a place in the source; "line" by default */
    int64_t built;         /* the time to record, if has_built; else now */
    bool has_built;
    int compression;                  /* a zstd level, or 0 for none */
    size_t memory;                    /* bytes to hold before spilling to disk; 0 for the default */
    size_t threads;                   /* for building the indexes; 0 for one on each processor */
    bool (*cancelled)(void *context); /* polled during long steps, from any thread */
    void *context;
    const char *temporary_folder; /* with no path: build within `memory`, in a private file here that has no name */
} larder_writer_options;

/* The default for `memory`: a quarter of what the machine or the container has, up to 1 GiB. */
LARDER_API size_t larder_default_memory(void);

/*
 * Starts a cache that will replace `path`, or one in memory if `path` is NULL. Only a cache file is ever replaced.
 * Writers of one path take turns: this waits for the others, and the turn lasts until larder_writer_close.
 */
LARDER_API larder_status larder_writer_open(const char *path, const larder_layout *layout,
                                            const larder_writer_options *options, larder_writer **writer,
                                            larder_error *error);

/* Adds one row, with a value for each column. `line` is its place in the source, for messages. */
LARDER_API larder_status larder_writer_add(larder_writer *writer, const larder_text *values, uint64_t line,
                                           larder_error *error);

/*
 * To build on several threads, each fills packs of its own with larder_pack_add, which takes `count` rows, one after
 * another. larder_writer_append then takes the packs one at a time, in source order, and empties them for reuse.
 * The file does not depend on how the rows were divided. A larder_pack_add that fails adds none of its rows.
 */
typedef struct larder_pack larder_pack;

LARDER_API larder_status larder_pack_open(larder_writer *writer, larder_pack **pack, larder_error *error);
LARDER_API larder_status larder_pack_add(larder_pack *pack, const larder_text *values, const uint64_t *lines,
                                         size_t count, larder_error *error);
LARDER_API larder_status larder_writer_append(larder_writer *writer, larder_pack *pack, larder_error *error);
LARDER_API void larder_pack_close(larder_pack *pack);

/*
 * Like larder_pack_add, but faster, for rows whose fields are as larder_copy_csv writes them. Field i is the text from
 * starts[i] up to the separator just before starts[i + 1]. That is a comma, or any byte after a row's last field.
 * The caller's splitting is trusted, so a field with a comma or LF must be in quotes. Quotes that do not pair up give
 * LARDER_MALFORMED.
 */
LARDER_API larder_status larder_pack_add_csv(larder_pack *pack, const char *text, const uint32_t *starts,
                                             const uint64_t *lines, size_t count, larder_error *error);

/* Corrects a column's type, for sources whose types are known only at their end. */
LARDER_API void larder_writer_set_type(larder_writer *writer, size_t column, larder_type type);

/* Builds the indexes, which is where duplicates and overlaps show, and syncs the file. `path` is still unchanged. */
LARDER_API larder_status larder_writer_finish(larder_writer *writer, larder_error *error);

/* After finish: opens the new cache, which outlives the writer. A cache in memory can be taken once. */
LARDER_API larder_status larder_writer_cache(larder_writer *writer, larder_cache **cache, larder_error *error);

/* After finish: puts the new cache in the place of `path`, atomically and durably. */
LARDER_API larder_status larder_writer_publish(larder_writer *writer, larder_error *error);

/* Whatever was not published vanishes. */
LARDER_API void larder_writer_close(larder_writer *writer);

/* ---- Replacing any file as a cache is replaced ---- */

/* A new file beside its target, which has no name until it is published. Symlinks are followed; the mode is kept. */
typedef struct larder_draft larder_draft;

LARDER_API larder_status larder_draft_open(const char *path, larder_draft **draft, larder_error *error);
LARDER_API larder_status larder_draft_write(larder_draft *draft, const void *bytes, size_t size, larder_error *error);
LARDER_API larder_status larder_draft_sync(larder_draft *draft, larder_error *error);
LARDER_API larder_status larder_draft_publish(larder_draft *draft, larder_error *error);
LARDER_API void larder_draft_close(larder_draft *draft);

/* ---- Records: rows that are kept outside a cache file, with a checksum ---- */

/* Returns the record's size, and writes it only if that is at most `capacity`. */
LARDER_API size_t larder_record_encode(const larder_text *values, size_t count, void *out, size_t capacity);

/* Checks the record at the start of `bytes`. `values` get views into it, and `*used` its size. */
LARDER_API larder_status larder_record_decode(const void *bytes, size_t size, larder_text *values, size_t count,
                                              size_t *used, larder_error *error);

#ifdef __cplusplus
}
#endif

#endif
