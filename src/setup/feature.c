/* A project's set-up: offering it, and what its branches keep. */
#include "server/feature.h"
#include "base/finding.h"
#include "base/text.h"
#include "setup/messages.h"
#include "setup/offer.h"
#include "setup/rules.h"
#include "setup/startup.h"

static void offer(struct request *request)
{
    PARSED(offer_request, args, request->args);
    const struct paths *paths = request->core->paths;
    AUTO_PROJECT_RECORD struct project_record project = project_record_load(paths, args.folder);
    AUTO_FREE char *evidence =
        args.once && project.offered ? NULL : offer_evidence(paths, &project);
    project.offered = true;
    if (!evidence || !args.once || project_record_save(paths, &project, &request->error))
        request_reply(request, PACK(offer_result, evidence));
}

static bool configure_branch(struct branch *branch, const struct create_request *args,
                             const struct recipe *recipe, struct error *error UNUSED)
{
    if (recipe)
        startup_configure(branch, recipe, !args->no_setup && !args->no_repo);
    return true;
}

static void describe_branch(const struct branch *branch, json_t *listing)
{
    const char *test = startup_test(branch);
    AUTO_FREE char *safe = test ? text_safe(test, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS) : NULL;
    if (safe)
        json_object_set_new(listing, "project_test", json_string(safe));
}

static void check(struct job *job UNUSED, struct core *core, json_t *findings)
{
    AUTO_SETUP_RULES struct setup_rules rules = {0};
    AUTO_ERROR struct error problem = {0};
    if (!setup_rules_load(&rules, core->paths, &problem))
        finding_add(findings, "setup.yaml", NULL, FINDING_WARN, &problem);
}

const struct feature setup_feature = {
    REQUESTS({"setup.offer", offer}),
    SETTINGS(&startup_setting, &startup_panes_setting),
    .check = check,
    .branch_configure = configure_branch,
    .branch_restoring = startup_branch_restoring,
    .branch_changed = startup_branch_changed,
    .describe_branch = describe_branch,
};
