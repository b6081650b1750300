#include "pr/open.h"

#include "base/asset.h"
#include "base/text.h"
#include "branch/record.h"
#include "pr/forge.h"
#include "pr/status.h"
#include "review/git.h"
#include "review/origin.h"

enum { FORGE, HOST, PROJECT, BASE_REMOTE, BASE, FORK, REMOTE, UNPUSHED, LINES }; /* of target.sh */
enum { TITLE_LIMIT = 250 };

struct proposal {
    struct core *core;
    char *id;
    struct branch_repo repo;
    struct pr_request args;
    struct buf output;
    json_t *answer, *project;
    int number, unpushed;
    bool pushed;
};

#define PROPOSAL_OWNS           \
    {FIELD(id),                 \
     STRUCT(repo, branch_repo), \
     STRUCT(args, pr_request),  \
     FIELD(output),             \
     FIELD(answer),             \
     FIELD(project)}

static struct proposal proposal_for(const struct branch *branch, const struct pr_request *args)
{
    return (struct proposal){branch->core, mem_strdup(branch->id), branch_repo_copy(branch->repos),
                             pr_request_copy(args)};
}

static void ask(struct job *job, struct proposal *proposal, struct forge_call call, json_t **answer)
{
    forge_ask(job, &proposal->args.target, &proposal->args.env, call, answer);
}

static void default_to(const char **choice, const char *usual)
{
    if (!*choice)
        *choice = mem_strdup(usual);
}

static void read_remotes(struct job *job, struct proposal *proposal)
{
    const struct branch *branch = branch_find_again(job, proposal->core, proposal->id);
    if (!branch)
        return;
    struct pr_request *args = &proposal->args;
    const struct pr_target *last = &pr_kept(branch)->request.target;
    const struct work_origin *origin = origin_of(branch);
    default_to(&args->remote, last->remote);
    default_to(&args->git_branch, last->git_branch);
    proposal->pushed = last->remote && text_equal(args->remote, last->remote) &&
                       text_equal(args->git_branch, last->git_branch);
    if (proposal->pushed)
        default_to(&args->base, last->base);
    proposal->number = args->git_branch ? 0 : origin->pr;
    default_to(&args->git_branch, text_or(origin->typed_name, branch->name));
    AUTO_FREE char *borrowed = git_borrow_objects(proposal->core, &proposal->repo);
    AUTO_STRV struct strv env = STRV_OF(borrowed);
    strv_extend(&env, strv_list(&args->env));
    job_spawn(job,
              &(struct proc_spec){LIST("sh", "-c", asset_text("src/pr/target.sh"), "target",
                                       proposal->repo.checkout, proposal->repo.base,
                                       text_or(origin->git_branch, ""), text_or(args->remote, ""),
                                       args->base),
                                  strv_list(&env)},
              (struct job_capture){"cannot open a pull request", &proposal->output});
}

/* The call also finds a missing program or login, before anything is pushed. */
static void ask_about_source(struct job *job, struct proposal *proposal)
{
    AUTO_STRV struct strv lines = strv_pieces(buf_text(&proposal->output), "\n");
    if (lines.count != LINES) {
        error_set(job_error(job), NULL, "cannot read the remotes of %s", proposal->repo.checkout);
        return;
    }
    char **line = lines.items;
    proposal->unpushed = (int)strtol(line[UNPUSHED], NULL, 10);
    struct pr_target *target = &proposal->args.target;
    pr_target_free(target);
    *target = pr_target_copy(
        &(struct pr_target){text_equal(line[FORGE], "gitlab") ? FORGE_GITLAB : FORGE_GITHUB,
                            line[HOST], line[PROJECT], line[BASE_REMOTE], line[BASE], line[FORK],
                            line[REMOTE], (char *)proposal->args.git_branch});
    ask(job, proposal,
        proposal->number ? (struct forge_call){.path = forge_request_path(target, proposal->number)}
                         : forge_of(target)->find(target),
        &proposal->answer);
}

static void report_plan(struct job *job, struct proposal *proposal)
{
    struct pr_target *target = &proposal->args.target;
    const struct forge *forge = forge_of(target);
    const char *source = proposal->number ? forge->source(target, proposal->answer) : NULL;
    if (proposal->number && (!source || !*source)) {
        error_set(job_error(job),
                  "Name its remote with --remote, or open a new one with --branch NAME.",
                  "the git branch of pull request %d is not in %s", proposal->number, target->fork);
        return;
    }
    if (source) {
        mem_replace(&target->git_branch, source);
        mem_replace(&target->base, forge->base(proposal->answer));
    }
    if (text_equal(target->git_branch, target->base) && text_equal(target->fork, target->project))
        error_set(job_error(job), "Choose another name with --branch.",
                  "%s is the git branch that the pull request is for", target->base);
    json_object_update_new(job_info(job)->result,
                           PACK(pr_plan, *target, proposal->repo.checkout,
                                proposal->pushed || source, proposal->unpushed));
}

ROUTINE(plan_steps, struct proposal,
        .steps = {{NULL, read_remotes},
                  {"Asking the forge", ask_about_source},
                  {NULL, report_plan}},
        .owns = PROPOSAL_OWNS);

void pr_plan_target(struct job *job, const struct branch *branch, const struct pr_request *args)
{
    plan_steps(job, proposal_for(branch, args));
}

static void look_for_it(struct job *job, struct proposal *proposal)
{
    const struct pr_target *target = &proposal->args.target;
    AUTO_STRV struct strv argv = {0};
    git_add_lock(&argv, proposal->core, &proposal->repo);
    git_add_script(&argv, proposal->core, &proposal->repo,
                   LIST("src/review/commit.sh", "src/pr/describe.sh"));
    strv_add(&argv, target->git_branch);
    job_spawn(job, &(struct proc_spec){strv_list(&argv)},
              (struct job_capture){"cannot describe the work", &proposal->output});
    ask(job, proposal, forge_of(target)->find(target), &proposal->answer);
    if (target->forge == FORGE_GITLAB)
        ask(job, proposal, (struct forge_call){.path = gitlab_forge.project_path(target->project)},
            &proposal->project);
}

static void draft_text(struct proposal *proposal)
{
    struct pr_request *args = &proposal->args;
    AUTO_FREE char *safe =
        text_safe(buf_text(&proposal->output), TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
    AUTO_STRV struct strv lines = strv_pieces(safe, "\n");
    AUTO_BUF struct buf text = {0};
    EACH (line, lines.items, lines.count)
        if (text_starts(*line, "message "))
            buf_printf(&text, "%s\n", *line + strlen("message "));
    buf_trim_end(&text);
    const char *message = text.length ? text.data : args->target.git_branch;
    const char *rest = message + strcspn(message, "\n");
    if (!args->title)
        args->title =
            mem_strndup(message, MIN(text_clip(message, TITLE_LIMIT), (size_t)(rest - message)));
    default_to(&args->body, rest + strspn(rest, "\n"));
}

static void create_or_update(struct job *job, struct proposal *proposal)
{
    const struct pr_request *args = &proposal->args;
    const struct forge *forge = forge_of(&args->target);
    int number =
        (int)json_integer_value(forge_at(json_array_get(proposal->answer, 0), forge->number_key));
    proposal->number = number ? number : proposal->number;
    job_result(job, "opened", json_boolean(!proposal->number));
    if (!proposal->number) {
        draft_text(proposal);
        ask(job, proposal, forge->create(args, proposal->project), &proposal->answer);
    } else if (args->title || args->body) {
        struct forge_call call = {forge->update_method,
                                  forge_request_path(&args->target, proposal->number)};
        forge_add_text(&call, "title", args->title);
        forge_add_text(&call, forge->body_key, args->body);
        ask(job, proposal, call, &proposal->answer);
    }
}

static void keep_number(struct job *job, struct proposal *proposal)
{
    struct branch *branch = branch_find_again(job, proposal->core, proposal->id);
    const char *key = forge_of(&proposal->args.target)->number_key;
    if (!proposal->number)
        proposal->number = (int)json_integer_value(forge_at(proposal->answer, key));
    if (!proposal->number)
        error_set(job_error(job), NULL, "the forge's answer names no pull request");
    if (!branch || !proposal->number)
        return;
    pr_kept(branch)->request.number = proposal->number;
    if (branch_save_in(job, branch))
        pr_refresh(job, branch);
}

ROUTINE(open_steps, struct proposal,
        .steps = {{"Asking the forge", look_for_it}, {NULL, create_or_update}, {NULL, keep_number}},
        .owns = PROPOSAL_OWNS);

/* The target is saved first, so that after a failure the next try knows that git branch for ours.
 */
void pr_open(struct job *job, struct branch *branch, const struct pr_request *args)
{
    struct pull_request *kept = &pr_kept(branch)->request;
    struct proposal proposal = proposal_for(branch, args);
    if (!text_equal(kept->target.git_branch, args->target.git_branch) ||
        !text_equal(kept->target.fork, args->target.fork)) {
        pull_request_free(kept);
        *kept = (struct pull_request){0};
    }
    pr_target_free(&kept->target);
    kept->target = pr_target_copy(&args->target);
    branch_save(branch, NULL);
    open_steps(job, proposal);
}
