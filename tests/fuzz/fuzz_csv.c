/* Delimited text, with the decompressors and decoders before it. The first byte picks the options. */
#include "support.h"

static larder_status has_id(void *context, const schema *candidate, larder_error *error)
{
    size_t column;
    return schema_find(candidate, text_of("id"), context, &column, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    location from = {.text = fuzz_file(data + 1, size - 1),
                     .format = data[0] & 1 ? "tsv" : "csv",
                     .columns = data[0] & 2 ? "id,v" : NULL,
                     .null_text = data[0] & 4 ? "NA" : NULL,
                     .header_row = (data[0] & 10) == 8 ? 2 : 0,
                     .encoding = data[0] & 64 ? "shift_jis" : NULL,
                     .separator = data[0] & 128 ? ';' : 0};
    source_request request = {.location = &from, .accepts = data[0] & 16 ? has_id : NULL, .context = "the file"};
    fuzz_table table = {0};
    /* As JSON Lines, because in CSV a last row of NULLs is padding. */
    if (fuzz_read(&request, &table) == LARDER_OK)
        fuzz_round_trip(&table, "jsonl");
    fuzz_table_release(&table);
    return 0;
}
