/* coppice-dashboard COPPICE [PANE [BRANCH]...]: what `coppice` becomes to fill the screen. */
#include "base/programs.h"
#include "cli/cli.h"
#include "ui/main.h"

int main(int argc, char **argv)
{
    struct cli cli = {0};
    int status = EXIT_USAGE;
    if (*programs_begin(argc, argv) && paths_init(&cli.paths, &cli.error)) {
        mem_replace(&cli.paths.self, argv[1]);
        struct app_attach attach = {argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0,
                                    (const char *const *)argv + 3};
        status = ui_main(&cli.paths, argc > 2 ? &attach : NULL, &cli.error);
    }
    cli_report_error(&cli);
    paths_free(&cli.paths);
    return status;
}
