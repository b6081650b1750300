/* `coppice account ...`. A secret goes from stdin to its file, and never through the server. */
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/login.h"
#include "broker/accounts/login_settings.h"
#include "broker/accounts/service.h"
#include "broker/accounts/service_hosts.h"
#include "cli/account_prompt.h"
#include "cli/chatgpt_login.h"
#include "cli/commands.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* The command, if there is one, stands for the service's last secret. */
static const struct service_setting *commanded_setting(const struct service_listing *service)
{
    const struct service_setting *chosen = NULL;
    EACH (setting, service->settings, service->setting_count)
        if (!setting->value && (setting->secret || !chosen || !chosen->secret))
            chosen = setting;
    return chosen;
}

/* A new account, as it is gathered. */
struct draft {
    json_t *facts, *values;
    struct grant grant;
    bool left_empty; /* the user gave no secret */
};

static bool gather(struct cli *cli, const struct service_listing *service, struct draft *draft)
{
    const struct service_setting *commanded =
        cli_flag(cli, "command") ? commanded_setting(service) : NULL;
    bool subscription = cli_flag(cli, "subscription");
    EACH (setting, service->settings, service->setting_count) {
        const char *name = setting->name;
        if (setting == commanded) {
            json_object_set_new(draft->facts, "command", codec_text(cli_value(cli, "command")));
            json_object_set_new(draft->facts, "setting", json_string(name));
        } else if (!setting->value) {
            AUTO_FREE char *value = account_prompt_read(service, setting);
            draft->left_empty = text_equal(value, "");
            /* A path is no header, and may have any letters. */
            bool is_path = value && text_equal(setting->usual, "gcloud");
            if (!is_path && !account_check_value(text_or(value, ""), &cli->error))
                return error_prefix(&cli->error, "cannot take the %s", name);
            subscription |= text_starts(value, SERVICE_SUBSCRIPTION_PREFIX);
            json_object_set_new(draft->values, name, codec_text(value));
        }
    }
    json_object_set_new(draft->facts, "subscription", json_boolean(subscription));
    for (int c; !isatty(STDIN_FILENO) && json_object_size(draft->values) && (c = getchar()) != EOF;)
        if (!strchr(" \t\r\n", c))
            return error_set(&cli->error, "Give one line for each of the service's settings.",
                             "the input has more lines than %s takes", service->name);
    return true;
}

static bool is_chatgpt(const json_t *login)
{
    return text_equal(record_text(login, "kind"), GRANT_CHATGPT);
}

static bool gather_kind(struct cli *cli, const json_t *login, struct draft *draft)
{
    AUTO_STRUCT(service_listing) asked = login_listing(login);
    enum chatgpt_way way = cli_flag(cli, "browser")       ? CHATGPT_BROWSER
                           : cli_flag(cli, "device-code") ? CHATGPT_DEVICE_CODE
                                                          : CHATGPT_ANY_WAY;
    return (is_chatgpt(login)
                ? chatgpt_log_in(&cli->paths, way, &draft->grant, draft->values, &cli->error)
                : gather(cli, &asked, draft)) &&
           login_settings_record(login, draft->values, draft->facts, &draft->grant, &cli->error);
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

/* Says how to use the new account, if agents will not do so by themselves. */
static void mention_use(struct cli *cli, const struct account_change *change, const json_t *others)
{
    const char *service = change->service, *name = change->name, *preferred = NULL;
    json_auto_t *index = accounts_load(&cli->paths, NULL);
    EACH_ITEM (login, others) {
        if (text_equal(record_text(login, "before"), service) &&
            accounts_find(index, record_text(login, "service"), NULL, &(const char *){0}, NULL))
            preferred = record_text(login, "service");
    }
    if (preferred)
        fprintf(stderr,
                "Your %s account comes first, except after `coppice account set BRANCH %s=%s`.\n",
                preferred, service, name);
    else if (record_text(change->facts, "kind") &&
             !text_equal(record_text(json_object_get(index, service), "default"), name))
        fprintf(stderr,
                "To use it everywhere, run `coppice account default %s %s`; for one branch, "
                "`coppice account set BRANCH %s=%s`.\n",
                service, name, service, name);
}

/* With `login`, the account is of that kind. Otherwise, at a terminal, no key leads to `others`. */
static bool add(struct cli *cli, const struct service_listing *service, const json_t *login,
                const json_t *others, struct account_change change)
{
    AUTO_FREE char *id = record_new_id();
    json_auto_t *facts = json_pack("{ss sI}", "id", id, "added", (json_int_t)time(NULL));
    json_auto_t *values = json_object();
    struct draft draft = {facts, values};
    bool offers =
        !login && json_array_size(others) && isatty(STDIN_FILENO) && !cli_flag(cli, "command");
    AUTO_FREE char *kinds = logins_name_kinds(others);
    if (offers)
        fprintf(stderr, "For %s, leave the key empty.\n", kinds);
    bool ok = login ? gather_kind(cli, login, &draft) : gather(cli, service, &draft);
    if (!ok && offers && draft.left_empty && (login = account_prompt_kind(others))) {
        error_clear(&cli->error);
        ok = gather_kind(cli, login, &draft);
    }
    json_auto_t *grant = draft.grant.type ? grant_write(&draft.grant) : NULL;
    grant_free(&draft.grant);
    if (grant)
        json_object_set_new(facts, "renews", json_true());
    /* An account of a kind is named for that, so that it does not replace a key. */
    bool named_for_kind = login && !record_text(login, "before");
    change.service = record_text_or(login, "service", service->name);
    change.name = text_or(change.name, named_for_kind ? record_text(login, "kind") : "default");
    change.facts = facts;
    change.values = values;
    change.grant = grant;
    if (!ok ||
        (!login &&
         !service_hosts_record(&cli->paths, service, change.name, values, facts, &cli->error)) ||
        apply(cli, &change, "Saved") != 0)
        return false;
    mention_use(cli, &change, others);
    return true;
}

static bool add_privately(struct cli *cli, const struct service_listing *service,
                          const json_t *logins, const json_t *login, struct account_change change)
{
    json_auto_t *others = logins_for(logins, service->name);
    prctl(PR_SET_DUMPABLE, 0);
    bool ok = add(cli, service, login, others, change);
#ifdef __SANITIZE_ADDRESS__
    prctl(PR_SET_DUMPABLE, 1); /* the leak checker is a debugger */
#endif
    return ok;
}

bool account_ask(struct cli *cli, const struct service_listing *service)
{
    json_auto_t *logins = logins_load();
    return add_privately(cli, service, logins, login_find(logins, service->name, service->name),
                         (struct account_change){.make_default = true});
}

/* Sets *login unless the account is a plain one. A service's name wins over a kind's. */
static const json_t *choose(struct cli *cli, const json_t *services, const json_t *logins,
                            const json_t **login)
{
    const char *word = cli_word(cli, 0), *kind = cli_value(cli, "kind");
    if (text_equal(word, "copilot") && !services_find(services, word, NULL))
        word = "github"; /* whose account it uses */
    if (!services_find(services, word, NULL) && (*login = login_find(logins, NULL, word))) {
        kind = text_or(kind, word);
        word = record_text(*login, "service");
    }
    const json_t *service = services_find(services, word, &cli->error);
    if (!service)
        return NULL;
    const char *name = record_text(service, "name");
    json_auto_t *kinds = logins_for(logins, name);
    if (!kind && cli_flag(cli, "subscription") && !cli_flag(cli, "command") &&
        login_find(kinds, NULL, GRANT_CHATGPT))
        kind = GRANT_CHATGPT;
    *login = login_find(logins, name, text_or(kind, name));
    if (*login || !kind || (*login = login_find(kinds, NULL, kind)))
        return service;
    AUTO_FREE char *names = logins_name_kinds(kinds);
    AUTO_FREE char *remedy =
        *names ? mem_printf("Its kinds are %s.", names) : mem_strdup("Leave --kind out.");
    error_set(&cli->error, remedy, "%s has no kind of account named \"%.40s\"", name, kind);
    return NULL;
}

static int run_add(struct cli *cli)
{
    const char *name = cli_value(cli, "name");
    if (name && !account_check_name(name, &cli->error))
        return EXIT_USAGE;
    if (cli_flag(cli, "command") && !*cli_value(cli, "command"))
        return cli_usage_error(cli, "--command is empty");
    json_auto_t *result = cli_call(cli, "account.services", PACK(folder_request, cli->folder));
    json_auto_t *logins = logins_load();
    const json_t *login = NULL;
    PARSED(service_listing, service,
           result ? choose(cli, json_object_get(result, "services"), logins, &login) : NULL);
    if (!service.name)
        return 1;
    if (is_chatgpt(login) && cli_flag(cli, "command"))
        return cli_usage_error(cli, "a ChatGPT login cannot come from --command");
    if (cli_flag(cli, "browser") + cli_flag(cli, "device-code") > is_chatgpt(login))
        return cli_usage_error(cli,
                               "give one of --browser and --device-code, and only for chatgpt");
    return !add_privately(
        cli, &service, logins, login,
        (struct account_change){.name = name, .make_default = cli_flag(cli, "default")});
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
    json_auto_t *logins = logins_load();
    const json_t *login = login_find(logins, NULL, change.service);
    if (login && !record_text(login, "before") && !json_object_get(index, change.service)) {
        change.name = text_or(change.name, change.service);
        change.service = record_text(login, "service");
    }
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
            const char *kind = record_text_or(
                account, "kind", record_bool(account, "subscription") ? "subscription" : "key");
            const char *source = command                          ? "command"
                                 : record_bool(account, "renews") ? "login"
                                                                  : "file";
            bool ended = account_has_ended(&cli->paths, service, name, account);
            json_array_append_new(rows, json_pack("{ss ss ss sb ss ss ss?}", "service", service,
                                                  "name", name, "kind", kind, "default",
                                                  text_equal(record_text(entry, "default"), name),
                                                  "source", source, "state",
                                                  ended ? "expired" : "ok", "command", command));
        }
    }
    output_list(cli->format, rows,
                COLUMNS({"service", "SERVICE"}, {"name", "NAME"}, {"default", "DEFAULT"},
                        {"source", "SOURCE"}, {"command", "COMMAND"}, {"kind", "KIND"},
                        {"state", "STATE"}),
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
    {"name", "NAME", "what to call it, to have several (default: its kind, or default)"},
    {"kind", "KIND", "in place of a key: chatgpt, bedrock, vertex, openrouter or gateway"},
    {"browser", NULL, "log in to ChatGPT with a browser, here or on another machine"},
    {"device-code", NULL, "log in to ChatGPT with a code, as when there is no display"},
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
