/*
 * Arrow streams as a run's input and output.
 *
 * A run pushes its rows, while an Arrow stream is pulled, so the run gets a thread of its own and a short queue. The
 * input's callbacks are foreign code, which may belong to one thread or need an interpreter's lock. So the run's
 * threads never call them: the caller does, while it waits in one of the functions below.
 */
#ifndef TABLE_ARROW_EXCHANGE_H
#define TABLE_ARROW_EXCHANGE_H

#include "table/arrow/nodes.h"
#include "table/pipeline.h"

/* Custom locations, whose context is the exchange. Between the two, the input's columns never become text. */
extern const table_format arrow_format;

typedef struct arrow_exchange arrow_exchange;

/* Of the output. */
typedef struct {
    bool as_text;      /* it restores no types */
    bool as_views;     /* strings and binary that are not the input's own are views, whatever layout was recorded */
    bool numbers_rows; /* it ends in a further column: the input's row, from 0, that each row came from */
} arrow_form;

typedef struct {
    /* `control` has the exchange's cancel and progress, which the run must use. */
    larder_status (*run)(void *context, run_control control, larder_error *error);
    void *context;
    cancel_check interrupted; /* polled on the caller's thread; it ends the run with LARDER_CANCELLED */
    arrow_form form;
    /*
     * For a few rows, where a thread would cost more than the work: arrow_exchange_start reads the whole input, runs
     * the task and keeps its output. The caller sees no difference, so long as the run has no other output.
     */
    bool at_once;
} arrow_task;

/* ---- For the caller, on one thread at a time ---- */

/* Moves `input`, which may be NULL, whatever the status. */
larder_status arrow_exchange_open(arrow_stream *input, arrow_exchange **opened, larder_error *error);
larder_status arrow_exchange_start(arrow_exchange *self, arrow_task task, larder_error *error);

/*
 * Waits for the output's schema, and copies it unless `described` is NULL. Until the first arrow_exchange_next, such a
 * run reads no row and changes nothing.
 */
larder_status arrow_exchange_schema(arrow_exchange *self, arrow_schema *described, larder_error *error);

/* Once there is a schema: whether the run reads a column of the input, and does not merely pass it on. */
bool arrow_exchange_reads(const arrow_exchange *self, size_t column);

/* The next batch. At the end of the run, which is all that a run with another output gives, `array` is released. */
larder_status arrow_exchange_next(arrow_exchange *self, arrow_array *array, larder_error *error);

/* Cancels the run if it is still going. Arrays that were handed out live on. */
void arrow_exchange_close(arrow_exchange *self);

/* ---- For the source and the sink ---- */

const arrow_schema *exchange_input_schema(const arrow_exchange *self);
arrow_form exchange_form(const arrow_exchange *self);
void exchange_note_read(arrow_exchange *self, size_t column);

/* Waits for the batch with this row, which stays until the row is written. NULL past the last row. */
larder_status exchange_batch_with(arrow_exchange *self, uint64_t row, arrow_batch **found, larder_error *error);

/* Each moves its argument. The first waits until rows are asked for, and the second while the queue is full. */
larder_status exchange_put_schema(arrow_exchange *self, arrow_schema *described, larder_error *error);
larder_status exchange_put_array(arrow_exchange *self, arrow_array *array, larder_error *error);

larder_status arrow_open_source(const source_request *request, source **opened, larder_error *error);
larder_status arrow_open_sink(const sink_request *request, sink **opened, larder_error *error);

#endif
