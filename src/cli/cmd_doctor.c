#include "base/finding.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/doctor_here.h"
#include "cli/output.h"

#include <stdio.h>
#include <unistd.h>

static void print_finding(FILE *out, const json_t *finding)
{
    const char *level = record_text(finding, "level");
    enum paint paint = text_equal(level, "ok")     ? PAINT_GOOD
                       : text_equal(level, "fail") ? PAINT_BAD
                                                   : PAINT_WARNING;
    fprintf(out, "%s%*s %-18s %s\n", output_paint(fileno(out), paint, level).text,
            5 - (int)strlen(level), "", record_text(finding, "label"),
            record_text(finding, "detail"));
    if (record_text(finding, "remediation"))
        fprintf(out, "%25s%s\n", "", record_text(finding, "remediation"));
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
        const json_t *finding = json_array_get(findings, i);
        healthy &= !text_equal(record_text(finding, "level"), "fail");
        if (cli->format == FORMAT_TABLE &&
            !(problems_only && text_equal(record_text(finding, "level"), "ok")))
            print_finding(problems_only ? stderr : stdout, finding);
    }
    if (cli->format != FORMAT_TABLE)
        output_records(
            cli->format, findings,
            (const struct column[]){{"level"}, {"label"}, {"detail"}, {"remediation"}, {0}});
    return healthy;
}

static int run(struct cli *cli)
{
    return !doctor_report(cli, false);
}

const struct cli_command command_doctor = {
    .name = "doctor",
    .usage = "[OPTIONS]",
    .summary = "Check what Coppice needs, and say how to mend what is missing",
    .options = cli_format_only,
    .run = run,
};
