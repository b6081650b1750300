#include "cli/branch_options.h"

#include "base/display.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/output.h"

enum { MOST_AT_ONCE = 1000 };

static const char *const network_modes[] = {"allowlist", "proxy-only", "open", "airgap", NULL};

json_t *branch_options_args(const struct cli *cli, const char *name)
{
    const char *repo = cli_value(cli, "repo");
    AUTO_FREE char *folder = paths_absolute(repo ? repo : ".");
    AUTO_FREE char *inbox = cli_flag(cli, "inbox") ? paths_absolute(cli_value(cli, "inbox")) : NULL;
    json_t *args = json_pack("{so so sb sb so sb}", "name", output_text(name), "folder",
                             record_pack_bytes(folder), "needs_repo", repo != NULL, "no_repo",
                             cli_flag(cli, "no-repo"), "inbox", record_pack_bytes(inbox),
                             "no_start", cli_flag(cli, "no-start"));
    for (const char *const *key = LIST("from", "host", "target", "cpu", "memory", "pids", "disk");
         *key; key++)
        json_object_set_new(args, *key, output_text(cli_value(cli, *key)));
    for (const char *const *mode = network_modes; *mode; mode++)
        if (cli_flag(cli, *mode))
            json_object_set_new(args, "network", json_string(*mode));
    json_object_set_new(args, "vm", json_boolean(cli_flag(cli, "vm")));
    json_object_set_new(args, "display", display_find());
    if (cli_flag(cli, "gui") || cli_flag(cli, "no-gui"))
        json_object_set_new(args, "gui", json_boolean(!cli_flag(cli, "no-gui")));
    if (cli_flag(cli, "kvm") || cli_flag(cli, "no-kvm"))
        json_object_set_new(args, "kvm", json_boolean(!cli_flag(cli, "no-kvm")));
    AUTO_STRV struct strv rules = {0};
    AUTO_STRV struct strv pins = {0};
    cli_values(cli, "allow", &rules);
    cli_values(cli, "account", &pins);
    json_object_set_new(args, "allow", record_pack_list(strv_list(&rules)));
    json_object_set_new(args, "accounts", record_pack_list(strv_list(&pins)));
    return args;
}

static bool are_free(struct cli *cli, const struct strv *names)
{
    json_auto_t *result = cli_call(cli, "branch.list", NULL);
    size_t i;
    json_t *branch;
    json_array_foreach (json_object_get(result, "branches"), i, branch)
        if (strv_contains(names, record_text(branch, "name")))
            return error_set(&cli->error, "Choose another name.",
                             "a branch named %s already exists", record_text(branch, "name"));
    return result;
}

int branch_options_check(struct cli *cli, struct strv *names)
{
    long count = 1;
    if (cli_flag(cli, "count") && !text_parse_int(cli_value(cli, "count"), 1, MOST_AT_ONCE, &count))
        return cli_usage_error(cli, "--count takes a number from 1 to %d", MOST_AT_ONCE);
    int modes = 0;
    for (const char *const *mode = network_modes; *mode; mode++)
        modes += cli_flag(cli, *mode);
    if (modes > 1)
        return cli_usage_error(cli, "a branch has one network mode");
    if (cli_flag(cli, "repo") && cli_flag(cli, "no-repo"))
        return cli_usage_error(cli, "--repo and --no-repo contradict each other");
    const char *first = cli->words.items[0];
    strv_add(names, first);
    for (long i = 2; i <= count; i++)
        strv_printf(names, "%s-%ld", first, i);
    return count > 1 && !are_free(cli, names);
}
