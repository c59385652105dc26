#include <inttypes.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/display.h"
#include "lookup/report/json_writer.h"
#include "table/base/amounts.h"
#include "table/live/table.h"

static const char *const type_names[] = {"text",      "boolean", "integer", "decimal", "float", "date", "time",
                                         "timestamp", "instant", "uuid",    "binary",  "json",  "cell"};
static const char *const kind_names[] = {"equal", "range", "as-of", "cidr", "prefix"};

/* A newer writer may have recorded a number that has no name here. */
#define NAME_IN(names, number) ((size_t)(number) < COUNT_OF(names) ? (names)[number] : "unknown")

static const char *date_order(larder_notation notation)
{
    return notation & LARDER_DAY_FIRST ? "dmy" : notation & LARDER_MONTH_FIRST ? "mdy" : NULL;
}

/* ---- For programs ---- */

static void json_column(json_writer *json, const larder_column *column)
{
    json_open_object(json, NULL);
    json_string(json, "name", column->name);
    json_string(json, "type", NAME_IN(type_names, column->type));
    if (column->native)
        json_string(json, "native", column->native);
    if (column->precision) {
        json_count(json, "precision", column->precision);
        json_count(json, "scale", column->scale);
    }
    if (column->notation & LARDER_DECIMAL_COMMA)
        json_flag(json, "decimal_comma", true);
    if (date_order(column->notation))
        json_string(json, "date_order", date_order(column->notation));
    json_close_object(json);
}

static void json_index(json_writer *json, const larder_info *info, size_t number)
{
    const larder_index *index = &info->layout.indexes[number];
    const larder_column *columns = info->layout.columns;
    char rule[LARDER_RULE_NAME_SIZE];
    json_open_object(json, NULL);
    json_string(json, "kind", NAME_IN(kind_names, index->kind));
    json_open_array(json, "key");
    for (size_t i = 0; i < index->part_count; i++) {
        json_open_object(json, NULL);
        json_string(json, "column", columns[index->columns[i]].name);
        json_string(json, "rule", larder_rule_name(index->rules[i], rule));
        json_close_object(json);
    }
    json_close_array(json);
    if (index->kind != LARDER_INDEX_EQUAL) {
        json_string(json, index->kind == LARDER_INDEX_RANGE ? "from" : "column", columns[index->from_column].name);
        json_string(json, "rule", larder_rule_name(index->probe_rule, rule));
    }
    if (index->kind == LARDER_INDEX_RANGE) {
        json_string(json, "to", columns[index->to_column].name);
        json_string(json, "bounds", bounds_name(index->bounds));
        json_string(json, "overlaps", ties_name(index->overlaps));
    }
    json_string(json, "duplicates", ties_name(index->duplicates));
    if (info->index_keys) {
        json_count(json, "keys", info->index_keys[number]);
        json_count(json, "size", info->index_sizes[number]);
    }
    json_close_object(json);
}

static void describe_as_json(const larder_info *info, buffer *out)
{
    json_writer json;
    json_begin(&json, out);
    json_count(&json, "rows", info->rows);
    if (info->id[0])
        json_string(&json, "id", info->id);
    json_string(&json, "source", info->source);
    json_string(&json, info->id[0] ? "built" : "changed", amount_time(info->built).text);
    if (info->id[0]) {
        json_count(&json, "format_version", info->format_version);
        json_string(&json, "unicode_version", info->unicode_version);
        json_count(&json, "compression", (uint64_t)info->compression);
        json_count(&json, "file_size", info->file_size);
        json_count(&json, "rows_size", info->rows_size);
    }
    json_open_array(&json, "columns");
    for (size_t i = 0; i < info->layout.column_count; i++)
        json_column(&json, &info->layout.columns[i]);
    json_close_array(&json);
    json_open_array(&json, "indexes");
    for (size_t i = 0; i < info->layout.index_count; i++)
        json_index(&json, info, i);
    json_close_array(&json);
    json_end(&json);
}

/* ---- For people ---- */

static void describe_origin(const larder_info *info, buffer *out)
{
    if (info->id[0])
        buffer_printf(out, "id       %s\n", info->id);
    buffer_append_string(out, "source   ");
    display_append(out, text_of(info->source));
    buffer_printf(out, "\n%-8s %s (%s)\n", info->id[0] ? "built" : "changed", amount_time(info->built).text,
                  amount_age(info->built).text);
}

static void describe_file(const larder_info *info, buffer *out)
{
    buffer_printf(out, "size     %s, of which the rows take %s", amount_bytes(info->file_size).text,
                  amount_bytes(info->rows_size).text);
    if (info->compression)
        buffer_printf(out, " with zstd level %d", info->compression);
    buffer_printf(out, "\nformat   version %u, Unicode ", info->format_version);
    display_append(out, text_of(info->unicode_version));
    buffer_append_byte(out, '\n');
}

static void describe_indexes(const larder_info *info, buffer *out)
{
    buffer options = {0};
    buffer_append_string(out, "\nindexes\n");
    for (size_t i = 0; i < info->layout.index_count; i++) {
        options.size = 0;
        index_describe(&info->layout.indexes[i], info->layout.columns, &options);
        buffer_append_string(out, "  ");
        display_append(out, (larder_text){options.data, options.size});
        if (info->index_keys)
            buffer_printf(out, "  (%s, %s)", amount_of(info->index_keys[i], "key").text,
                          amount_bytes(info->index_sizes[i]).text);
        buffer_append_byte(out, '\n');
    }
    out->failed |= options.failed;
    buffer_release(&options);
}

static void describe_columns(const larder_layout *layout, buffer *out)
{
    enum { WIDEST_ALIGNED_NAME = 48 };
    size_t widest = 0;
    for (size_t i = 0; i < layout->column_count; i++) {
        size_t width = display_width(text_of(layout->columns[i].name));
        widest = width > widest && width <= WIDEST_ALIGNED_NAME ? width : widest;
    }
    buffer_append_string(out, "\ncolumns\n");
    for (const larder_column *each = layout->columns; each < layout->columns + layout->column_count; each++) {
        size_t width = display_width(text_of(each->name));
        buffer_append_string(out, "  ");
        display_append(out, text_of(each->name));
        buffer_printf(out, "%*s  %s", (int)(width < widest ? widest - width : 0), "", NAME_IN(type_names, each->type));
        if (each->native) {
            buffer_append_string(out, ", from ");
            display_append(out, text_of(each->native));
        }
        if (each->notation & LARDER_DECIMAL_COMMA)
            buffer_append_string(out, ", decimal comma");
        if (date_order(each->notation))
            buffer_printf(out, ", date order %s", date_order(each->notation));
        buffer_append_byte(out, '\n');
    }
}

static larder_status print_info(const call *self, const larder_info *info, larder_error *error)
{
    buffer text = {0};
    if (self->json)
        describe_as_json(info, &text);
    else {
        buffer_printf(&text, "rows     %" PRIu64 "\n", info->rows);
        describe_origin(info, &text);
        if (info->id[0])
            describe_file(info, &text);
        describe_indexes(info, &text);
        describe_columns(&info->layout, &text);
    }
    return console_print(&text, error);
}

/* A table that changes has no id. */
static larder_status info_of_shared_table(const call *self, larder_error *error)
{
    live_table table;
    larder_status status = live_open(&table, self->table.location.text, self->control.cancel, error);
    larder_info info = {
        .layout = table.layout, .rows = table.state.rows, .source = table.source, .built = table.state.changed};
    if (!status)
        status = print_info(self, &info, error);
    live_close(&table);
    return status;
}

static larder_status run_info(call *self, larder_error *error)
{
    const table_format *format;
    larder_status status = location_format(&self->table.location, false, &format, error);
    if (status)
        return status;
    if (is_live_format(format))
        return info_of_shared_table(self, error);
    if (format->prefix)
        return fail(error, LARDER_BAD_CALL,
                    "info describes a cache file, a live table or a Redis table, not a %s location", format->prefix);
    larder_cache *cache;
    status = larder_open(self->table.location.text, NULL, &cache, error);
    if (status)
        return status;
    status = print_info(self, larder_cache_info(cache), error);
    larder_close(cache);
    return status;
}

const command info_command = {
    .name = "info",
    .bit = FOR_INFO,
    .operands = {"CACHE"},
    .usage = "[--json]",
    .summary = "Describe a cache: its columns, indexes, id and age",
    .about = "Shows a cache's number of rows, id, source, build time, sizes, indexes and columns. The id depends only "
             "on the rows and the rules, so two caches with one id give the same answers.\n"
             "CACHE may also be a live or Redis table.",
    .examples = "# What is in this file?\n"
                "larder info products.larder\n\n"
                "# Its id, for --expect-id\n"
                "larder info products.larder --json | jq -r .id",
    .run = run_info,
};
