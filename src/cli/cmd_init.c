#include "base/config.h"
#include "base/file.h"
#include "base/text.h"
#include "builder/messages.h"
#include "cli/commands.h"

#include <stdio.h>

static bool make_config(struct cli *cli)
{
    static const char example[] = "# Coppice's settings. Those shown are the defaults.\n"
                                  "# theme: dark\n"
                                  "# keymap: default\n"
                                  "# history-lines: 10000\n"
                                  "# default-template: " FIRST_TEMPLATE "\n"
                                  "# default-host: local\n";
    EACH_OF (name, "templates", "tools", "themes", "keymaps") {
        AUTO_FREE char *folder = mem_printf("%s/%s", cli->paths.config, *name);
        if (!file_make_dirs(folder, 0700, &cli->error))
            return false;
    }
    AUTO_FREE char *path = mem_printf("%s/config.yaml", cli->paths.config);
    return file_exists(path) || file_replace(path, example, strlen(example), 0600, &cli->error);
}

static bool has_first_template(struct cli *cli)
{
    LISTED(all, cli, "template.list", NULL);
    EACH (template, all.templates, all.template_count)
        if (text_equal(template->name, FIRST_TEMPLATE))
            return template->built;
    return false;
}

static int run(struct cli *cli)
{
    if (!make_config(cli) ||
        (cli_is_interactive() && !cli_flag(cli, "yes") && !apparmor_offer(cli)))
        return 1;
    hosts_offer(cli, cli_is_interactive() && !cli_flag(cli, "yes"));
    if (!doctor_report(cli, true))
        return !error_set(&cli->error, "Mend what failed above, then run `coppice init` again.",
                          "this machine is not ready");
    if (!has_first_template(cli) &&
        (cli_flag(cli, "yes") ||
         (cli_is_interactive() &&
          cli_confirm("Build " FIRST_TEMPLATE " now? It takes about a minute.")))) {
        json_auto_t *built =
            cli_call(cli, "template.build", PACK(template_request, FIRST_TEMPLATE));
        if (!built)
            return 1;
    }
    ssh_init_step(cli);
    fputs("Coppice is ready. In a git checkout, run `coppice`, or `coppice branch NAME`.\n",
          stderr);
    return 0;
}

static const struct cli_option options[] = {{"yes", NULL, "do not ask", 'y'}, {0}};

const struct cli_command cmd_init[] = {
    {"init", "[--yes]", "Set up once: check this machine, and build the first template", run,
     options, .heading = "Set-up"},
    {0}};
