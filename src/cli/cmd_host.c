#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "engine/hosts.h"

#include <stdio.h>
#include <unistd.h>

enum { TOKEN_LIMIT = 64 * 1024 };

static const struct column columns[] = {{"name", "NAME"},
                                        {"health", "HEALTH"},
                                        {"branches", "BRANCHES"},
                                        {"address", "ADDRESS"},
                                        {"version", "INCUS"},
                                        {"pool", "POOL"},
                                        {"project"},
                                        {0}};

static json_t *with_agent(json_t *args)
{
    json_object_set_new(args, "agent", record_pack_bytes(getenv("SSH_AUTH_SOCK")));
    return args;
}

static bool add_host(struct cli *cli, json_t *args)
{
    json_auto_t *result = cli_call(cli, "host.add", with_agent(args));
    const json_t *host = json_object_get(result, "host");
    size_t members = json_array_size(json_object_get(host, "members"));
    AUTO_FREE char *cluster = mem_printf(", a cluster of %zu", members);
    if (result)
        fprintf(stderr, "Added %s: Incus %s%s, project %s. Try `coppice branch NAME --host %s`.\n",
                record_text(host, "name"), record_text_or(host, "version", ""),
                members ? cluster : "", record_text(host, "project"), record_text(host, "name"));
    if (result && cli->format != FORMAT_TABLE)
        output_records(cli->format, host, columns);
    return result;
}

static json_t *find_known(const char *name, struct error *problem)
{
    json_auto_t *found = hosts_discover(problem);
    for (size_t i = 0; i < json_array_size(found); i++)
        if (text_equal(record_text(json_array_get(found, i), "name"), name))
            return json_incref(json_array_get(found, i));
    return NULL;
}

/* From stdin it stays out of the shell's history. Terminals and mail may have broken it up. */
static json_t *read_token(const char *given)
{
    AUTO_BUF struct buf text = {0};
    AUTO_STRV struct strv pieces = {0};
    if (text_equal(given, "-"))
        file_read_fd(STDIN_FILENO, TOKEN_LIMIT, &text);
    else
        buf_add_text(&text, given);
    /* It may follow "Client NAME certificate add token:". */
    const char *colon = strrchr(buf_text(&text), ':');
    strv_split(&pieces, colon ? colon + 1 : buf_text(&text), " \t\r\n");
    AUTO_FREE char *token = strv_join(&pieces, "");
    return output_text(token);
}

static int add(struct cli *cli)
{
    const char *name = cli->words.items[0], *address = cli->words.items[1];
    if (cli_flag(cli, "cert") != cli_flag(cli, "key"))
        return cli_usage_error(cli, "--cert and --key go together");
    AUTO_ERROR struct error problem = {0};
    json_t *args =
        address ? json_pack("{so}", "address", output_text(address)) : find_known(name, &problem);
    if (!args && problem.message)
        return !error_copy(&cli->error, &problem);
    if (!args && !cli_flag(cli, "replace"))
        return cli_usage_error(cli, "give an address: the incus command has no remote named %s",
                               name);
    args = args ? args : json_object();
    json_object_set_new(args, "name", output_text(name));
    json_object_set_new(args, "replace", json_boolean(cli_flag(cli, "replace")));
    for (const char *const *key = LIST("fingerprint", "project", "pool", "network"); *key; key++)
        if (cli_flag(cli, *key))
            json_object_set_new(args, *key, output_text(cli_value(cli, *key)));
    if (cli_flag(cli, "token"))
        json_object_set_new(args, "token", read_token(cli_value(cli, "token")));
    if (cli_flag(cli, "cert")) {
        AUTO_FREE char *certificate = paths_absolute(cli_value(cli, "cert"));
        AUTO_FREE char *key = paths_absolute(cli_value(cli, "key"));
        json_object_set_new(args, "certificate", record_pack_bytes(certificate));
        json_object_set_new(args, "key", record_pack_bytes(key));
    }
    return !add_host(cli, args);
}

const struct cli_command command_host_add = {
    .name = "host add",
    .usage = "NAME [unix:PATH|https://HOST|ssh://HOST] [OPTIONS]",
    .summary = "Add an Incus server or cluster; with no address, the incus remote of that name",
    .least_words = 1,
    .most_words = 2,
    .options =
        (const struct cli_option[]){
            {"token", "TOKEN", "for HTTPS: what `incus config trust add` printed; - reads stdin"},
            {"cert", "FILE", "for HTTPS: a client certificate of your own"},
            {"key", "FILE", "its key"},
            {"fingerprint", "SHA256",
             "for HTTPS without a token: that of the server's certificate"},
            {"project", "NAME", "use this Incus project (default: coppice, which is made)"},
            {"pool", "NAME", "the storage pool (default: one that is copy-on-write)"},
            {"network", "NAME", "for open branches (default: that of the default profile)"},
            {"replace", NULL, "change how a host is reached, and keep its branches"},
            OPTION_FORMAT,
            {0}},
    .run = add,
};

static int list(struct cli *cli)
{
    json_auto_t *result = cli_call(cli, "host.list", with_agent(json_object()));
    const json_t *hosts = json_object_get(result, "hosts");
    if (result)
        output_records(cli->format, hosts, columns);
    fflush(stdout);
    for (size_t i = 0; cli->format == FORMAT_TABLE && i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        if (record_text(host, "problem"))
            fprintf(stderr, "%s: %s. %s\n", record_text(host, "name"), record_text(host, "problem"),
                    record_text_or(host, "remedy", ""));
    }
    return !result;
}

const struct cli_command command_host_list = {
    .name = "host list",
    .usage = "[OPTIONS]",
    .summary = "List the hosts and their health, and try again those that are offline",
    .options = cli_format_only,
    .run = list,
    .is_default = true,
};

static int remove_host(struct cli *cli)
{
    json_auto_t *tried = cli_call(cli, "host.list", with_agent(json_object()));
    json_auto_t *result =
        tried ? cli_call(cli, "host.remove",
                         json_pack("{so sb}", "name", output_text(cli->words.items[0]), "force",
                                   cli_flag(cli, "force")))
              : NULL;
    if (result)
        fprintf(stderr, "Removed %s\n", cli->words.items[0]);
    return !result;
}

const struct cli_command command_host_remove = {
    .name = "host remove",
    .usage = "HOST [--force]",
    .summary = "Remove a host that has no branches, and all that Coppice made on it",
    .least_words = 1,
    .most_words = 1,
    .options =
        (const struct cli_option[]){
            {"force", NULL, "also if it is out of reach, or has saved templates"}, {0}},
    .run = remove_host,
};

static bool is_added(const json_t *hosts, const json_t *known)
{
    for (size_t i = 0; i < json_array_size(hosts); i++)
        for (const char *const *key = LIST("name", "address"); *key; key++)
            if (text_equal(record_text(json_array_get(hosts, i), *key), record_text(known, *key)))
                return true;
    return false;
}

void hosts_offer(struct cli *cli, bool asking)
{
    json_auto_t *found = hosts_discover(NULL);
    json_auto_t *listed = json_array_size(found) ? cli_call(cli, "host.list", NULL) : NULL;
    for (size_t i = 0; listed && i < json_array_size(found); i++) {
        json_t *known = json_array_get(found, i);
        AUTO_FREE char *name = text_safe(record_text(known, "name"), TEXT_ONE_LINE);
        AUTO_FREE char *address = text_safe(record_text(known, "address"), TEXT_ONE_LINE);
        const char *place = text_starts(address, "unix:") ? "this machine" : address;
        if (is_added(json_object_get(listed, "hosts"), known))
            continue;
        if (!asking)
            fprintf(stderr, "Found Incus on %s. `coppice host add %s` adds it.\n", place, name);
        else if (cli_confirm("Found Incus on %s. Add it as the host %s?", place, name) &&
                 !add_host(cli, json_incref(known)))
            cli_report_error(cli);
    }
}
