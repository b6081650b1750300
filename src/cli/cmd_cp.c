#include "base/record.h"
#include "cli/cli.h"

static const struct cli_option options[] = {
    {"root", NULL, "act as root in the branch"},
    {"recursive", .letter = 'r'},
    {0},
};

/* The colon of BRANCH:PATH, or NULL. As with scp, ./a:b is a file on the host. */
static const char *find_colon(const char *word)
{
    const char *end = word + strcspn(word, ":/");
    return *end == ':' && end > word ? end : NULL;
}

static int run(struct cli *cli)
{
    bool inward = find_colon(cli_word(cli, 1));
    if (inward == (find_colon(cli_word(cli, 0)) != NULL))
        return cli_usage_error(cli, "exactly one of the two must be BRANCH:PATH");
    const char *remote = cli->words.items[inward], *local = cli->words.items[!inward];
    const char *colon = find_colon(remote);
    AUTO_FREE char *branch = mem_strndup(remote, colon - remote);
    AUTO_FREE char *path = paths_absolute(local);
    json_auto_t *result =
        cli_call(cli, "branch.copy",
                 PACK(cp_request, branch, path, colon + 1, inward, cli_flag(cli, "root")));
    return !result;
}

const struct cli_command cmd_cp[] = {{"cp", "SOURCE DESTINATION [--root]",
                                      "Copy a file or folder to or from BRANCH:PATH", run, options},
                                     {0}};
