#include "table/live/layout_records.h"

void numbers_append(buffer *out, const uint64_t *numbers, size_t count)
{
    char bytes[MOST_NUMBERS][NUMBER_SIZE];
    larder_text values[MOST_NUMBERS];
    for (size_t i = 0; i < count; i++)
        values[i] = number_put(bytes[i], numbers[i]);
    record_append(out, values, count);
}

larder_status numbers_take(larder_text *records, uint64_t *numbers, size_t count, larder_error *error)
{
    larder_text values[MOST_NUMBERS];
    larder_status status = record_take(records, values, count, error);
    for (size_t i = 0; i < count; i++)
        numbers[i] = status ? 0 : number_get(values[i]);
    return status;
}

void layout_encode(const larder_layout *layout, buffer *out)
{
    numbers_append(out, (uint64_t[]){layout->column_count, layout->index_count}, 2);
    for (const larder_column *each = layout->columns; each < layout->columns + layout->column_count; each++) {
        record_append(out, (larder_text[]){text_of(each->name), text_of(each->native)}, 2);
        numbers_append(out, (uint64_t[]){each->type, each->notation, each->precision, each->scale}, 4);
    }
    for (const larder_index *each = layout->indexes; each < layout->indexes + layout->index_count; each++) {
        uint64_t numbers[] = {each->kind,       each->part_count, each->from_column, each->to_column,
                              each->probe_rule, each->bounds,     each->duplicates,  each->overlaps};
        numbers_append(out, numbers, COUNT_OF(numbers));
        for (size_t i = 0; i < each->part_count; i++)
            numbers_append(out, (uint64_t[]){each->columns[i], each->rules[i]}, 2);
    }
}

static bool take_column(larder_text *records, arena *memory, larder_column *column)
{
    larder_text names[2];
    uint64_t numbers[4];
    if (record_take(records, names, 2, NULL) || numbers_take(records, numbers, 4, NULL) ||
        numbers[0] > LARDER_TYPE_CELL)
        return false;
    *column = (larder_column){.name = arena_copy(memory, names[0]),
                              .native = names[1].data ? arena_copy(memory, names[1]) : NULL,
                              .type = (larder_type)numbers[0],
                              .notation = (larder_notation)numbers[1],
                              .precision = (uint32_t)numbers[2],
                              .scale = (uint32_t)numbers[3]};
    return true;
}

static bool take_index(larder_text *records, size_t width, larder_index *index)
{
    uint64_t numbers[8];
    if (numbers_take(records, numbers, 8, NULL) || numbers[0] > LARDER_INDEX_PREFIX ||
        numbers[1] > LARDER_MAX_KEY_PARTS || numbers[6] > LARDER_TIES_ALL || numbers[7] > LARDER_TIES_NARROWEST)
        return false;
    *index = (larder_index){.kind = (larder_index_kind)numbers[0],
                            .part_count = numbers[1],
                            .from_column = numbers[2],
                            .to_column = numbers[3],
                            .probe_rule = (larder_rule)numbers[4],
                            .bounds = (unsigned)numbers[5],
                            .duplicates = (larder_ties)numbers[6],
                            .overlaps = (larder_ties)numbers[7]};
    for (size_t i = 0; i < index->part_count; i++) {
        if (numbers_take(records, numbers, 2, NULL) || numbers[0] >= width)
            return false;
        index->columns[i] = numbers[0];
        index->rules[i] = (larder_rule)numbers[1];
    }
    return index->from_column < width && index->to_column < width;
}

larder_status layout_decode(larder_text records, arena *memory, larder_layout *layout, larder_error *error)
{
    uint64_t counts[2];
    bool sound = !numbers_take(&records, counts, 2, NULL) && counts[0] - 1 < LARDER_MAX_COLUMNS &&
                 counts[1] - 1 < LARDER_MAX_INDEXES;
    larder_column *columns = sound ? arena_array(memory, counts[0], sizeof *columns) : NULL;
    larder_index *indexes = sound ? arena_array(memory, counts[1], sizeof *indexes) : NULL;
    for (size_t i = 0; sound && columns && i < counts[0]; i++)
        sound = take_column(&records, memory, &columns[i]);
    for (size_t i = 0; sound && indexes && i < counts[1]; i++)
        sound = take_index(&records, counts[0], &indexes[i]);
    if (memory->failed)
        return fail_memory(error);
    *layout = (larder_layout){columns, counts[0], indexes, counts[1]};
    return sound ? LARDER_OK : fail(error, LARDER_DAMAGED, "its list of columns and indexes cannot be read");
}
