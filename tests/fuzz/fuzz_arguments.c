/*
 * Any command line, with a word on each line. It is taken within the command's bounds, or refused
 * with a reason.
 * Seeds: tests/fuzz/seeds/arguments
 * With: src/cli/args.c
 */
#include "cli/cli.h"
#include "tests/fuzz/fuzz.h"

static const struct cli_option options[] = {
    {"yes", NULL, "", 'y'},
    {"env", "VALUE", "", 'e'},
    {"skip-confirmation", .means = "yes"},
    OPTION_FORMAT,
    {0},
};

static const struct cli_command commands[] = {
    {"plain", "A [B]", .options = options},
    {"runs", "A -- COMMAND...", .options = options},
    {"bare", "[A...]"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_STRV struct strv words = {0};
    fuzz_lines(data, size, 0, &words);
    for (const struct cli_command *command = commands; command < commands + COUNT(commands);
         command++) {
        struct cli cli = {.command = command};
        bool taken = cli_parse(&cli, (int)words.count, words.items);
        REQUIRE(taken == !cli.error.message && cli.option_names.count == cli.option_values.count);
        REQUIRE(!taken || (cli.words.count >= cli_arity(command).least &&
                           cli.words.count <= cli_arity(command).most));
        error_clear(&cli.error);
        strv_free(&cli.option_names);
        strv_free(&cli.option_values);
        strv_free(&cli.words);
        strv_free(&cli.rest);
        free(cli.typed);
    }
    return 0;
}
