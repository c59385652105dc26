/* One run of a command. A consumer of its Arrow stream may use it from any thread, with the GIL or without. */
#ifndef PYTHON_JOB_H
#define PYTHON_JOB_H

#include "shared_cache.h"
#include "table/arrow/exchange.h"

typedef struct {
    atomic_size_t holders;
    pid_t process; /* its threads do not pass to a child */
    call asked;
    /* The open caches that stand for a lookup's references, or for what a dump reads; NULL for a location. */
    shared_cache **caches;
    size_t cache_count;
    arrow_exchange *exchange; /* NULL once the job has ended */
    larder_error error;
    PyObject *interruption;  /* what a signal's handler raised, until it is passed on */
    atomic_bool is_pulled;   /* rows have been asked for */
    atomic_bool is_finished; /* the run has come to its end, so `error` and `account` are final */
    buffer account;          /* its counts, as JSON */
} job;

typedef struct {
    arrow_stream *input; /* may be NULL; job_start moves it */
    bool gives_stream;   /* the call's output is the exchange */
    /* As in arrow_task: */
    arrow_form form;
    bool at_once;
} job_streams;

/* The caller holds it, and fills `asked` and `caches`. NULL if memory ran out. */
job *job_new(void);

/* These give up the GIL while they wait, if the caller has it, and leave a failure in `error`. */
larder_status job_start(job *self, job_streams streams);
larder_status job_schema(job *self, arrow_schema *described);
larder_status job_next(job *self, arrow_array *array);

/* Makes a stream that holds the job, and ends it when it is released. */
void job_export(job *self, arrow_stream *stream);

/* Raises the job's failure. Returns NULL. */
PyObject *job_raise(job *self);

void job_end(job *self);
void job_drop(job *self);

#endif
