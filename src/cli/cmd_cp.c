#include "base/record.h"
#include "cli/cli.h"
#include "cli/output.h"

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

    bool inward = find_colon(cli->words.items[1]);
    if (inward == (find_colon(cli->words.items[0]) != NULL))
        return cli_usage_error(cli, "exactly one of the two must be BRANCH:PATH");
    const char *remote = cli->words.items[inward], *local = cli->words.items[!inward];
    const char *colon = find_colon(remote);
    AUTO_FREE char *branch = mem_strndup(remote, colon - remote);
    AUTO_FREE char *path = paths_absolute(local);
    json_auto_t *result =
        cli_call(cli, "branch.copy",
                 json_pack("{so so so sb sb}", "branch", output_text(branch), "guest_path",
                           record_pack_bytes(colon + 1), "host_path", record_pack_bytes(path),
                           "inward", inward, "root", cli_flag(cli, "root")));
    return !result;
}

const struct cli_command command_cp = {
    .name = "cp",
    .usage = "SOURCE DESTINATION [--root]",
    .summary = "Copy a file or folder to or from BRANCH:PATH",
    .least_words = 2,
    .most_words = 2,
    .options = options,
    .run = run,
};
