/* An Arrow stream as a sink. The columns of an Arrow input are sliced or gathered; the rest are made from text. */
#include <stdlib.h>

#include "table/arrow/decoded.h"
#include "table/arrow/exchange.h"
#include "table/arrow/passed.h"

#define NOT_PASSED SIZE_MAX

enum {
    /* Each has its own slabs, so a column that is kept holds on to few of the others. */
    COLUMN_GROUPS = 8,
    /* A part is a batch of the output, and the pipeline writes a larger one early, which makes threads wait. */
    PART_BYTES = 16 << 20
};

typedef struct {
    size_t passes; /* the input's column, or NOT_PASSED */
    arrow_type type;
    slab_supply *slabs;
} output_column;

/* What one thread keeps for a column. */
typedef struct {
    decoded_column decoded;
    bool is_gathered;    /* these two are for the view in hand */
    bool has_same_nulls; /* as the column before it, which is gathered from the same table */
} column_state;

typedef struct {
    sink base;
    arrow_exchange *exchange;
    const schema *schema;
    const source *input;
    output_column *columns;
    size_t row_bytes;     /* of the fixed-width buffers that are built */
    column_state *states; /* for each thread, for each column */
    size_t state_count;
    slab_supply slabs[COLUMN_GROUPS];
    bool numbers_rows;
    arena memory;
} arrow_sink;

/* A part's rows all come from one chunk, and so from one batch of the input. */
typedef struct {
    passed_rows passed;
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
            (arrow_builder){.type = &self->columns[i].type, .slabs = self->columns[i].slabs};
    return part->state = made;
}

static void release_state(void *state)
{
    draft *self = state;
    for (size_t i = 0; i < self->width; i++)
        arrow_builder_release(&self->builders[i]);
    ARROW_RELEASE(&self->sealed);
    buffer_release(&self->passed.picks);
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

/* The rows that a part will have, if the rest of its chunk gives as many for each as its first view did. */
static size_t expect_rows(const arrow_sink *self, const view *first)
{
    const view_origin *input = &first->origins[0];
    size_t start = origin_row(input, 0);
    size_t span = origin_row(input, first->count - 1) - start + 1;
    size_t expected = (input->table->count - start) * first->count / span;
    size_t most = PART_BYTES / (self->row_bytes + 1) + first->count;
    expected += span == first->count ? 0 : expected / 16;
    return expected < most ? expected : most;
}

static void choose_ways(const arrow_sink *self, const view *from, column_state *states, draft *into, arena *scratch)
{
    for (size_t i = 0; i < from->width; i++) {
        column_state *state = &states[i];
        state->is_gathered = self->columns[i].passes == NOT_PASSED &&
                             decoded_update(&state->decoded, from, i, &into->builders[i], scratch);
        state->has_same_nulls = state->is_gathered && i > 0 && state[-1].is_gathered &&
                                from->columns[i].origin == from->columns[i - 1].origin &&
                                decoded_same_nulls(&state->decoded, &state[-1].decoded);
    }
}

static larder_status add_tile(const arrow_sink *self, const view *from, size_t first, const column_state *states,
                              sink_part *part, larder_error *error)
{
    arrow_builder *builders = ((draft *)part->state)->builders;
    size_t count = tile_size(first, from->count);
    uint64_t valid = 0;
    for (size_t i = 0; i < from->width; i++) {
        if (states[i].is_gathered) {
            const uint32_t *picks = from->origins[from->columns[i].origin].picks + first;
            valid = states[i].has_same_nulls ? valid : decoded_valid(&states[i].decoded, picks, count);
            if (!decoded_gather(&states[i].decoded, picks, count, valid, &builders[i], &part->scratch))
                return fail_memory(error);
        } else if (self->columns[i].passes == NOT_PASSED) {
            text_tile fields;
            size_t row;
            tile_of_fields(&fields, from, i, first);
            larder_status status = arrow_builder_add(&builders[i], &fields, &part->scratch, &row);
            if (status)
                return explain(self, status, from, first + row, i, part, error);
        }
    }
    return LARDER_OK;
}

static larder_status encode(sink *base, const view *from, sink_part *part, larder_error *error)
{
    const arrow_sink *self = (arrow_sink *)base;
    column_state *states = self->states + part->thread * from->width;
    draft *into = draft_of(self, part);
    if (!into || (base->passes_input && !passed_add(&into->passed, from)))
        return fail_memory(error);
    for (size_t i = 0, expected = expect_rows(self, from); part->rows == 0 && i < from->width; i++)
        into->builders[i].expected = expected;
    choose_ways(self, from, states, into, &part->scratch);
    larder_status status = LARDER_OK;
    for (size_t first = 0; !status && first < from->count; first += TILE_ROWS)
        status = add_tile(self, from, first, states, part, error);
    part->held = 0;
    for (size_t i = 0; i < from->width; i++)
        part->held += arrow_builder_size(&into->builders[i]);
    return status;
}

static larder_status pass_columns(arrow_sink *self, draft *from, larder_error *error)
{
    const arrow_schema *fields = exchange_input_schema(self->exchange);
    arrow_array **out = from->sealed.children;
    arrow_batch *input;
    larder_status status = exchange_batch_with(self->exchange, (uint64_t)from->passed.first, &input, error);
    for (size_t i = 0; !status && i < from->width; i++) {
        size_t passes = self->columns[i].passes;
        if (passes != NOT_PASSED)
            status = passed_column(&from->passed, input, passes, fields->children[passes], self->columns[i].slabs,
                                   out[i], error);
    }
    slab_supply *slabs = &self->slabs[from->width % COLUMN_GROUPS];
    if (!status && self->numbers_rows && !passed_numbers(&from->passed, slabs, out[from->width]))
        status = fail_memory(error);
    passed_empty(&from->passed);
    return status;
}

static larder_status seal(sink *base, sink_part *part, larder_error *error)
{
    arrow_sink *self = (arrow_sink *)base;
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
    for (size_t i = 0; i < self->state_count; i++)
        decoded_release(&self->states[i].decoded);
    for (size_t i = 0; i < COLUMN_GROUPS; i++)
        slab_supply_release(&self->slabs[i]);
    arena_release(&self->memory);
    free(self);
}

static arrow_type built_type(arrow_sink *self, size_t column)
{
    arrow_form form = exchange_form(self->exchange);
    arrow_type type =
        form.as_text ? arrow_type_of_format("u") : arrow_type_of_column(&self->schema->columns[column], &self->memory);
    if (form.as_views && type.shape == SHAPE_BYTES && !type.is_dictionary)
        return arrow_type_of_format(type.meaning == LARDER_TYPE_BINARY ? "vz" : "vu");
    return type;
}

static bool describe(arrow_sink *self, const view_column *places, arrow_schema *described)
{
    const arrow_schema *input = exchange_input_schema(self->exchange);
    size_t count = self->schema->count;
    size_t passed = 0;
    if (!(self->columns = arena_array(&self->memory, count, sizeof *self->columns)))
        return false;
    for (size_t i = 0; i < count; i++) {
        self->columns[i].slabs = &self->slabs[i % COLUMN_GROUPS];
        bool passes = self->base.passes_input && places[i].origin == 0;
        passed += passes;
        self->columns[i].passes = passes ? places[i].column : NOT_PASSED;
        self->columns[i].type = passes ? (arrow_type){0} : built_type(self, i);
        self->row_bytes += self->columns[i].type.width;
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
    *self = (arrow_sink){.base = {.ops = &ops, .name = request->location->text, .part_bytes = PART_BYTES},
                         .exchange = exchange,
                         .schema = request->schema,
                         .input = request->input};
    self->base.passes_input = exchange_input_schema(exchange)->release;
    self->numbers_rows = self->base.passes_input && exchange_form(exchange).numbers_rows;
    for (size_t i = 0; i < COLUMN_GROUPS; i++)
        self->slabs[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    *opened = &self->base;
    if (!(self->states = arena_array(&self->memory, request->threads * self->schema->count, sizeof *self->states)))
        return fail_memory(error);
    self->state_count = request->threads * self->schema->count;
    arrow_schema described = {0};
    larder_status status = describe(self, request->places, &described)
                               ? exchange_put_schema(exchange, &described, error)
                               : fail_memory(error);
    ARROW_RELEASE(&described);
    return status;
}
