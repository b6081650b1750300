/* coppice: the commands and the git remote helper. */
#include "base/loop.h"
#include "base/nearest.h"
#include "base/programs.h"
#include "base/text.h"
#include "cli/commands.h"
#include "control/launch.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool asks_for_help(int argc, char **argv)
{
    for (int i = 0; i < argc && !text_equal(argv[i], "--"); i++)
        if (text_equal(argv[i], "--help") || text_equal(argv[i], "-h"))
            return true;
    return false;
}

/* Sets the command and returns how many words named it; or else, whether the word is a group. */
static int find_command(struct cli *cli, int argc, char **argv)
{
    AUTO_FREE char *group = mem_printf("%s ", argv[0]);
    bool has_word = argc > 1 && argv[1][0] != '-';
    bool is_group = false;
    const struct cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        bool in_group = text_starts(command->name, group);
        bool by_two = in_group && has_word && text_equal(command->name + strlen(group), argv[1]);
        is_group |= in_group;
        if (by_two || text_equal(command->name, argv[0]) ||
            (in_group && !has_word && command->is_default && !asks_for_help(argc, argv))) {
            cli->command = command;
            return 1 + by_two;
        }
    }
    return is_group;
}

static int refuse_command(struct cli *cli, int argc, char **argv, bool is_group)
{
    AUTO_FREE char *name =
        is_group && argc > 1 ? mem_printf("%s %s", argv[0], argv[1]) : mem_strdup(argv[0]);
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; cli_command_at(i); i++)
        strv_add(&names, cli_command_at(i)->name);
    AUTO_FREE char *hint = nearest_hint(name, strv_list(&names));
    error_set(&cli->error, "`coppice --help` lists the commands.", "unknown command \"%s\"%s", name,
              hint);
    return EXIT_USAGE;
}

static int run_command(struct cli *cli, int argc, char **argv)
{
    if (text_equal(argv[0], "--version") || text_equal(argv[0], "-V")) {
        puts("coppice " PACKAGE_VERSION);
        return 0;
    }
    if (asks_for_help(1, argv) || text_equal(argv[0], "help")) {
        cli_print_help(NULL);
        return 0;
    }
    int used = find_command(cli, argc, argv);
    if (!cli->command && !(used && asks_for_help(argc, argv)))
        return refuse_command(cli, argc, argv, used);
    if (!cli->command) {
        cli_print_help(argv[0]);
        return 0;
    }
    bool parsed = cli_parse(cli, argc - used, argv + used);
    if (!parsed && asks_for_help(argc, argv)) {
        error_clear(&cli->error);
        cli_print_command_help(cli->command);
        return 0;
    }
    return parsed ? cli->command->run(cli) : EXIT_USAGE;
}

static int run_client(struct cli *cli, int argc, char **argv)
{
    if (!paths_init(&cli->paths, &cli->error))
        return 1;
    cli->folder = paths_absolute(".");
    if (text_starts(basename(argv[0]), "git-remote-"))
        return git_remote_main(cli, argc - 1, argv + 1);
    if (argc == 2 && text_equal(argv[1], "__server")) /* as a dashboard of the first release asks */
        return !launch_become_server(&cli->paths, &cli->error);
    if (argc > 1)
        return run_command(cli, argc - 1, argv + 1);
    if (cli_is_interactive())
        return cli_become_dashboard(cli, 0, NULL);
    return run_command(cli, 1, (char *[]){"list", NULL});
}

int main(int argc, char **argv)
{
    programs_begin(argc, argv);

    struct cli cli = {0};
    uv_loop_init(&cli.loop);
    int status = run_client(&cli, argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !status)
        status = !error_errno(&cli.error, "cannot write the output");
    cli_report_error(&cli);
    control_free(cli.control);
    loop_close(&cli.loop);
    strv_free(&cli.option_names);
    strv_free(&cli.option_values);
    strv_free(&cli.words);
    strv_free(&cli.rest);
    free(cli.typed);
    free(cli.folder);
    paths_free(&cli.paths);
    return status;
}
