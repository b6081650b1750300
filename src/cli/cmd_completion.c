/* The shells' scripts are thin: at each Tab they ask `coppice __complete`. */
#include "base/asset.h"
#include "base/text.h"
#include "cli/completion.h"

#include <errno.h>
#include <stdio.h>

#define PROGRAM_MARK "@PROGRAM@"

static int print_script(struct cli *cli)
{
    AUTO_FREE char *name = mem_printf("src/cli/completion.%s", cli_word(cli, 0));
    const struct asset *script = asset_find(name);
    if (!script)
        return cli_usage_error(cli, "there are completions for bash, zsh and fish, not \"%s\"",
                               cli_word(cli, 0));
    const char *program = text_equal(program_invocation_short_name, "isx") ? "isx" : "coppice";
    const char *rest = script->data;
    for (const char *mark; (mark = strstr(rest, PROGRAM_MARK)); rest = mark + strlen(PROGRAM_MARK))
        printf("%.*s%s", (int)(mark - rest), rest, program);
    return fputs(rest, stdout) < 0;
}

static int complete(struct cli *cli)
{
    struct completion completion = {&cli->paths};
    completion_find(&completion, &cli->rest);
    for (size_t i = 0; i < completion.lines.count; i++)
        puts(completion.lines.items[i]);
    strv_free(&completion.lines);
    return 0;
}

const struct cli_command cmd_completion[] = {
    {"completion", "bash|zsh|fish",
     "Print a shell's completions; `make install` puts them in place", print_script},
    {"__complete", "-- WORD...", "", complete},
    {0}};
