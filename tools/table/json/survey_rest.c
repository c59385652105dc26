/*
 * Searching a file for members on several threads. Each has a list of its own. The rare chunk that adds to one is
 * read again in its turn, for the table's list, which so keeps the order of first appearance.
 */
#include <stdlib.h>

#include "table/json/source.h"
#include "table/pipeline.h"

typedef struct {
    source base;
    json_reader *reader;
    json_table *seen; /* for each thread */
} searcher;

/* As in the reader itself, only the last chunk has a state. */
static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    json_reader *reader = ((searcher *)base)->reader;
    larder_status status = json_reader_cut(reader, into, done, error);
    into->state = reader->text.at_end ? reader : NULL;
    return status;
}

/* Malformed rows are left for the run to find. */
static larder_status survey(json_table *table, const batch *chunk, larder_error *error)
{
    batch own = {.raw = chunk->raw, .first_line = chunk->first_line};
    larder_status status = json_survey(table, &own, chunk->state != NULL, &(uint64_t){0}, error);
    own.raw = (buffer){0};
    batch_release(&own, NULL);
    return status;
}

static larder_status search_chunk(void *context, worker *thread, const batch *chunk, larder_error *error)
{
    searcher *self = context;
    json_table *seen = &self->seen[worker_number(thread)];
    size_t known = seen->members.count;
    if (!survey(seen, chunk, error) && seen->members.count == known)
        return LARDER_OK;
    larder_status status = worker_wait_turn(thread, error);
    return status ? status : survey(&self->reader->table, chunk, error);
}

larder_status json_survey_rest(json_reader *reader, const source_request *request, larder_error *error)
{
    static const source_ops ops = {.cut = cut};
    const json_table *table = &reader->table;
    run_control control = {.threads = request->threads, .cancel = request->cancel};
    size_t count = control.threads = run_threads(&control);
    searcher self = {{.ops = &ops, .name = table->name}, reader, calloc(count, sizeof(json_table))};
    if (!self.seen)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        self.seen[i] = (json_table){.name = table->name, .shape = table->shape, .counts_items = table->counts_items};
    pipeline_step step = {.process = search_chunk, .context = &self};
    larder_status status = pipeline_run(&self.base, &(outputs){0}, &step, &control, NULL, error);
    for (size_t i = 0; i < count; i++)
        key_set_release(&self.seen[i].members);
    free(self.seen);
    return status;
}
