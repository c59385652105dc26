#include "lookup/fetch/live_values.h"

#include "table/db/fit.h"

static larder_text text_of_fitted(larder_type type, db_value fitted, larder_text given, arena *memory)
{
    if (type == LARDER_TYPE_BOOLEAN)
        return text_of(fitted.bytes.data[0] == '1' ? "true" : "false");
    if (type == LARDER_TYPE_BINARY)
        return given;
    return (larder_text){arena_copy(memory, fitted.bytes), fitted.bytes.size};
}

/* Gives LARDER_MALFORMED if the column cannot hold the value. */
static larder_status fit_value(const larder_column *column, larder_notation notation, larder_text *value, arena *memory,
                               larder_error *error)
{
    bool is_text = column->type == LARDER_TYPE_TEXT || type_is_mixed(column->type);
    if (is_text && !column->precision)
        return LARDER_OK;
    if (!value->size) {
        *value = is_text ? *value : (larder_text){0};
        return LARDER_OK;
    }
    bool has_scale = column->type == LARDER_TYPE_DECIMAL && column->precision;
    db_column to = {.about = *column, .traits = TRAIT_CAST, .decimals = has_scale ? (int)column->scale : ANY_DECIMALS};
    db_fitter fitter;
    buffer fitted = {0};
    larder_status status = db_fitter_open(&fitter, db_dialect_for(""), error);
    if (!status)
        status = db_fit_or_fail(&fitter, &to, &(larder_column){.notation = notation}, *value, &fitted, error);
    if (!status && !fitted.failed)
        *value = text_of_fitted(column->type, db_values_take(&(larder_text){fitted.data, fitted.size}), *value, memory);
    if (!status && (fitted.failed || memory->failed))
        status = fail_memory(error);
    buffer_release(&fitted);
    db_fitter_release(&fitter);
    return status;
}

larder_status live_fit_settings(insert_columns *settings, const larder_layout *layout, arena *memory,
                                larder_error *error)
{
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < settings->set_count; i++)
        status = fit_value(&layout->columns[settings->set_columns[i]], 0, &settings->set_values[i], memory, error);
    if (status == LARDER_MALFORMED) {
        error_prepend(error, "--set: ");
        return error->status = LARDER_BAD_CALL;
    }
    if (status || settings->surrogate == SIZE_MAX)
        return status;
    const larder_column *numbered = &layout->columns[settings->surrogate];
    if (!type_is_number(numbered->type) && numbered->type != LARDER_TYPE_TEXT && !type_is_mixed(numbered->type))
        return fail(error, LARDER_BAD_CALL, "--surrogate needs a column of whole numbers, and %s has another type",
                    show_string(numbered->name).text);
    return LARDER_OK;
}

/* A value goes in as the input spelled it, unless its column would read that spelling otherwise, or not at all. */
static larder_status spell_part(live_table *table, larder_rule rule, larder_notation given, larder_notation wanted,
                                larder_text *value, larder_error *error)
{
    larder_rule kind = rule_kind(rule);
    if (given == wanted || !rule_notation(rule))
        return LARDER_OK;
    larder_text plain;
    larder_status status = larder_encode_key(table->encoder, value, &kind, &given, 1, &plain, error);
    if (status)
        return status == LARDER_NULL_KEY ? LARDER_OK : status;
    char *copy = arena_copy(&table->scratch, plain);
    if (!copy)
        return fail_memory(error);
    char *point = kind == LARDER_RULE_NUMBER && (wanted & LARDER_DECIMAL_COMMA) ? strchr(copy, '.') : NULL;
    if (point)
        *point = ',';
    *value = (larder_text){copy, plain.size};
    return LARDER_OK;
}

/* Under a rule for text, another spelling would be another key, so there the value is only checked. */
static larder_status fit_part(live_table *table, const larder_column *column, larder_rule rule, larder_notation given,
                              larder_text *value, larder_error *error)
{
    larder_text fitted = *value;
    larder_status status = fit_value(column, given, &fitted, &table->scratch, error);
    if (status)
        return status == LARDER_MALFORMED ? error->status = LARDER_INVALID_KEY : status;
    bool is_typed = (rule_kind(rule) == LARDER_RULE_NUMBER && type_is_number(column->type)) ||
                    (rule_kind(rule) == LARDER_RULE_DATE && column->type == LARDER_TYPE_DATE) ||
                    (rule_kind(rule) == LARDER_RULE_TIMESTAMP && type_is_dated(column->type)) ||
                    (rule_kind(rule) == LARDER_RULE_UUID && column->type == LARDER_TYPE_UUID);
    if (is_typed)
        *value = fitted;
    return spell_part(table, rule, is_typed ? 0 : given, column->notation, value, error);
}

larder_status live_new_values(live_table *table, const larder_index *index, const fetch_keys *keys, size_t key,
                              const insert_columns *settings, larder_error *error)
{
    larder_text *values = memset(table->values, 0, table->layout.column_count * sizeof *values);
    for (size_t i = 0; i < settings->set_count; i++)
        values[settings->set_columns[i]] = settings->set_values[i];
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < index->part_count; i++) {
        size_t column = index->columns[i];
        values[column] = keys->values[key * keys->arity + i];
        status = fit_part(table, &table->layout.columns[column], index->rules[i], keys->notations[i], &values[column],
                          error);
    }
    return status;
}
