#include "devcontainer/runner.h"

#include "base/asset.h"
#include "base/text.h"

static struct strv arguments(const struct project *project)
{
    struct strv args = STRV_OF(project->link, project->link_target, project->workspace,
                               text_or(project->user, ""));
    strv_extend(&args, strv_list(&project->volumes));
    return args;
}

void runner_describe(const struct project *project, struct buf *built)
{
    if (!project->tree)
        return;
    AUTO_STRV struct strv args = arguments(project);
    EACH (arg, args.items, args.count)
        digest_add_text(built, *arg);
}

void runner_plan(const struct project *project, struct plan *plan)
{
    if (!project->tree)
        return;
    struct plan_step *step = &ARRAY_PUSH(plan->steps.items, plan->steps.count);
    AUTO_STRV struct strv args = arguments(project);
    step->label = mem_strdup("Preparing the workspace");
    step->input = mem_strdup(asset_text("src/devcontainer/runner.sh"));
    step->argv = STRV_OF("sh", "-c", asset_text("src/devcontainer/workspace.sh"), "workspace.sh");
    strv_extend(&step->argv, strv_list(&args));
}
