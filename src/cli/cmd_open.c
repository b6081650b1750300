#include "access/editor.h"
#include "access/ssh_config.h"
#include "base/text.h"
#include "cli/commands.h"
#include "link/protocol.h"

#include <stdio.h>

static const struct cli_option options[] = {
    {"editor", "vscode|zed|gateway", "which (default: the first that is installed)", 'e'},
    {"folder", "PATH", "in the branch (default: its repository)"},
    {"ide-path", "PATH", "for Gateway, the IDE in the branch"},
    {"print", NULL, "print the editor's link, and open nothing"},
    {"yes", NULL, "accept the warning, and add the line to ~/.ssh/config", 'y'},
    {0}};

static const struct editor *first_installed(struct cli *cli)
{
    for (const struct editor *editor = editors; editor->name; editor++)
        if (editor_is_installed(editor, NULL))
            return editor;
    error_set(&cli->error, "Any editor that speaks SSH will do: see `coppice ssh-config`.",
              "none of VS Code, Zed and JetBrains Gateway is installed");
    return NULL;
}

static bool accept_warning(struct cli *cli)
{
    if (editor_warning_accepted(&cli->paths))
        return true;
    output_warn("warning:", EDITOR_WARNING);
    if (cli_flag(cli, "yes") ||
        (cli_is_interactive() && cli_confirm("Open it, and do not ask again?")))
        return editor_accept_warning(&cli->paths, &cli->error);
    return error_set(&cli->error, "--yes accepts it.", "the warning was not accepted");
}

static bool include_settings(struct cli *cli)
{
    if (ssh_offer_include(cli, cli_flag(cli, "yes")))
        return true;
    return !cli->error.message && error_set(&cli->error, "Run: coppice ssh-config --install",
                                            "ssh does not know branches yet");
}

static char *choose_folder(const struct cli *cli, const struct branch_listing *branch)
{
    const char *given = cli_value(cli, "folder"), *usual = listing_folder(branch);
    if (!given || given[0] == '/')
        return mem_strdup(given ? given : usual);
    bool from_home = text_equal(given, "~") || text_starts(given, "~/");
    return from_home ? mem_printf(GUEST_HOME "%s", given + 1) : mem_printf("%s/%s", usual, given);
}

static int run(struct cli *cli)
{
    const char *name = cli_value(cli, "editor");
    const struct editor *editor = editor_find(name);
    if (name && !editor)
        return cli_usage_error(cli, "--editor takes vscode, zed or gateway, not \"%s\"", name);
    LISTED(result, cli, "ssh.prepare", PACK(branch_request, cli_word(cli, 0)));
    if (!result.json || (!editor && !(editor = first_installed(cli))) ||
        (!cli_flag(cli, "print") && !editor_is_installed(editor, &cli->error)) ||
        !accept_warning(cli))
        return 1;
    AUTO_FREE char *folder = choose_folder(cli, &result.branch);
    struct editor_target target = {result.branch.info.name, folder, cli_value(cli, "ide-path")};
    if (cli_flag(cli, "print")) {
        AUTO_FREE char *link = editor_link(editor, &target);
        return puts(link) < 0;
    }
    json_auto_t *checked = include_settings(cli)
                               ? cli_call(cli, "ssh.check", PACK(branch_request, target.branch))
                               : NULL;
    if (!checked || !editor_launch(editor, &target, &cli->loop, &cli->error))
        return 1;
    fprintf(stderr, "Opening %s" SSH_SUFFIX " in %s\n", target.branch, editor->title);
    return 0;
}

const struct cli_command cmd_open[] = {
    {"open", "BRANCH [OPTIONS]", "Open a branch's repository in VS Code, Zed or JetBrains Gateway",
     run, options, .heading = "Editors and ports"},
    {0}};
