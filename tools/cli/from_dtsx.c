#include "cli/commands.h"
#include "cli/console.h"
#include "dtsx/dtsx.h"
#include "table/base/os.h"
#include "table/file/output.h"

static larder_status write_script(const char *path, const buffer *script, larder_error *error)
{
    output *to = NULL;
    larder_status status = output_open(path, &to, error);
    if (!status && !(status = output_write(to, script->data, script->size, error)) &&
        !(status = output_prepare(to, error)))
        status = output_commit(to, error);
    output_close(to);
    return status;
}

static void note_lines(const char *label, const buffer *lines)
{
    for (const char *line = lines->data; lines->size && *line; line += strcspn(line, "\n") + 1)
        note("%s: %.*s\n", label, (int)strcspn(line, "\n"), line);
}

static larder_status run_from_dtsx(call *self, larder_error *error)
{
    const char *package = self->table.location.text;
    const char *path = self->outputs[0].text;
    if (os_is_regular_file(package) && os_same_file(package, path))
        return fail(error, LARDER_BAD_CALL, "the script would replace the package %s; give -o another name", package);
    translation result = {0};
    larder_status status = dtsx_translate(package, self->control.cancel, &result, error);
    if (!status && !(status = write_script(path, &result.script, error))) {
        note_lines("May differ", &result.differences);
        note_lines("Not translated", &result.untranslated);
    }
    if (!status && result.untranslated_count)
        status = fail(error, LARDER_REFUSED,
                      "%zu step%s of %s could not be translated; the script lists them, and will not run until each "
                      "line that starts with \"untranslated\" is replaced",
                      result.untranslated_count, result.untranslated_count == 1 ? "" : "s", package);
    translation_release(&result);
    return status;
}

const command from_dtsx_command = {
    .name = "from-dtsx",
    .bit = FOR_FROM_DTSX,
    .operands = {"PACKAGE"},
    .usage = "[OPTION...]",
    .summary = "Turn an SSIS package's lookups into a shell script",
    .about = "Prints a shell script of larder commands that does what the package's Lookups and Cache Transforms did, "
             "with their sources and destinations. Connections and files become variables, and no password is copied.\n"
             "Whatever cannot be translated is listed, the exit status is 1, and the script does not run until those "
             "steps are written by hand.",
    .examples = "# Translate a package, and run it against an ODBC source\n"
                "larder from-dtsx LoadSales.dtsx -o load_sales.sh\n"
                "LARDER_DB_WAREHOUSE='DSN=warehouse' sh load_sales.sh",
    .run = run_from_dtsx,
};
