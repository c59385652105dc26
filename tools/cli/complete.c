#include "cli/complete.h"

#include "cli/display.h"
#include "options/options.h"
#include "table/base/os.h"

typedef struct {
    larder_text settled; /* the start of the word, which stays: "--take=", or "a,b," of a list */
    const char *typed;   /* the rest of it */
    buffer *out;
} completion;

static void offer(const completion *self, const char *dashes, larder_text word, const char *description)
{
    size_t dash_count = strlen(dashes);
    size_t size = strlen(self->typed);
    if (strncmp(self->typed, dashes, size < dash_count ? size : dash_count) != 0)
        return;
    size = size > dash_count ? size - dash_count : 0;
    if (size > word.size || (size && memcmp(self->typed + dash_count, word.data, size) != 0))
        return;
    buffer_printf(self->out, "%.*s%s", (int)self->settled.size, self->settled.data, dashes);
    display_append(self->out, word);
    buffer_printf(self->out, "%s%s\n", description ? "\t" : "", description ? description : "");
}

static void offer_choices(const completion *self, const char *choices)
{
    while (*choices) {
        size_t size = strcspn(choices, "|");
        offer(self, "", (larder_text){choices, size}, NULL);
        choices += size + (choices[size] == '|');
    }
}

static void settle(completion *self, const char *last_settled)
{
    self->settled.size += (size_t)(last_settled + 1 - self->typed);
    self->typed = last_settled + 1;
}

/* Only a cache is asked: it opens at once, and reading it has no effects. */
static void offer_columns(completion *self, const char *path)
{
    larder_cache *cache;
    if (!path || !os_is_regular_file(path) || larder_open(path, NULL, &cache, NULL) != LARDER_OK)
        return;
    const char *comma = strrchr(self->typed, ',');
    if (comma)
        settle(self, comma);
    const larder_layout *layout = &larder_cache_info(cache)->layout;
    for (size_t i = 0; i < layout->column_count; i++)
        offer(self, "", text_of(layout->columns[i].name), NULL);
    larder_close(cache);
}

static void offer_values(completion *self, const option_spec *option, const char *table)
{
    switch (option->kind) {
    case VALUE_CHOICE:
    case VALUE_DATE_ORDER:
        offer_choices(self, option->value);
        break;
    case VALUE_ACTION:
        offer_choices(self, ACTION_WORDS "|to:");
        break;
    case VALUE_FORMAT:
        offer_choices(self, "csv|tsv|jsonl|json|xlsx|larder|table");
        break;
    case VALUE_SEPARATOR:
        offer_choices(self, "tab|comma|semicolon|pipe|space");
        break;
    case VALUE_COLUMNS:
    case VALUE_MORE_COLUMNS:
        offer_columns(self, table);
        break;
    default:
        break;
    }
}

static const option_spec *option_in(const command *which, const char *word)
{
    if (strcmp(word, "-o") == 0)
        word = "--output";
    return strncmp(word, "--", 2) == 0 ? option_find(which->bit, (larder_text){word + 2, strcspn(word + 2, "=")})
                                       : NULL;
}

static void offer_arguments(completion *self, const command *which, size_t count, char **words)
{
    const char *table = NULL; /* the latest reference, or else the first operand */
    const option_spec *waiting = NULL;
    for (size_t i = 1; i + 1 < count; i++) {
        if (waiting ? waiting->kind == VALUE_WITH || waiting->kind == VALUE_ELSE : !table && words[i][0] != '-')
            table = words[i];
        const option_spec *option = waiting ? NULL : option_in(which, words[i]);
        waiting = option && option->value && option->kind != VALUE_LEVEL && !strchr(words[i], '=') ? option : NULL;
    }
    const char *equals = strchr(self->typed, '=');
    if (!waiting && equals && (waiting = option_in(which, self->typed)))
        settle(self, equals);

    if (waiting)
        offer_values(self, waiting, table);
    else if (self->typed[0] == '-') {
        const option_spec *options[MAX_OPTIONS];
        size_t option_count = options_of(which->bit, options);
        for (size_t i = 0; i < option_count; i++)
            offer(self, "--", text_of(options[i]->name), options[i]->help);
    }
}

void complete_words(size_t count, char **words, buffer *out)
{
    if (!count)
        return;
    completion self = {{words[count - 1], 0}, words[count - 1], out};
    bool wants_command = count == 1 || (count == 2 && strcmp(words[0], "help") == 0);
    for (size_t i = 0; i < command_count; i++) {
        if (wants_command)
            offer(&self, "", text_of(commands[i]->name), commands[i]->summary);
        else if (strcmp(words[0], commands[i]->name) == 0)
            offer_arguments(&self, commands[i], count, words);
    }
    if (count == 1 && self.typed[0] == '-')
        offer_choices(&self, "--help|--version");
}
