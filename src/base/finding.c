#include "base/finding.h"

#include "base/file.h"
#include "base/text.h"

void finding_add(json_t *findings, const char *label, const char *good, enum finding_level level,
                 const struct error *problem)
{
    bool bad = problem && problem->message;
    AUTO_FREE char *detail = text_safe(bad ? problem->message : good, TEXT_KEEP_NEWLINES);
    json_array_append_new(
        findings, finding_write_all(&(struct finding){bad ? level : FINDING_OK, label, detail,
                                                      bad ? problem->remedy : NULL}));
}

void finding_add_program(json_t *findings, const char *name, const char *package,
                         const char *purpose, enum finding_level level)
{
    AUTO_FREE char *path = file_find_program(name);
    AUTO_FREE char *remedy = mem_printf("Install the package %s.", package);
    AUTO_ERROR struct error problem = {0};
    if (!path)
        error_set(&problem, remedy, "not installed, and needed %s", purpose);
    finding_add(findings, name, path, level, &problem);
}
