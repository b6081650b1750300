/*
 * coppice-dashboard COPPICE [PANE [BRANCH]...]: what `coppice` becomes to fill the screen. It also
 * runs the review's highlighter, and its share of doctor's checks.
 */
#include "base/programs.h"
#include "base/text.h"
#include "cli/cli.h"
#include "highlight/bat.h"
#include "ui/doctor.h"
#include "ui/main.h"

int main(int argc, char **argv)
{
    struct cli cli = {0};
    int status = EXIT_USAGE;
    const char *role = programs_begin(argc, argv);
    if (text_equal(role, BAT_ROLE) && argc == 3)
        return bat_main(argv[2]);
    bool ready = *role && paths_init(&cli.paths, &cli.error);
    if (ready && text_equal(role, "__doctor")) {
        status = ui_doctor(&cli.paths);
    } else if (ready) {
        mem_replace(&cli.paths.self, argv[1]);
        struct app_attach attach = {argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0,
                                    (const char *const *)argv + 3};
        status = ui_main(&cli.paths, argc > 2 ? &attach : NULL, &cli.error);
    }
    cli_report_error(&cli);
    paths_free(&cli.paths);
    return status;
}
