/* An Arrow stream as a sink. The columns of an Arrow input are sliced or gathered; the rest are made from text. */
#include <stdlib.h>

#include "table/arrow/builder.h"
#include "table/arrow/exchange.h"

#define NOT_PASSED SIZE_MAX

typedef struct {
    size_t passes; /* the input's column, or NOT_PASSED */
    arrow_type type;
    slab_supply slabs;
} output_column;

typedef struct {
    sink base;
    arrow_exchange *exchange;
    const schema *schema;
    const source *input;
    output_column *columns;
    size_t column_count;
    bool numbers_rows;
    arena memory;
} arrow_sink;

/* A part's rows all come from one chunk, and so from one batch of the input. */
typedef struct {
    buffer picks; /* int64_t: the input's row, from 0, for each of the part's */
    arrow_array sealed;
    size_t width;
    arrow_builder builders[];
} draft;

static draft *draft_of(const arrow_sink *self, sink_part *part)
{
    if (part->state)
        return part->state;
    size_t width = self->schema->count;
    draft *made = calloc(1, sizeof *made + width * sizeof(arrow_builder));
    for (size_t i = 0; made && i < width; i++)
        made->builders[made->width++] =
            (arrow_builder){.type = &self->columns[i].type, .slabs = &self->columns[i].slabs};
    return part->state = made;
}

static void release_state(void *state)
{
    draft *self = state;
    for (size_t i = 0; i < self->width; i++)
        arrow_builder_release(&self->builders[i]);
    ARROW_RELEASE(&self->sealed);
    buffer_release(&self->picks);
    free(self);
}

static larder_status explain(const arrow_sink *self, larder_status status, const view *from, size_t row, size_t column,
                             sink_part *part, larder_error *error)
{
    shown name = show_string(self->schema->columns[column].name);
    if (status == LARDER_NO_MEMORY)
        return fail_memory(error);
    place where = source_locate(self->input, view_line(from, row), SIZE_MAX);
    if (status == LARDER_LIMIT)
        return fail(error, status, "%s: the values of %s pass the limit of 2 GiB for one Arrow batch", where.text,
                    name.text);
    const arrow_type *type = &self->columns[column].type;
    return fail(error, status,
                "%s: %s would be %s, which its Arrow type, %s (%s), cannot hold\n"
                "Use a value of that type, or read the cache's columns as text.",
                where.text, name.text, show(view_value(from, row, column, &part->scratch)).text, type->word,
                show_string(type->format).text);
}

static void note_picks(draft *into, const view *from)
{
    int64_t *out = (int64_t *)(void *)buffer_reserve(&into->picks, from->count * sizeof *out);
    if (!out)
        return;
    view_origin input = from->origins[0];
    int64_t first = (int64_t)input.table->first_line - 1;
    for (size_t row = 0, count = from->count; row < count; row++)
        out[row] = first + (int64_t)origin_row(&input, row);
    into->picks.size += from->count * sizeof *out;
}

static larder_status encode(sink *base, const view *from, sink_part *part, larder_error *error)
{
    const arrow_sink *self = (arrow_sink *)base;
    draft *into = draft_of(self, part);
    if (into && base->passes_input)
        note_picks(into, from);
    if (!into || into->picks.failed)
        return fail_memory(error);
    part->held = 0;
    for (size_t column = 0; column < from->width; column++) {
        if (self->columns[column].passes != NOT_PASSED)
            continue;
        size_t row = 0;
        larder_status status = arrow_builder_add(&into->builders[column], from, column, &part->scratch, &row);
        if (status)
            return explain(self, status, from, row, column, part, error);
        part->held += arrow_builder_size(&into->builders[column]);
    }
    return LARDER_OK;
}

static bool is_one_run(arrow_picks picks)
{
    int64_t differences = 0;
    for (size_t row = 0; row < picks.count; row++)
        differences |= picks.items[row] - picks.items[0] - (int64_t)row;
    return differences == 0;
}

static bool number_rows(arrow_array *out, arrow_picks picks)
{
    size_t size = picks.count * sizeof *picks.items;
    void *numbers = arrow_array_make(out, (int64_t)picks.count, 2, 0, NULL) ? malloc(size) : NULL;
    return numbers && arrow_array_adopt(out, 1, memcpy(numbers, picks.items, size));
}

static larder_status pass_columns(const arrow_sink *self, draft *from, larder_error *error)
{
    arrow_picks picks = {(const int64_t *)(void *)from->picks.data, from->picks.size / sizeof(int64_t), 0};
    arrow_batch *input;
    from->picks.size = 0;
    larder_status status = exchange_batch_with(self->exchange, (uint64_t)picks.items[0], &input, error);
    if (status)
        return status;
    if (self->numbers_rows && !number_rows(from->sealed.children[from->width], picks))
        return fail_memory(error);
    picks.shift = input->array.offset - (int64_t)input->first_row;
    bool is_slice = is_one_run(picks);
    for (size_t i = 0; !status && i < from->width; i++) {
        size_t passes = self->columns[i].passes;
        if (passes == NOT_PASSED)
            continue;
        const arrow_array *values = input->array.children[passes];
        const arrow_schema *field = exchange_input_schema(self->exchange)->children[passes];
        arrow_array *out = from->sealed.children[i];
        if (!is_slice)
            status = arrow_array_gather(out, values, field, picks, input, error);
        else if (!arrow_array_slice(out, values, field, picks.items[0] + picks.shift, (int64_t)picks.count, input))
            status = fail_memory(error);
    }
    return status;
}

static larder_status seal(sink *base, sink_part *part, larder_error *error)
{
    const arrow_sink *self = (arrow_sink *)base;
    draft *from = part->state;
    if (!arrow_array_make(&from->sealed, (int64_t)part->rows, 1, (int64_t)from->width + self->numbers_rows, NULL))
        return fail_memory(error);
    for (size_t i = 0; i < from->width; i++)
        if (self->columns[i].passes == NOT_PASSED &&
            !arrow_builder_finish(&from->builders[i], from->sealed.children[i]))
            return fail_memory(error);
    return base->passes_input ? pass_columns(self, from, error) : LARDER_OK;
}

static larder_status write_batch(sink *base, sink_part *part, larder_error *error)
{
    return exchange_put_array(((arrow_sink *)base)->exchange, &((draft *)part->state)->sealed, error);
}

/* Batches that were handed out cannot be taken back. */
static larder_status nothing_left(sink *base, larder_error *error)
{
    (void)base, (void)error;
    return LARDER_OK;
}

static void close_sink(sink *base)
{
    arrow_sink *self = (arrow_sink *)base;
    for (size_t i = 0; i < self->column_count; i++)
        slab_supply_release(&self->columns[i].slabs);
    arena_release(&self->memory);
    free(self);
}

static bool describe(arrow_sink *self, const view_column *places, arrow_schema *described)
{
    const arrow_schema *input = exchange_input_schema(self->exchange);
    size_t count = self->schema->count;
    size_t passed = 0;
    if (!(self->columns = arena_array(&self->memory, count, sizeof *self->columns)))
        return false;
    self->column_count = count;
    for (size_t i = 0; i < count; i++) {
        self->columns[i].slabs = (slab_supply){.lock = PTHREAD_MUTEX_INITIALIZER};
        bool passes = self->base.passes_input && places[i].origin == 0;
        passed += passes;
        self->columns[i].passes = passes ? places[i].column : NOT_PASSED;
        self->columns[i].type = passes || exchange_is_text(self->exchange)
                                    ? arrow_type_of_format("u")
                                    : arrow_type_of_column(&self->schema->columns[i], &self->memory);
    }
    /* The table's metadata, such as pandas' index and types, is true only while all of its columns are there. */
    bool is_whole = passed > 0 && passed == (size_t)input->n_children;
    bool made = !self->memory.failed && arrow_schema_make(described, "+s", NULL, is_whole ? input->metadata : NULL,
                                                          (int64_t)count + self->numbers_rows);
    if (made && self->numbers_rows)
        made = arrow_schema_make(described->children[count], "l", "", NULL, 0);
    for (size_t i = 0; made && i < count; i++) {
        const output_column *column = &self->columns[i];
        const char *name = self->schema->columns[i].name;
        made = column->passes == NOT_PASSED
                   ? arrow_builder_describe(&column->type, name, described->children[i])
                   : arrow_schema_copy(described->children[i], input->children[column->passes], name);
    }
    return made;
}

larder_status arrow_open_sink(const sink_request *request, sink **opened, larder_error *error)
{
    static const sink_ops ops = {.encode = encode,
                                 .seal = seal,
                                 .write = write_batch,
                                 .prepare = nothing_left,
                                 .commit = nothing_left,
                                 .release_state = release_state,
                                 .close = close_sink};
    arrow_sink *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    arrow_exchange *exchange = request->location->custom_context;
    *self = (arrow_sink){.base = {.ops = &ops, .name = request->location->text},
                         .exchange = exchange,
                         .schema = request->schema,
                         .input = request->input};
    self->base.passes_input = exchange_input_schema(exchange)->release;
    self->numbers_rows = self->base.passes_input && exchange_numbers_rows(exchange);
    *opened = &self->base;
    arrow_schema described = {0};
    larder_status status = describe(self, request->places, &described)
                               ? exchange_put_schema(exchange, &described, error)
                               : fail_memory(error);
    ARROW_RELEASE(&described);
    return status;
}
