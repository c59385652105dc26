#include "table/xlsx/package.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "table/base/libisal.h"
#include "table/base/os.h"
#include "table/file/file_kind.h"
#include "table/xlsx/libzip.h"

#define FREE_EXPANSION ((uint64_t)256 << 20)
#define MOST_EXPANSION ((uint64_t)16 << 30)
enum { MOST_RATIO = 200, PACKED_BYTES = 64 << 10 };

typedef struct {
    const char *name;
    zip_stat_t facts;
} entry;

struct package {
    const char *name;
    cancel_check cancel;
    zip_t *zip;
    uint64_t allowance;
    entry *entries; /* sorted by name, ignoring case */
    size_t entry_count;
    arena memory;
};

const char *package_name(const package *self)
{
    return self->name;
}

uint64_t package_allowance(const package *self)
{
    return self->allowance;
}

size_t package_part_count(const package *self)
{
    return self->entry_count;
}

larder_status package_too_large(const package *self, larder_error *error)
{
    return fail(error, LARDER_LIMIT, "%s expands past the limit for a workbook, %s; save the table as CSV", self->name,
                self->allowance == MOST_EXPANSION ? "16 GiB in all" : "200 to 1 past 256 MiB");
}

larder_status package_damaged(const package *self, larder_error *error, const char *format, ...)
{
    char cause[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, LARDER_MALFORMED, "%s is damaged: %s; get the file again, or open it in Excel and save it",
                self->name, cause);
}

static larder_status archive_failure(const package *self, zip_error_t *cause, larder_error *error)
{
    switch (libzip->error_code_zip(cause)) {
    case ZIP_ER_MEMORY:
        return fail_memory(error);
    case ZIP_ER_READ:
    case ZIP_ER_OPEN:
        return fail(error, LARDER_SYSTEM, "cannot read %s: %s", self->name, libzip->error_strerror(cause));
    case ZIP_ER_NOZIP:
        return package_damaged(self, error, "it is cut off before its end");
    default:
        return package_damaged(self, error, "%s", libzip->error_strerror(cause));
    }
}

/* A zip archive is read from its end, so a pipe's bytes are kept in a file. */
static larder_status keep_in_file(package *self, os_file *file, larder_error *error)
{
    larder_status status = os_keep_in_file(file, MOST_EXPANSION, self->cancel, error);
    return !status && file->size > MOST_EXPANSION ? package_too_large(self, error) : status;
}

static larder_status check_kind(const package *self, os_file *file, larder_error *error)
{
    char bytes[FILE_KIND_BYTES];
    larder_text start = {bytes, 0};
    larder_status status = os_read_at(file, 0, bytes, sizeof bytes, &start.size, error);
    file_kind kind = file_kind_of(self->name, start);
    if (status || kind == FILE_WORKBOOK)
        return status;
    if (kind != FILE_TEXT)
        return file_kind_refuse(self->name, start, error);
    if (start.size == 0)
        return fail(error, LARDER_MALFORMED, "%s is empty, and so is not a workbook", self->name);
    return fail(error, LARDER_MALFORMED,
                "%s is not an .xlsx workbook: it begins with %s; if it is delimited text, say --format csv, and "
                "otherwise open it in Excel and save it as .xlsx",
                self->name, show((larder_text){bytes, start.size < 30 ? start.size : 30}).text);
}

static larder_status open_zip(package *self, os_file *file, larder_error *error)
{
    if (file->size < MOST_EXPANSION / MOST_RATIO)
        self->allowance = file->size * MOST_RATIO > FREE_EXPANSION ? file->size * MOST_RATIO : FREE_EXPANSION;
    int code = errno = 0;
    if ((self->zip = libzip->fdopen(file->descriptor, 0, &code))) {
        file->owned = false;
        return LARDER_OK;
    }
    /* libzip reports lack of memory while it looks for the directory as if there were none. */
    if (errno == ENOMEM)
        return fail_memory(error);
    zip_error_t cause;
    libzip->error_init_with_code(&cause, code);
    larder_status status = archive_failure(self, &cause, error);
    libzip->error_fini(&cause);
    return status;
}

static int compare_entries(const void *a, const void *b)
{
    return strcasecmp(((const entry *)a)->name, ((const entry *)b)->name);
}

/* The sizes are only claims, but part_read holds each part to its claim. */
static larder_status list_entries(package *self, larder_error *error)
{
    size_t count = (size_t)libzip->get_num_entries(self->zip, 0);
    if (!(self->entries = arena_array(&self->memory, count, sizeof *self->entries)))
        return fail_memory(error);
    uint64_t room = self->allowance;
    for (entry *each = self->entries; self->entry_count < count; each++, self->entry_count++) {
        if (libzip->stat_index(self->zip, self->entry_count, 0, &each->facts) != 0)
            return archive_failure(self, libzip->get_error(self->zip), error);
        if (each->facts.size > room)
            return package_too_large(self, error);
        room -= each->facts.size;
        char *name = arena_copy(&self->memory, text_of(each->facts.name));
        if (!name)
            return fail_memory(error);
        for (char *at = name; (at = strchr(at, '\\'));)
            *at = '/';
        each->name = name + (*name == '/');
    }
    qsort(self->entries, count, sizeof *self->entries, compare_entries);
    return LARDER_OK;
}

larder_status package_open(const char *path, cancel_check cancel, package **opened, larder_error *error)
{
    package *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    os_file file = {0};
    larder_status status = libzip_load(error);
    if (!status)
        status = libisal_load(error);
    if (!status)
        status = os_open_to_read(path, &file, error);
    *self = (package){.name = file.name, .cancel = cancel, .allowance = MOST_EXPANSION};
    if (!status && !(file.regular && file.owned))
        status = keep_in_file(self, &file, error);
    if (!status && !(status = check_kind(self, &file, error)) && !(status = open_zip(self, &file, error)))
        status = list_entries(self, error);
    os_close(&file);
    if (status) {
        package_close(self);
        *opened = NULL;
    }
    return status;
}

void package_close(package *self)
{
    if (!self)
        return;
    if (self->zip)
        libzip->discard(self->zip);
    arena_release(&self->memory);
    free(self);
}

size_t package_find(const package *self, const char *part_name)
{
    const entry *found =
        bsearch(&(entry){.name = part_name}, self->entries, self->entry_count, sizeof *found, compare_entries);
    return found ? (size_t)(found - self->entries) : SIZE_MAX;
}

/* libzip hands over deflated bytes as they are, because ISA-L inflates them over twice as fast as its zlib. */
struct part_stream {
    package *from;
    const entry *entry;
    zip_file_t *file;
    uint64_t position;
    uint32_t checksum;
    struct inflate_state inflater;
    uint8_t packed[PACKED_BYTES];
};

static bool is_deflated(const entry *self)
{
    return self->facts.comp_method == ZIP_CM_DEFLATE;
}

larder_status part_open(package *from, const char *name, part_stream **opened, larder_error *error)
{
    *opened = NULL;
    size_t number = package_find(from, name);
    if (number == SIZE_MAX)
        return package_damaged(from, error, "its part %s is missing", show_string(name).text);
    const entry *found = &from->entries[number];
    if (found->facts.encryption_method != ZIP_EM_NONE)
        return fail(error, LARDER_MALFORMED, "%s is password-protected; save it without a password", from->name);
    part_stream *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->from = from;
    self->entry = found;
    libisal->isal_inflate_init(&self->inflater);
    if (!(self->file =
              libzip->fopen_index(from->zip, found->facts.index, is_deflated(found) ? ZIP_FL_COMPRESSED : 0))) {
        free(self);
        return archive_failure(from, libzip->get_error(from->zip), error);
    }
    *opened = self;
    return LARDER_OK;
}

uint64_t part_size(const part_stream *self)
{
    return self->entry->facts.size;
}

static larder_status read_stored(part_stream *self, void *into, size_t capacity, size_t *size, larder_error *error)
{
    if (is_cancelled(self->from->cancel))
        return fail_cancelled(error);
    zip_int64_t count = libzip->fread(self->file, into, capacity);
    if (count < 0)
        return archive_failure(self->from, libzip->file_get_error(self->file), error);
    *size = (size_t)count;
    return LARDER_OK;
}

static larder_status read_deflated(part_stream *self, char *into, size_t capacity, size_t *size, larder_error *error)
{
    struct inflate_state *state = &self->inflater;
    state->next_out = (uint8_t *)into;
    state->avail_out = capacity < INT32_MAX ? (uint32_t)capacity : INT32_MAX;
    while (state->avail_out && state->block_state != ISAL_BLOCK_FINISH) {
        if (libisal->isal_inflate(state) != ISAL_DECOMP_OK)
            return package_damaged(self->from, error, "its part %s cannot be unpacked",
                                   show_string(self->entry->name).text);
        if (state->avail_in || !state->avail_out)
            continue;
        size_t packed_size = 0;
        larder_status status = read_stored(self, self->packed, sizeof self->packed, &packed_size, error);
        if (status)
            return status;
        if (packed_size == 0)
            break;
        state->next_in = self->packed;
        state->avail_in = (uint32_t)packed_size;
    }
    *size = (size_t)((char *)state->next_out - into);
    return LARDER_OK;
}

larder_status part_read(part_stream *self, char *into, size_t capacity, size_t *size, larder_error *error)
{
    *size = 0;
    larder_status status = (is_deflated(self->entry) ? read_deflated(self, into, capacity, size, error)
                                                     : read_stored(self, into, capacity, size, error));
    if (status)
        return status;
    self->position += *size;
    self->checksum = libisal->crc32_gzip_refl(self->checksum, (const uint8_t *)into, *size);
    const zip_stat_t *facts = &self->entry->facts;
    if (self->position > facts->size || (*size == 0 && (self->position < facts->size || self->checksum != facts->crc)))
        return package_damaged(self->from, error, "its part %s has the wrong size or checksum",
                               show_string(self->entry->name).text);
    return LARDER_OK;
}

void part_close(part_stream *self)
{
    if (self)
        libzip->fclose(self->file);
    free(self);
}

static larder_status read_for_expat(void *context, char *into, size_t capacity, size_t *size, larder_error *error)
{
    return part_read(context, into, capacity, size, error);
}

larder_status part_parse(package *from, const char *name, const xml_handlers *handlers, larder_error *error)
{
    part_stream *opened;
    larder_status status = part_open(from, name, &opened, error);
    if (status)
        return status;
    place where;
    snprintf(where.text, sizeof where.text, "%s, part %s", from->name, show_string(name).text);
    status = xml_parse(&(xml_input){where.text, read_for_expat, opened}, handlers, error);
    part_close(opened);
    return status;
}
