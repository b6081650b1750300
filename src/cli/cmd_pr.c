/* `coppice pr`: reviewed work becomes a pull request, and its comments go back to the agent. */
#include "base/asset.h"
#include "base/text.h"
#include "cli/accepting.h"
#include "cli/commands.h"
#include "review/results.h"

#define TRANSFER(...) LIST("sh", "-c", asset_text("src/pr/transfer.sh"), "transfer", __VA_ARGS__)

static const struct cli_option options[] = {
    {"title", "TEXT", "its title (default: drafted from the commits)"},
    {"body", "TEXT", "its description (likewise)"},
    {"draft", NULL, "open it as a draft"},
    {"branch", "NAME", "the git branch to push (default: the branch's name, as you typed it)", 'b'},
    {"base", "NAME", "the git branch that it is for (default: where the work began)"},
    {"remote", "NAME", "the remote to push to (default: remote.pushDefault, or origin)"},
    ACCEPT_OPTIONS,
    {"yes", NULL, "do not ask about your own unpushed commits, or a test that has not passed", 'y'},
    {"status", NULL, "only show its state and checks"},
    {"comments", NULL, "only show its review comments"},
    {"send", NULL, "give the agent those that it has not had"},
    OPTION_FORMAT,
    {0}};

static json_t *call(struct cli *cli, const char *op, struct pr_request args)
{
    AUTO_STRV struct strv env = results_client_env();
    args.branch = cli_word(cli, 0);
    args.env = env;
    return cli_call(cli, op, pr_request_write(&args));
}

/* Takes the result. */
static int print_request(const struct cli *cli, json_t *json)
{
    json_auto_t *owned = json;
    PARSED(pr_result, result, json);
    const struct pull_request *request = &result.pull_request;
    if (!json || cli->format != FORMAT_TABLE)
        return cli_print(cli, json_incref(owned), "pull_request",
                         COLUMNS({"number"}, {"url"}, {"state"}, {"checks"}, {"review"},
                                 {"comments"}, {"git_branch"}, {"base"}, {"title"}));
    AUTO_FREE char *state = listing_pull_request(request);
    AUTO_FREE char *failed = strv_name_some(&request->failed_checks);
    AUTO_FREE char *route =
        mem_printf("%s into %s", request->target.git_branch, request->target.base);
    AUTO_FREE char *safe_route = text_safe(route, TEXT_ONE_LINE);
    fprintf(stderr, "%s%s (%s)\n%s\n",
            cli_flag(cli, "status") ? ""
            : result.opened         ? "Opened: "
                                    : "Updated: ",
            request->title, safe_route, state);
    if (request->failed_checks.count)
        fprintf(stderr, "Failed: %s\n", failed);
    puts(request->url);
    return 0;
}

static void add_comment(struct buf *text, const struct pr_comment *comment)
{
    buf_printf(text, "%s%s", text->length ? "\n\n" : "", comment->author);
    if (comment->path)
        buf_printf(text, " on %s", comment->path);
    if (comment->line)
        buf_printf(text, ":%ld", (long)comment->line);
    buf_printf(text, "%s:\n%s", comment->sent ? " (sent)" : "", comment->text);
}

static int handle_comments(struct cli *cli)
{
    json_auto_t *result = call(cli, "pr.comments", (struct pr_request){0});
    PARSED(pr_comments, all, result);
    AUTO_BUF struct buf shown = {0};
    AUTO_BUF struct buf message = {0};
    AUTO_STRV struct strv ids = {0};
    if (!result)
        return 1;
    buf_add_text(
        &message,
        "Reviewers have commented on the pull request for your work. Address each comment.");
    EACH (comment, all.comments, all.count) {
        add_comment(&shown, comment);
        if (comment->sent)
            continue;
        add_comment(&message, comment);
        strv_add(&ids, comment->id);
    }
    if (cli->format != FORMAT_TABLE)
        cli_print(cli, json_incref(result), "comments",
                  COLUMNS({"author"}, {"path"}, {"line"}, {"sent"}, {"text"}));
    else if (shown.length)
        printf("%s\n\n", shown.data);
    fflush(stdout);
    if (!ids.count)
        fputs(all.count ? "The agent has had them all.\n" : "It has no comments.\n", stderr);
    if (!ids.count ||
        !(cli_flag(cli, "send") ||
          (cli_is_interactive() && cli_confirm("Send the %zu new to the agent?", ids.count))))
        return 0;
    json_auto_t *marked = tell_agent(cli, cli_word(cli, 0), message.data)
                              ? call(cli, "pr.sent", (struct pr_request){.sent = ids})
                              : NULL;
    if (marked)
        fprintf(stderr, "Sent %zu comment%s\n", ids.count, text_plural((int64_t)ids.count));
    return !marked;
}

static bool confirm_own_commits(struct cli *cli, const struct pr_plan *plan)
{
    if (!plan->unpushed)
        return true;
    AUTO_FREE char *note =
        mem_printf("the work rests on %d unpushed commit%s of yours, which the diff did not show",
                   plan->unpushed, text_plural(plan->unpushed));
    output_warn("note:", note);
    return cli_flag(cli, "yes") || (cli_is_interactive() && cli_confirm("Publish that too?")) ||
           error_set(&cli->error, "--yes publishes that too.", "nothing was pushed");
}

/* Puts the reviewed work on the git branch, here. */
static bool take_work(struct cli *cli, struct accept_request *args, const struct pr_plan *plan)
{
    const struct pr_target *target = &plan->target;
    if (plan->pushed &&
        cli_run(TRANSFER(plan->checkout, "catch-up", target->remote, target->git_branch), NULL))
        return error_set(&cli->error, "Nothing was pushed.", "cannot follow %s on %s",
                         target->git_branch, target->remote);
    args->new_branch = mem_strdup(target->git_branch);
    args->proposal = mem_strdup(plan->pushed ? "existing" : "new");
    json_auto_t *result = accepting_run(cli, args);
    PARSED(accept_result, done, result);
    EACH (repo, done.accepted, done.accepted_count) {
        AUTO_FREE char *path = text_safe(repo->checkout, TEXT_ONE_LINE);
        AUTO_FREE char *note =
            mem_printf("the work in %s is on its git branch %s, and was not pushed: push that too",
                       path, repo->git_branch);
        if (!text_equal(repo->checkout, plan->checkout))
            output_warn("note:", note);
    }
    return result;
}

static bool push(struct cli *cli, const struct pr_plan *plan)
{
    enum { NO_BRANCH = 3 };
    const struct pr_target *target = &plan->target;
    int status = cli_run(TRANSFER(plan->checkout, "push", target->remote, target->git_branch,
                                  plan->pushed ? NULL : "new"),
                         NULL);
    if (status == NO_BRANCH)
        return error_set(&cli->error, NULL, "%s has no work to propose", cli_word(cli, 0));
    return !status ||
           error_set(&cli->error,
                     "The work is on that git branch here. Try again; or if the remote has one of "
                     "that name already, choose another with --branch.",
                     "cannot push %s to %s", target->git_branch, target->remote);
}

static int run(struct cli *cli)
{
    if (cli_flag(cli, "status"))
        return print_request(cli, call(cli, "pr.status", (struct pr_request){0}));
    if (cli_flag(cli, "comments") || cli_flag(cli, "send"))
        return handle_comments(cli);
    AUTO_STRUCT(accept_request) args = {0};
    if (!accepting_read(cli, &args))
        return EXIT_USAGE;
    cli_pair_checkout(cli);
    /* A look finds which of the user's commits the work now rests on. */
    json_auto_t *looked = cli_call_branch(cli, "review.status");
    json_auto_t *planned = !looked ? NULL
                                   : call(cli, "pr.plan",
                                          (struct pr_request){.remote = cli_value(cli, "remote"),
                                                              cli_value(cli, "base"),
                                                              cli_value(cli, "branch")});
    PARSED(pr_plan, plan, planned);
    if (!planned || !confirm_own_commits(cli, &plan) || !take_work(cli, &args, &plan) ||
        !push(cli, &plan))
        return 1;
    return print_request(cli, call(cli, "pr.open",
                                   (struct pr_request){.target = plan.target,
                                                       cli_value(cli, "title"),
                                                       cli_value(cli, "body"),
                                                       cli_flag(cli, "draft")}));
}

const struct cli_command cmd_pr[] = {
    {"pr", "BRANCH [OPTIONS]",
     "Push the work that was last shown, and open or update its pull request", run, options},
    {0}};
