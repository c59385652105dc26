#include "shared_cache.h"

#include "arguments.h"
#include "errors.h"
#include "lookup/open_reference.h"

static bool open_table(shared_cache *self, bool private_copy)
{
    reference_plan *plan = &self->opened.table;
    reference_request request = {.plan = plan, .control = &self->opened.control};
    larder_open_options options = {.size = sizeof options, .private_copy = private_copy};
    larder_error error;
    PyThreadState *state = PyEval_SaveThread();
    larder_status status = larder_open(plan->location.text, &options, &plan->cache, &error);
    if (!status)
        status = reference_open(&request, &self->table, &error);
    PyEval_RestoreThread(state);
    if (status)
        raise_error(&error);
    return status == LARDER_OK;
}

shared_cache *shared_cache_open(PyObject *operands, PyObject *options, bool private_copy)
{
    static const command opening = {.name = "open", .bit = FOR_GET, .operands = {"path"}};
    shared_cache *self = calloc(1, sizeof *self);
    if (!self) {
        PyErr_NoMemory();
        return NULL;
    }
    self->holders = 1;
    if (call_from_arguments(&opening, operands, options, &self->opened) && open_table(self, private_copy))
        return self;
    shared_cache_drop(self);
    return NULL;
}

shared_cache *shared_cache_hold(shared_cache *self)
{
    atomic_fetch_add(&self->holders, 1);
    return self;
}

void shared_cache_drop(shared_cache *self)
{
    if (!self || atomic_fetch_sub(&self->holders, 1) > 1)
        return;
    reference_close(self->table);
    larder_close(self->opened.table.cache);
    arena_release(&self->opened.memory);
    free(self);
}
