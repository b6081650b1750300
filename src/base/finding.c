#include "base/finding.h"

#include "base/text.h"

void finding_add(json_t *findings, const char *label, const char *good, enum finding_level level,
                 const struct error *problem)
{
    static const char *const levels[] = {"ok", "note", "warn", "fail"};
    bool bad = problem && problem->message;
    AUTO_FREE char *detail = text_safe(bad ? problem->message : good, TEXT_KEEP_NEWLINES);
    json_array_append_new(findings, json_pack("{ss ss ss ss?}", "level", levels[bad ? level : 0],
                                              "label", label, "detail", detail, "remediation",
                                              bad ? problem->remedy : NULL));
}
