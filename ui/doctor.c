#include "ui/doctor.h"

#include "base/finding.h"
#include "highlight/bat.h"
#include "review/fold.h"
#include "review/risk.h"
#include "ui/core/settings.h"

int ui_doctor(const struct paths *paths)
{
    json_auto_t *findings = json_array();
    settings_check(paths, findings);
    AUTO_ERROR struct error error = {0};
    AUTO_RISK_RULES struct risk_rules *risks = risk_load(paths->config, &error);
    if (risks)
        fold_free(fold_load(paths->config, &error));
    if (error.message)
        finding_add(findings, "review rules", NULL, FINDING_WARN, &error);
    error_clear(&error);
    AUTO_FREE char *bat = bat_find();
    bat_check(&error);
    finding_add(findings, "syntax colours", bat, FINDING_NOTE, &error);
    return json_dumpf(findings, stdout, 0) != 0;
}
