#include "setup/offer.h"

#include "base/file.h"
#include "base/text.h"
#include "setup/survey.h"
#include "template/devcontainer.h"

char *offer_evidence(const struct paths *paths, const struct project_record *project)
{
    if (!project->checkout || project->template || project->declined)
        return NULL;
    AUTO_STRV struct strv devcontainers = devcontainer_find(project->checkout);
    if (devcontainers.count)
        return text_safe(devcontainers.items[0], TEXT_ONE_LINE);
    AUTO_SETUP_RULES struct setup_rules rules = {0};
    setup_rules_load(&rules, paths, NULL);
    AUTO_STRV struct strv names = file_names(project->checkout);
    AUTO_SURVEY struct survey survey = survey_take(&rules, project->checkout, &names);
    AUTO_STRV struct strv files = {0};
    EACH (part, survey.parts.items, survey.parts.count)
        strv_add(&files, part->evidence);
    AUTO_FREE char *list = files.count ? strv_name_some(&files) : NULL;
    return list ? text_safe(list, TEXT_ONE_LINE) : NULL;
}

void offer_note(struct job *job, const struct paths *paths, const char *folder,
                const struct catalog *catalog, const struct recipe *recipe)
{
    if (recipe->definition->origin != ORIGIN_BUILT_IN)
        return;
    AUTO_PROJECT_RECORD struct project_record project = project_record_load(paths, folder);
    AUTO_FREE char *evidence = offer_evidence(paths, &project);
    if (evidence)
        job_note(
            job,
            "this project has %s; `coppice setup` gives its branches their tools and dependencies",
            evidence);
    else if (project.template && !project_record_template(&project, catalog))
        job_note(
            job,
            "this project's template, %s, is not in the checkout; `coppice setup` writes it again",
            project.template);
}
