/* `coppice account ...`. A secret goes from stdin to its file, and never through the server. */
#include "base/record.h"
#include "base/text.h"
#include "broker/account.h"
#include "broker/service.h"
#include "broker/service_hosts.h"
#include "cli/commands.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

enum { LINE_LIMIT = 1 << 16 };

static struct service_listing find_service(struct cli *cli)
{
    json_auto_t *result = cli_call(cli, "account.services", PACK(folder_request, cli->folder));
    const json_t *services = json_object_get(result, "services");
    return service_listing_read(result ? services_find(services, cli_word(cli, 0), &cli->error)
                                       : NULL);
}

static void interrupt_read(int number UNUSED)
{
}

/* Whether it begins as the service's keys do. Those have no blanks. */
static bool is_key(const struct service_listing *service, const char *text)
{
    EACH (placeholder, service->placeholders, service->placeholder_count)
        if (*text_or(placeholder->prefix, "") && text_starts(text, placeholder->prefix))
            return true;
    return false;
}

/* A long key is often copied from a screen where it took several lines. */
static void read_rest_of_paste(struct termios mode, struct buf *line)
{
    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    mode.c_cc[VMIN] = 0;
    mode.c_cc[VTIME] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    for (char c; line->length < LINE_LIMIT && read(STDIN_FILENO, &c, 1) == 1;)
        buf_add_char(line, c ? c : '\1');
}

/* At a terminal it asks, and hides a secret as it is typed. Ctrl+C restores the terminal. */
static char *read_value(const struct service_listing *service,
                        const struct service_setting *setting)
{
    struct termios usual;
    struct sigaction before;
    bool asking = tcgetattr(STDIN_FILENO, &usual) == 0;
    if (asking) {
        AUTO_FREE char *prompt =
            text_safe(text_or(setting->description, setting->name), TEXT_ONE_LINE);
        struct termios quiet = usual;
        quiet.c_lflag &= setting->secret ? ~(tcflag_t)ECHO : ~0U;
        quiet.c_lflag |= ECHONL;
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_read}, &before);
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet);
        fprintf(stderr, "%s: ", prompt);
    }
    struct buf line = {0};
    for (int c; (c = getchar()) != EOF && c != '\n' && line.length < LINE_LIMIT;)
        buf_add_char(&line, c ? (char)c : '\1');
    if (asking) {
        if (is_key(service, buf_text(&line) + strspn(buf_text(&line), " ")))
            read_rest_of_paste(usual, &line);
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
        sigaction(SIGINT, &before, NULL);
    }
    buf_trim_end(&line);
    if (text_starts(buf_text(&line), "\xef\xbb\xbf"))
        buf_drop_front(&line, 3);
    buf_drop_front(&line, strspn(buf_text(&line), " \t"));
    return buf_take(&line);
}

/* A key is often copied with its quotes, or as the line that sets one of the service's variables.
 */
static char *unwrap_key(const struct service_listing *service, const char *typed)
{
    const char *statement = typed + (text_starts(typed, "export ") ? strlen("export ") : 0);
    const char *key = typed;
    EACH (placeholder, service->placeholders, service->placeholder_count) {
        AUTO_FREE char *assignment = mem_printf("%s=", placeholder->env);
        if (text_starts(statement, assignment))
            key = statement + strlen(assignment);
    }
    size_t length = strlen(key);
    bool is_quoted =
        service->placeholder_count && length > 1 && strchr("\"'", *key) && key[length - 1] == *key;
    const char *gaps = is_key(service, key + is_quoted) ? " \t\r\n" : "";
    struct buf bare = {0};
    for (size_t i = is_quoted; i < length - is_quoted; i++)
        if (!strchr(gaps, key[i]))
            buf_add_char(&bare, key[i]);
    return buf_take(&bare);
}

/* The command, if there is one, stands for the service's last secret. */
static const struct service_setting *commanded_setting(const struct service_listing *service)
{
    const struct service_setting *chosen = NULL;
    EACH (setting, service->settings, service->setting_count)
        if (!setting->value && (setting->secret || !chosen || !chosen->secret))
            chosen = setting;
    return chosen;
}

static bool gather(struct cli *cli, const struct service_listing *service, json_t *facts,
                   json_t *values)
{
    const struct service_setting *commanded =
        cli_flag(cli, "command") ? commanded_setting(service) : NULL;
    bool subscription = cli_flag(cli, "subscription");
    EACH (setting, service->settings, service->setting_count) {
        const char *name = setting->name;
        if (setting == commanded) {
            json_object_set_new(facts, "command", codec_text(cli_value(cli, "command")));
            json_object_set_new(facts, "setting", json_string(name));
        } else if (!setting->value) {
            AUTO_FREE char *typed = read_value(service, setting);
            AUTO_FREE char *value = unwrap_key(service, typed);
            if (!account_check_value(value, &cli->error))
                return error_prefix(&cli->error, "cannot take the %s", name);
            subscription |= text_starts(value, SERVICE_SUBSCRIPTION_PREFIX);
            json_object_set_new(values, name, json_string(value));
        }
    }
    json_object_set_new(facts, "subscription", json_boolean(subscription));
    for (int c; !isatty(STDIN_FILENO) && json_object_size(values) && (c = getchar()) != EOF;)
        if (!strchr(" \t\r\n", c))
            return error_set(&cli->error, "Give one line for each of the service's settings.",
                             "the input has more lines than %s takes", service->name);
    return true;
}

static int apply(struct cli *cli, const struct account_change *change, const char *past_tense)
{
    if (!account_change(&cli->paths, change, &cli->error))
        return 1;
    fprintf(stderr, "%s the %s account %s\n", past_tense, change->service, change->name);
    json_auto_t *result = cli_call(cli, "account.changed", NULL);
    return !result;
}

static const char *account_name(const struct cli *cli)
{
    return cli->words.count > 1 ? cli_word(cli, 1) : cli_value(cli, "name");
}

static int add(struct cli *cli, const struct service_listing *service, const char *name)
{
    prctl(PR_SET_DUMPABLE, 0);
    AUTO_FREE char *id = record_new_id();
    json_auto_t *facts = json_pack("{ss sI}", "id", id, "added", (json_int_t)time(NULL));
    json_auto_t *values = json_object();
    int status = !gather(cli, service, facts, values) ||
                 !service_hosts_record(&cli->paths, service, name, values, facts, &cli->error) ||
                 apply(cli,
                       &(struct account_change){service->name, name, facts, values,
                                                cli_flag(cli, "default")},
                       "Saved");
#ifdef __SANITIZE_ADDRESS__
    prctl(PR_SET_DUMPABLE, 1); /* the leak checker is a debugger */
#endif
    return status;
}

bool account_ask(struct cli *cli, const struct service_listing *service)
{
    return add(cli, service, "default") == 0;
}

static int run_add(struct cli *cli)
{
    const char *name = cli_flag(cli, "name") ? cli_value(cli, "name") : "default";
    if (!account_check_name(name, &cli->error))
        return EXIT_USAGE;
    if (cli_flag(cli, "command") && !*cli_value(cli, "command"))
        return cli_usage_error(cli, "--command is empty");
    AUTO_STRUCT(service_listing) service = find_service(cli);
    return service.name ? add(cli, &service, name) : 1;
}

/* An account outlives the tool that it was for, so the name need not be a known service's. */
static int change_existing(struct cli *cli, struct account_change change, const char *past_tense)
{
    json_auto_t *index = accounts_load(&cli->paths, &cli->error);
    json_auto_t *built_in = services_built_in();
    if (!index)
        return 1;
    change.service = cli_word(cli, 0);
    if (!json_object_get(index, change.service))
        change.service =
            record_text_or(services_find(built_in, change.service, NULL), "name", change.service);
    change.name = account_name(cli);
    if (!change.name)
        change.name = record_text_or(json_object_get(index, change.service), "default", "default");
    return apply(cli, &change, past_tense);
}

static int run_remove(struct cli *cli)
{
    return change_existing(cli, (struct account_change){.remove = true}, "Removed");
}

static int run_default(struct cli *cli)
{
    return change_existing(cli, (struct account_change){.make_default = true},
                           "The default is now");
}

static int run_list(struct cli *cli)
{
    json_auto_t *index = accounts_load(&cli->paths, &cli->error);
    if (!index)
        return 1;
    json_auto_t *rows = json_array();
    const char *service, *name;
    json_t *entry, *account;
    json_object_foreach (index, service, entry) {
        json_object_foreach (json_object_get(entry, "accounts"), name, account) {
            const char *command = record_text(account, "command");
            json_array_append_new(
                rows, json_pack("{ss ss sb ss ss?}", "service", service, "name", name, "default",
                                text_equal(record_text(entry, "default"), name), "source",
                                command ? "command" : "file", "command", command));
        }
    }
    output_list(cli->format, rows,
                COLUMNS({"service", "SERVICE"}, {"name", "NAME"}, {"default", "DEFAULT"},
                        {"source", "SOURCE"}, {"command", "COMMAND"}),
                "No accounts yet. `coppice account add SERVICE` adds one.");
    return 0;
}

static int pin(struct cli *cli, bool unset)
{
    for (size_t i = 1; i < cli->words.count; i++) {
        json_auto_t *result = cli_call(
            cli, "account.pin", PACK(pin_request, cli_word(cli, 0), cli->words.items[i], unset));
        if (!result)
            return 1;
    }
    return 0;
}

static int run_set(struct cli *cli)
{
    return pin(cli, false);
}

static int run_unset(struct cli *cli)
{
    return pin(cli, true);
}

static const struct cli_option add_options[] = {
    {"name", "NAME", "what to call it, to have several (default: default)"},
    {"command", "COMMAND", "get the secret from this host command whenever it is needed"},
    {"subscription", NULL, "the command prints a token from `claude setup-token`"},
    {"default", NULL, "use it wherever no account is pinned"},
    {0}};
static const struct cli_option name_option[] = {{"name", "NAME", "which account"}, {0}};

const struct cli_command cmd_account[] = {
    {"account add", "SERVICE [OPTIONS]", "Store a credential, asked for or read from stdin",
     run_add, add_options},
    {"account list", "[OPTIONS]", "List the accounts, without their secrets", run_list,
     cli_format_only, .is_default = true},
    {"account set", "BRANCH SERVICE=NAME...", "Pin a branch to an account, from its next request",
     run_set},
    {"account unset", "BRANCH SERVICE...", "Return a branch to its template's account", run_unset},
    {"account default", "SERVICE NAME", "Choose the account for branches that pin none",
     run_default},
    {"account remove", "SERVICE [NAME]", "Delete a credential, and so revoke it for every branch",
     run_remove, name_option},
    {0}};
