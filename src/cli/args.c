/* Reading a command's options and arguments against its entry. */
#include "cli/cli.h"

#include "base/name.h"
#include "base/nearest.h"
#include "base/text.h"

const struct cli_option cli_format_only[] = {OPTION_FORMAT, {0}};

int cli_usage_error(struct cli *cli, const char *format, ...)
{
    AUTO_BUF struct buf message = {0};
    BUF_ADD_FORMATTED(&message, format);
    const struct cli_command *command = cli->command;
    AUTO_FREE char *usage = mem_printf("Usage: coppice %s %s\n`coppice %s --help` says more.",
                                       command->name, command->usage, command->name);
    error_set(&cli->error, usage, "%s", buf_text(&message));
    return EXIT_USAGE;
}

static char *option_name(const char *arg)
{
    const char *name = arg + 1 + (arg[1] == '-');
    return mem_strndup(name, strcspn(name, "="));
}

const struct cli_option *cli_option_named(const struct cli_command *command, const char *arg)
{
    AUTO_FREE char *name = arg[0] == '-' ? option_name(arg) : mem_strdup("");
    for (const struct cli_option *option = command->options; *name && option && option->name;
         option++)
        if (arg[1] == '-' ? text_equal(name, option->name) : name[0] == option->letter && !name[1])
            return option;
    return NULL;
}

static const struct cli_option *find_option(struct cli *cli, const char *arg)
{
    const struct cli_option *option = cli_option_named(cli->command, arg);
    if (option)
        return option;
    AUTO_FREE char *name = option_name(arg);
    AUTO_STRV struct strv names = {0};
    for (option = cli->command->options; option && option->name; option++)
        strv_add(&names, option->name);
    const char *near = nearest_word(name, strv_list(&names));
    cli_usage_error(cli, "unknown option %s%s%s%s", arg, near ? "; did you mean --" : "",
                    text_or(near, ""), near ? "?" : "");
    return NULL;
}

/* Returns how many arguments it used, or 0. */
static int read_option(struct cli *cli, char **argv)
{
    const struct cli_option *option = find_option(cli, argv[0]);
    if (!option)
        return 0;
    const char *attached = strchr(argv[0], '=');
    const char *value = attached ? attached + 1 : option->value ? argv[1] : "";
    if (!value || (attached && !option->value)) {
        cli_usage_error(cli, "--%s %s", option->name, value ? "takes no value" : "needs a value");
        return 0;
    }
    strv_add(&cli->option_names, option->means ? option->means : option->name);
    strv_add(&cli->option_values, value);
    return option->value && !attached ? 2 : 1;
}

static bool read_format(struct cli *cli)
{
    static const char *const names[] = {"table", "plain", "json"};
    const char *name = cli_flag(cli, "plain") ? "plain" : cli_value(cli, "format");
    for (size_t i = 0; name && i < COUNT(names); i++) {
        if (text_equal(name, names[i])) {
            cli->format = i;
            return true;
        }
    }
    if (name)
        cli_usage_error(cli, "--format takes table, plain or json, not \"%s\"", name);
    return !name;
}

struct arity cli_arity(const struct cli_command *command)
{
    struct arity arity = {0};
    AUTO_STRV struct strv words = strv_pieces(command->usage, " ");
    for (const char *const *word = strv_list(&words); *word && !arity.rest; word++) {
        arity.rest = text_ends(*word, "--");
        if (strstr(*word, "--") || text_equal(*word, "[OPTIONS]"))
            continue;
        arity.least += **word != '[';
        arity.most = strstr(*word, "...") ? SIZE_MAX : arity.most + 1;
    }
    return arity;
}

/* Where the usage says that a word names a branch or a task. */
static void tidy_names(struct cli *cli)
{
    AUTO_STRV struct strv usage = strv_pieces(cli->command->usage, " ");
    for (size_t i = 0, slot = 0; i < cli->words.count && slot < usage.count; i++) {
        const char *kind = usage.items[slot];
        slot += !strstr(kind, "...");
        if (!strstr(kind, "BRANCH") && !strstr(kind, "TASK"))
            continue;
        AUTO_FREE char *tidy = name_tidy(cli->words.items[i]);
        mem_replace(&cli->words.items[i], tidy);
    }
}

bool cli_parse(struct cli *cli, int argc, char **argv)
{
    struct arity arity = cli_arity(cli->command);
    for (int i = 0, used; i < argc; i += used) {
        bool separator = text_equal(argv[i], "--");
        bool is_option = argv[i][0] == '-' && argv[i][1];
        if (separator || (!is_option && arity.rest && cli->words.count == arity.most)) {
            strv_extend(arity.rest ? &cli->rest : &cli->words,
                        (const char *const *)argv + i + separator);
            break;
        }
        used = is_option ? read_option(cli, argv + i) : 1;
        if (!used)
            return false;
        if (!is_option)
            strv_add(&cli->words, argv[i]);
    }
    cli->typed = mem_strdup(cli_word(cli, 0));
    tidy_names(cli);
    if (cli->words.count < arity.least)
        cli_usage_error(cli, "an argument is missing");
    else if (cli->words.count > arity.most)
        cli_usage_error(cli, "unexpected argument \"%s\"", cli->words.items[arity.most]);
    return !cli->error.message && read_format(cli);
}

bool cli_flag(const struct cli *cli, const char *name)
{
    return strv_contains(&cli->option_names, name);
}

const char *cli_value(const struct cli *cli, const char *name)
{
    for (size_t i = cli->option_names.count; i-- > 0;)
        if (text_equal(cli->option_names.items[i], name))
            return cli->option_values.items[i];
    return NULL;
}

struct strv cli_values(const struct cli *cli, const char *name)
{
    struct strv values = {0};
    for (size_t i = 0; i < cli->option_names.count; i++)
        if (text_equal(cli->option_names.items[i], name))
            strv_add(&values, cli->option_values.items[i]);
    return values;
}

const char *cli_word(const struct cli *cli, size_t index)
{
    return index < cli->words.count ? cli->words.items[index] : NULL;
}
