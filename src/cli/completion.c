#include "cli/completion.h"

#include "base/text.h"
#include "cli/cli.h"

void completion_offer(struct completion *completion, const char *word, const char *description)
{
    AUTO_FREE char *safe = word ? text_safe(word, TEXT_ONE_LINE) : NULL;
    if (!word || !text_equal(safe, word) || !text_starts(word, completion->typed))
        return;
    AUTO_FREE char *whole = mem_printf("%s%s", text_or(completion->lead, ""), word);
    for (size_t i = 0; i < completion->lines.count; i++)
        if (text_starts(completion->lines.items[i], whole) &&
            strchr("\t", completion->lines.items[i][strlen(whole)]))
            return;
    AUTO_FREE char *aside = text_safe(text_or(description, ""), TEXT_ONE_LINE);
    strv_printf(&completion->lines, "%s%s%s", whole, *aside ? "\t" : "", aside);
}

static const struct cli_command *command_named(const char *name)
{
    const struct cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)) && !text_equal(command->name, name);)
        i++;
    return command;
}

/* First words, or the second words of a group. A group is described by its commands' names. */
static void offer_commands(struct completion *completion, const char *group)
{
    AUTO_FREE char *prefix = group ? mem_printf("%s ", group) : mem_strdup("");
    const struct cli_command *command, *other;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        if (!*command->summary || !text_starts(command->name, prefix))
            continue;
        const char *rest = command->name + strlen(prefix);
        AUTO_FREE char *word = mem_strndup(rest, strcspn(rest, " "));
        AUTO_STRV struct strv members = {0};
        for (size_t k = i; strchr(rest, ' ') && (other = cli_command_at(k)); k++)
            if (strncmp(other->name, command->name, strlen(word) + 1) == 0)
                strv_add(&members, other->name + strlen(word) + 1);
        AUTO_FREE char *listed = strv_join(&members, ", ");
        const struct cli_command *alone = group ? command : command_named(word);
        completion_offer(completion, word, alone && *alone->summary ? alone->summary : listed);
    }
}

static const struct cli_command *default_of(const char *group)
{
    AUTO_FREE char *prefix = mem_printf("%s ", group);
    const struct cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++)
        if (command->is_default && text_starts(command->name, prefix))
            break;
    return command;
}

static void offer_options(struct completion *completion, const struct cli_command *command)
{
    for (const struct cli_option *option = command ? command->options : NULL;
         option && option->name; option++) {
        AUTO_FREE char *word = mem_printf("--%s", option->name);
        if (option->help)
            completion_offer(completion, word, option->help);
    }
    completion_offer(completion, "--help", "describe the command");
}

static void offer_value(struct completion *completion, const struct cli_command *command,
                        const struct cli_option *option)
{
    AUTO_FREE char *place = mem_printf("%s --%s", command->name, option->name);
    if (option->value)
        completion_offer_names(completion, place, option->value);
}

/* The usage line's words, but for its options and what follows "--". One with "..." repeats. */
static void offer_argument(struct completion *completion, const struct cli_command *command,
                           size_t index)
{
    AUTO_STRV struct strv words = strv_pieces(command->usage, " []");
    for (size_t i = 0; i < words.count && !text_equal(words.items[i], "--"); i++) {
        char *word = words.items[i];
        bool repeats = text_ends(word, "...");
        if (word[0] == '-' || text_equal(word, "OPTIONS"))
            continue;
        word[strcspn(word, ".")] = '\0';
        if (repeats || index-- == 0) {
            completion_offer_names(completion, command->name, word);
            return;
        }
    }
}

static void complete_command(struct completion *completion, const struct cli_command *command,
                             const char *const *words, size_t count)
{
    const char *typed = completion->typed;
    size_t arguments = 0;
    for (size_t i = 0; i < count; i++) {
        const struct cli_option *option = cli_option_named(command, words[i]);
        if (text_equal(words[i], "--"))
            return;
        if (option && option->value && !strchr(words[i], '=') && ++i == count) {
            offer_value(completion, command, option);
            return;
        }
        if (!option && words[i][0] != '-' && !arguments++)
            completion->branch = words[i];
    }
    const struct cli_option *option = cli_option_named(command, typed);
    if (cli_arity(command).rest && arguments > cli_arity(command).most)
        return;
    if (option && strchr(typed, '=')) {
        AUTO_FREE char *lead = mem_strndup(typed, strcspn(typed, "=") + 1);
        completion->lead = lead;
        completion->typed += strlen(lead);
        offer_value(completion, command, option);
        completion->lead = NULL;
    } else if (typed[0] == '-') {
        offer_options(completion, command);
    } else {
        offer_argument(completion, command, arguments);
    }
}

void completion_find(struct completion *completion, const struct strv *words)
{
    size_t before = words->count ? words->count - 1 : 0;
    completion->typed = words->count ? words->items[before] : "";
    if (!before) {
        offer_commands(completion, NULL);
        if (completion->typed[0] == '-') {
            offer_options(completion, NULL);
            completion_offer(completion, "--version", "print the version");
        }
        return;
    }
    AUTO_FREE char *pair = mem_printf("%s %s", words->items[0], before > 1 ? words->items[1] : "");
    const struct cli_command *command = command_named(pair);
    size_t used = command ? 2 : 1;
    command = command ? command : command_named(words->items[0]);
    if (!command && words->items[1][0] == '-')
        command = default_of(words->items[0]);
    if (before == 1)
        offer_commands(completion, words->items[0]);
    if (command)
        complete_command(completion, command, strv_list(words) + used, before - used);
}
