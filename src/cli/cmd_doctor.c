#include "base/finding.h"
#include "cli/commands.h"

#include <stdio.h>
#include <unistd.h>

static void print_finding(FILE *out, const struct finding *finding)
{
    static const enum paint paints[] = {PAINT_GOOD, PAINT_WARNING, PAINT_WARNING, PAINT_BAD};
    const char *level = finding_level_names[finding->level];
    fprintf(out, "%s%*s %-18s %s\n", output_paint(fileno(out), paints[finding->level], level).text,
            5 - (int)strlen(level), "", finding->label, finding->detail);
    if (finding->remediation)
        fprintf(out, "%25s%s\n", "", finding->remediation);
}

bool doctor_report(struct cli *cli, bool problems_only)
{
    json_auto_t *result = cli_call(cli, "doctor", NULL);
    json_auto_t *findings = json_array();
    finding_add(findings, "server", "answers", FINDING_FAIL, &cli->error);
    error_clear(&cli->error);
    json_array_extend(findings, json_object_get(result, "findings"));
    doctor_check_here(&cli->paths, findings);
    bool healthy = true;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        PARSED(finding, finding, json_array_get(findings, i));
        healthy &= finding.level != FINDING_FAIL;
        if (cli->format == FORMAT_TABLE && !(problems_only && finding.level == FINDING_OK))
            print_finding(problems_only ? stderr : stdout, &finding);
    }
    if (cli->format != FORMAT_TABLE)
        output_records(cli->format, findings,
                       COLUMNS({"level"}, {"label"}, {"detail"}, {"remediation"}));
    return healthy;
}

static int run(struct cli *cli)
{
    return !doctor_report(cli, false);
}

const struct cli_command cmd_doctor[] = {
    {"doctor", "[OPTIONS]", "Check what Coppice needs, and say how to mend what is missing", run,
     cli_format_only},
    {0}};
