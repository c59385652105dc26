/* Splits a command line into options and operands. */
#include <ctype.h>
#include <getopt.h>

#include "cli/commands.h"
#include "cli/grid_sink.h"
#include "options/scope.h"
#include "table/base/nearest.h"

enum { OPERAND = 1, FIRST_LONG_OPTION = 256 };

/* Words that people bring from other tools, and what they are called here. */
static const struct {
    const char *word;
    const char *name;
} other_words[] = {
    {"delimiter", "separator"}, {"sep", "separator"}, {"out", "output"},    {"charset", "encoding"},
    {"sql", "query"},           {"jobs", "threads"},  {"limit", "preview"}, {"dry-run", "preview"},
    {"silent", "quiet"},        {"asof", "as-of"},    {"cache", "with"},    {"reference", "with"},
};

static const char *nearest_option(unsigned bit, larder_text name)
{
    const option_spec *options[MAX_OPTIONS];
    const char *names[MAX_OPTIONS];
    size_t count = options_of(bit, options);
    for (size_t i = 0; i < COUNT_OF(other_words); i++)
        if (text_equal(name, text_of(other_words[i].word)) && option_find(bit, text_of(other_words[i].name)))
            return other_words[i].name;
    for (size_t i = 0; i < count; i++) {
        names[i] = options[i]->name;
        if (name.size > 1 && strncmp(names[i], name.data, name.size) == 0)
            return names[i];
    }
    return nearest_word(name, names, count, sizeof names[0]);
}

static larder_text option_name(const char *argument)
{
    const char *name = argument + (argument[1] == '-' ? 2 : 1);
    return (larder_text){name, strcspn(name, "=")};
}

static larder_status unknown_option(const command *which, const char *argument, larder_error *error)
{
    larder_text name = option_name(argument);
    /* The value is left out: it might be a password. */
    error_set(error, LARDER_BAD_CALL, "%s has no option %.*s", which->name, (int)(name.data + name.size - argument),
              argument);
    size_t owners = 0;
    for (size_t i = 0; i < command_count && !option_find(which->bit, name); i++)
        if (option_find(commands[i]->bit, name))
            error_append(error, "%s%s", owners++ ? ", " : "; it goes with ", commands[i]->name);
    const char *nearest = owners ? NULL : nearest_option(which->bit, name);
    if (nearest)
        error_append(error, "; did you mean --%s?", nearest);
    else if (which->bit == FOR_GET && !owners)
        error_append(error, "\nPut -- before a key that begins with a dash");
    return LARDER_BAD_CALL;
}

static bool is_long_option(const char *argument)
{
    return strncmp(argument, "--", 2) == 0 && argument[2];
}

static bool is_negative_number(const char *argument)
{
    return argument[0] == '-' && isdigit((unsigned char)argument[1 + (argument[1] == '.')]);
}

typedef struct {
    const command *command;
    const option_spec *options[MAX_OPTIONS];
    size_t count;
    struct option long_options[MAX_OPTIONS + 1];
    char letters[16];
} grammar;

static void grammar_init(grammar *self, const command *which)
{
    /* The dash keeps operands in their place, and the colon tells a missing value from an unknown option. */
    *self = (grammar){.command = which, .letters = "-:"};
    self->count = options_of(which->bit, self->options);
    char *letters = self->letters + strlen(self->letters);
    for (size_t i = 0; i < self->count; i++) {
        const option_spec *option = self->options[i];
        int takes = option->kind == VALUE_LEVEL ? optional_argument : option->value ? required_argument : no_argument;
        self->long_options[i] = (struct option){option->name, takes, NULL, FIRST_LONG_OPTION + (int)i};
        if (!option_letter(option))
            continue;
        *letters++ = option_letter(option);
        if (option->value)
            *letters++ = ':';
    }
}

static const option_spec *option_for_code(const grammar *self, int code)
{
    for (size_t i = 0; i < self->count; i++)
        if (code == FIRST_LONG_OPTION + (int)i || (code && code == option_letter(self->options[i])))
            return self->options[i];
    return NULL;
}

/* Reads the argument at optind, with its value if it has one. */
static larder_status read_argument(const grammar *words, int argc, char **argv, scope *into, larder_error *error)
{
    const command *which = words->command;
    const char *argument = argv[optind];
    if (is_negative_number(argument))
        return scope_operand(into, argv[optind++], error);

    /* getopt would take an abbreviation, which a new option could later make ambiguous; and -on as -o n. */
    bool is_long = is_long_option(argument);
    bool is_known = argument[0] == '-' && option_find(which->bit, option_name(argument));
    if (is_long != is_known)
        return unknown_option(which, argument, error);

    int code = getopt_long(argc, argv, words->letters, words->long_options, NULL);
    if (code == OPERAND)
        return scope_operand(into, optarg, error);
    const option_spec *option = option_for_code(words, code == '?' || code == ':' ? optopt : code);
    if (!option)
        return unknown_option(which, argument, error);
    if (code == '?')
        return fail(error, LARDER_BAD_CALL, "--%s takes no value", option->name);
    const char *text = option->value ? optarg : NULL;
    if (code == ':' || (text == argv[optind - 1] && is_long_option(text) && option_find(which->bit, option_name(text))))
        return fail(error, LARDER_BAD_CALL, "--%s needs a value: --%s %s", option->name, option->name, option->value);
    return scope_option(into, option, text, error);
}

/* --help wins over any fault in the rest of the line. */
static bool asks_for_help(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--help") == 0)
            return true;
    return false;
}

static void choose_grids(call *self)
{
    if (self->command->bit & (FOR_BUILD | FOR_FROM_DTSX))
        return;
    for (size_t i = 0; i < self->output_count; i++)
        choose_grid(&self->outputs[i]);
    for (size_t i = 0; i < self->step_count; i++)
        for (outcome each = 0; each < OUTCOME_COUNT; each++)
            choose_grid(&self->steps[i].actions[each].to);
    choose_grid(&self->rejects);
}

larder_status call_parse(const command *which, int argc, char **argv, call *self, larder_error *error)
{
    *self = (call){.command = which, .help = asks_for_help(argc, argv)};
    grammar words;
    grammar_init(&words, which);
    scope into;
    larder_status status = scope_begin(&into, self, (size_t)argc, error);

    while (!status && !self->help && optind < argc && strcmp(argv[optind], "--") != 0)
        status = read_argument(&words, argc, argv, &into, error);
    for (int i = optind + 1; !status && !self->help && i < argc; i++)
        status = scope_operand(&into, argv[i], error);
    if (!status && !self->help && !(status = scope_end(&into, error)))
        choose_grids(self);
    return status;
}
