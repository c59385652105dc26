#include "cli/help.h"

#include "options/options.h"

enum { PAGE_WIDTH = 80, OPTION_WIDTH = 26 };

/* Fills lines with words. The first begins at `indent` already. */
static void wrap(const char *text, size_t indent, buffer *out)
{
    size_t column = indent;
    while (*text) {
        size_t size = strcspn(text, " \n");
        if (column > indent && column + 1 + size >= PAGE_WIDTH) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        bool is_first = column == indent;
        buffer_printf(out, "%s%.*s", is_first ? "" : " ", (int)size, text);
        column += size + !is_first;
        text += size;
        if (*text == '\n') {
            buffer_append_string(out, "\n\n");
            column = indent;
        }
        text += *text != '\0';
    }
    buffer_append_byte(out, '\n');
}

static void describe_option(const option_spec *option, buffer *out)
{
    size_t start = out->size;
    buffer_append_string(out, "  ");
    if (option_letter(option))
        buffer_printf(out, "-%c, ", option_letter(option));
    buffer_printf(out, "--%s", option->name);
    if (option->value)
        buffer_printf(out, option->kind == VALUE_LEVEL ? "[=%s]" : " %s", option->value);
    size_t used = out->size - start;
    if (used + 2 > OPTION_WIDTH) {
        buffer_append_byte(out, '\n');
        used = 0;
    }
    buffer_printf(out, "%*s", (int)(OPTION_WIDTH - used), "");
    wrap(option->help, OPTION_WIDTH, out);
}

static void describe_group(const option_group *group, unsigned bit, buffer *out)
{
    size_t described = 0;
    for (size_t i = 0; i < group->count; i++) {
        if (!(group->options[i].commands & bit))
            continue;
        if (!described++)
            buffer_printf(out, "\n%s:\n", group->title);
        describe_option(&group->options[i], out);
    }
}

static void list_examples(const char *text, buffer *out)
{
    buffer_append_string(out, "\nExamples:\n");
    while (*text) {
        size_t size = strcspn(text, "\n");
        buffer_printf(out, "%s%.*s\n", size ? "  " : "", (int)size, text);
        text += size + (text[size] == '\n');
    }
}

void help_command(const command *which, buffer *out)
{
    buffer_printf(out, "Usage: larder %s", which->name);
    for (size_t i = 0; i < COUNT_OF(which->operands) && which->operands[i]; i++)
        buffer_printf(out, " %s", which->operands[i]);
    buffer_printf(out, " %s\n\n", which->usage);
    wrap(which->about, 0, out);
    list_examples(which->examples, out);
    for (size_t i = 0; i < option_group_count; i++)
        describe_group(&option_groups[i], which->bit, out);
}

void help_overview(buffer *out)
{
    buffer_append_string(out, "Usage: larder COMMAND [ARGUMENT...]\n\n"
                              "Compiles reference data into cache files, and looks rows up in them.\n\nCommands:\n");
    for (size_t i = 0; i < command_count; i++)
        buffer_printf(out, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    list_examples("larder build products.xlsx --key ProductID -o products.larder\n"
                  "larder get products.larder 707\n"
                  "larder lookup orders.csv --with products.larder --take Name -o enriched.csv",
                  out);
    buffer_append_string(out, "\nLocations, for any source, reference or output:\n"
                              "  FILE, -                  .csv, .tsv, .jsonl, .json (each may be .gz or .zst),\n"
                              "                           .xlsx or .larder; - is standard input or output\n"
                              "  BOOK.xlsx#NAME[!A5:F90]  A sheet, a named table or a block of cells\n"
                              "  db:NAME/TABLE            An ODBC table; LARDER_DB_<NAME> holds the connection\n"
                              "  map:M=Male,F=Female      A small table with the columns key and value\n"
                              "  live:PATH                A changeable table that local processes share\n"
                              "  redis://HOST:PORT/NAME   A table in Redis or Valkey\n"
                              "\nExit status: 0 done, 1 the data said no, 2 wrong call, 3 bad input or a failure.\n"
                              "\n`larder COMMAND --help` shows a command's options; `larder --version` the version.\n");
}
