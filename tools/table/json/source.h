/* A JSON source's state, shared by the code that reads it and the survey that finds its columns. */
#ifndef TABLE_JSON_SOURCE_H
#define TABLE_JSON_SOURCE_H

#include "table/file/chunker.h"
#include "table/json/parse.h"

typedef struct {
    source base;
    json_table table;
    chunker text;
    uint64_t items_found; /* by the latest search for whole rows */
    uint64_t next_item;
    /* Whole rows that were cut and have yet to be handed out, from `held_from` on. */
    buffer held;
    size_t held_from;
    uint64_t held_line;
    /* For JSON_PAIRS. */
    larder_index index;
    larder_layout layout;
} json_reader;

/* Tells the shape of the text, which is at its start. `lines` says that it was called JSON Lines. */
larder_status json_reader_start(json_reader *self, bool lines, larder_error *error);

/* Cuts a chunk of the text itself, passing over what is held. */
larder_status json_reader_cut(json_reader *self, batch *into, bool *done, larder_error *error);
void json_reader_hold(json_reader *self, const batch *chunk);

/* Adds to the table the members in all the text that has yet to be cut. */
larder_status json_survey_rest(json_reader *reader, const source_request *request, larder_error *error);

/* Finds the members and makes the schema. Afterwards the rows are still to be read from the first. */
larder_status json_find_columns(json_reader *reader, const source_request *request, larder_error *error);

#endif
