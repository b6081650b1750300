#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/commands.h"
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

static json_t *with_agent(struct host_request args)
{
    json_auto_t *agent = record_pack_bytes(getenv("SSH_AUTH_SOCK"));
    args.agent = agent;
    return host_request_write(&args);
}

/* `known` is what the incus command has for it, or NULL. What `args` gives comes first. */
static bool add_host(struct cli *cli, struct host_request args, json_t *known)
{
    json_t *request = with_agent(args);
    json_object_update_missing(request, known);
    LISTED(result, cli, "host.add", request);
    const struct remote_host *host = &result.host.remote;
    const char *name = result.host.info.name;
    AUTO_FREE char *cluster = mem_printf(", a cluster of %zu", host->members.count);
    if (result.json)
        fprintf(stderr, "Added %s: Incus %s%s, project %s. Try `coppice branch NAME --host %s`.\n",
                name, text_or(host->version, ""), host->members.count ? cluster : "", host->project,
                name);
    if (result.json && cli->format != FORMAT_TABLE)
        output_records(cli->format, result.host.json, columns);
    return result.json;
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
static char *read_token(const char *given)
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
    return strv_join(&pieces, "");
}

static int add(struct cli *cli)
{
    const char *name = cli_word(cli, 0), *address = cli_word(cli, 1);
    if (cli_flag(cli, "cert") != cli_flag(cli, "key"))
        return cli_usage_error(cli, "--cert and --key go together");
    AUTO_ERROR struct error problem = {0};
    json_auto_t *known = address ? NULL : find_known(name, &problem);
    if (!known && problem.message)
        return !error_copy(&cli->error, &problem);
    if (!address && !known && !cli_flag(cli, "replace"))
        return cli_usage_error(cli, "give an address: the incus command has no remote named %s",
                               name);
    bool own = cli_flag(cli, "cert");
    AUTO_FREE char *token = cli_flag(cli, "token") ? read_token(cli_value(cli, "token")) : NULL;
    AUTO_FREE char *certificate = own ? paths_absolute(cli_value(cli, "cert")) : NULL;
    AUTO_FREE char *key = own ? paths_absolute(cli_value(cli, "key")) : NULL;
    return !add_host(cli,
                     (struct host_request){name, cli_flag(cli, "replace"), .address = address,
                                           token, cli_value(cli, "fingerprint"), certificate, key,
                                           cli_value(cli, "project"), cli_value(cli, "pool"),
                                           cli_value(cli, "network")},
                     known);
}

static int list(struct cli *cli)
{
    LISTED(all, cli, "host.list", with_agent((struct host_request){0}));
    int status = cli_print(cli, json_incref(all.json), "hosts", columns);
    fflush(stdout);
    EACH (host, all.hosts, all.host_count)
        if (cli->format == FORMAT_TABLE && host->remote.problem)
            fprintf(stderr, "%s: %s. %s\n", host->info.name, host->remote.problem,
                    text_or(host->remote.remedy, ""));
    return status;
}

static int remove_host(struct cli *cli)
{
    json_auto_t *tried = cli_call(cli, "host.list", with_agent((struct host_request){0}));
    json_auto_t *result =
        tried ? cli_call(cli, "host.remove",
                         PACK(host_request, cli_word(cli, 0), .force = cli_flag(cli, "force")))
              : NULL;
    if (result)
        fprintf(stderr, "Removed %s\n", cli_word(cli, 0));
    return !result;
}

static bool is_added(const struct listings *all, const struct host_request *known)
{
    EACH (host, all->hosts, all->host_count)
        if (text_equal(host->info.name, known->name) ||
            text_equal(host->remote.address, known->address))
            return true;
    return false;
}

void hosts_offer(struct cli *cli, bool asking)
{
    json_auto_t *found = hosts_discover(NULL);
    json_auto_t *listed = json_array_size(found) ? cli_call(cli, "host.list", NULL) : NULL;
    PARSED(listings, all, listed);
    for (size_t i = 0; listed && i < json_array_size(found); i++) {
        PARSED(host_request, known, json_array_get(found, i));
        AUTO_FREE char *name = text_safe(known.name, TEXT_ONE_LINE);
        AUTO_FREE char *address = text_safe(known.address, TEXT_ONE_LINE);
        const char *place = text_starts(address, "unix:") ? "this machine" : address;
        if (is_added(&all, &known))
            continue;
        if (!asking)
            fprintf(stderr, "Found Incus on %s. `coppice host add %s` adds it.\n", place, name);
        else if (cli_confirm("Found Incus on %s. Add it as the host %s?", place, name) &&
                 !add_host(cli, known, NULL))
            cli_report_error(cli);
    }
}

static const struct cli_option add_options[] = {
    {"token", "TOKEN", "for HTTPS: what `incus config trust add` printed; - reads stdin"},
    {"cert", "FILE", "for HTTPS: a client certificate of your own"},
    {"key", "FILE", "its key"},
    {"fingerprint", "SHA256", "for HTTPS without a token: that of the server's certificate"},
    {"project", "NAME", "use this Incus project (default: coppice, which is made)"},
    {"pool", "NAME", "the storage pool (default: one that is copy-on-write)"},
    {"network", "NAME", "for open branches (default: that of the default profile)"},
    {"replace", NULL, "change how a host is reached, and keep its branches"},
    OPTION_FORMAT,
    {0}};
static const struct cli_option remove_options[] = {
    {"force", NULL, "also if it is out of reach, or has saved templates"}, {0}};

const struct cli_command cmd_host[] = {
    {"host add", "NAME [unix:PATH|https://HOST|ssh://HOST] [OPTIONS]",
     "Add an Incus server or cluster; with no address, the incus remote of that name", add,
     add_options, .heading = "Hosts"},
    {"host list", "[OPTIONS]",
     "List the hosts and their health, and try again those that are offline", list, cli_format_only,
     .is_default = true},
    {"host remove", "HOST [--force]",
     "Remove a host that has no branches, and all that Coppice made on it", remove_host,
     remove_options},
    {0}};
