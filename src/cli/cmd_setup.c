#include "agent/on_top.h"
#include "base/file.h"
#include "base/text.h"
#include "builder/messages.h"
#include "cli/branch_options.h"
#include "cli/definitions.h"
#include "setup/messages.h"
#include "setup/proposal.h"
#include "template/consent.h"
#include "template/library.h"

#include <stdio.h>

struct session {
    struct cli *cli;
    struct project_record project;
    struct proposal proposal;
    struct strv agents; /* their tools */
};

static void free_session(struct session *session)
{
    project_record_free(&session->project);
    proposal_free(&session->proposal);
    strv_free(&session->agents);
}

static void say(const char *before, const char *text, const char *after)
{
    AUTO_FREE char *safe = text_safe(text, TEXT_ONE_LINE);
    fprintf(stderr, "%s%s%s\n", before, safe, after);
}

static bool asks(const struct cli *cli)
{
    return cli_is_interactive() && !cli_flag(cli, "yes") && !cli_flag(cli, "dry-run");
}

static bool list_files(struct session *session, struct strv *files)
{
    AUTO_BUF struct buf out = {0};
    if (cli_run(LIST("git", "-C", session->project.checkout, "ls-files", "-z", "--", ":(glob)*",
                     ":(glob)*/*", ":(glob)*/*/*"),
                &out))
        return error_set(&session->cli->error, NULL, "git cannot list the checkout's files");
    for (size_t at = 0; at < out.length; at += strlen(out.data + at) + 1)
        strv_add(files, out.data + at);
    return true;
}

static bool propose(struct session *session)
{
    struct cli *cli = session->cli;
    AUTO_CATALOG struct catalog catalog = library_read(&cli->paths, session->project.checkout);
    AUTO_STRV struct strv files = {0};
    AUTO_STRV struct strv values = cli_values(cli, "agent");
    AUTO_FREE char *joined = strv_join(&values, ",");
    AUTO_STRV struct strv named = strv_pieces(joined, ",");
    struct proposal_request request = {&cli->paths, &catalog, &session->project, &files,
                                       cli_value(cli, "from")};
    if (!list_files(session, &files) || !proposal_make(&session->proposal, &request, &cli->error) ||
        (!text_equal(joined, "none") &&
         !on_top_choose_tools(&cli->paths, &catalog, &named, &session->agents, &cli->error)))
        return false;
    on_top_drop_installed(&catalog, session->proposal.name, &session->agents);
    request.host =
        session->proposal.asks_host && !session->proposal.is_written && asks(cli) &&
        cli_confirm(
            "The dev container has an initializeCommand, mounts or localEnv, which reach your "
            "machine.\nTurn them on? You will be shown each, to approve.");
    if (!request.host)
        return true;
    proposal_free(&session->proposal);
    return proposal_make(&session->proposal, &request, &cli->error);
}

static void show(const struct session *session)
{
    const struct proposal *proposal = &session->proposal;
    AUTO_FREE char *found = strv_join(&proposal->found, ", ");
    AUTO_FREE char *agents = strv_join(&session->agents, ", ");
    const char *checkout = session->project.checkout, *path = text_or(proposal->path, "");
    path += paths_within(path, checkout) ? strlen(checkout) + 1 : 0;
    if (proposal->text)
        say("Found ", found, ".");
    if (!*path)
        say("The template is ", proposal->name, ".");
    else
        say(proposal->text && !proposal->is_written ? "This goes in " : "The template is in ", path,
            ":\n");
    AUTO_BUF struct buf text = {0};
    if (proposal->text)
        buf_add_text(&text, proposal->text);
    else if (proposal->path)
        file_read(proposal->path, YAML_MAX_BYTES, &text, NULL);
    AUTO_FREE char *safe =
        text_safe(buf_text(&text), TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS | TEXT_KEEP_CRLF);
    fputs(safe, stdout);
    fflush(stdout);
    fputs(*safe ? "\n" : "", stderr);
    if (*agents)
        say("Your agents go on top of it: ", agents, ".");
    EACH (note, proposal->notes.items, proposal->notes.count) {
        AUTO_FREE char *line = text_safe(*note, TEXT_ONE_LINE);
        output_warn("note:", line);
    }
}

/* Whether a branch could have all of it anyway. What git ignores may be secret. */
static bool is_public(const struct session *session, const char *path)
{
    const char *checkout = session->project.checkout;
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    AUTO_BUF struct buf ignored = {0};
    return real && paths_within(real, checkout) &&
           !cli_run(LIST("git", "-C", checkout, "--literal-pathspecs", "ls-files", "--others",
                         "--ignored", "--exclude-standard", "--", real),
                    &ignored) &&
           !ignored.length;
}

/*
 * What the user's yes covers: what Coppice's own tools need, and the images, ports and files of the
 * project that a template of our writing names. All else takes `templates approve`, since the
 * repository has chosen it.
 */
static bool is_covered(const struct session *session, const char *name)
{
    AUTO_CATALOG struct catalog catalog = library_read(&session->cli->paths, session->cli->folder);
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_APPROVAL struct approval approval = {0};
    if (!recipe_find(&recipe, &catalog, name, NULL, NULL))
        return false;
    approval_list(&approval, &recipe);
    EACH (request, approval.requests.items, approval.requests.count) {
        const struct definition *asker = request->definition;
        bool is_ours = session->proposal.text && text_equal(asker->file, session->proposal.path);
        if (asker->origin != ORIGIN_BUILT_IN &&
            !(is_ours &&
              (request->kind == APPROVAL_NETWORK || is_public(session, request->own_path))))
            return false;
    }
    return true;
}

/* Adds the project's templates that are out of date, and those on top of them. */
static bool list_outdated(struct cli *cli, const char *name, struct strv *names)
{
    LISTED(all, cli, "template.list",
           PACK(template_request, .folder = cli->folder, .host = cli_value(cli, "host"),
                .vm = cli_flag(cli, "vm")));
    AUTO_CATALOG struct catalog catalog = library_read(&cli->paths, cli->folder);
    AUTO_RECIPE struct recipe recipe = {0};
    if (!all.json || !recipe_find(&recipe, &catalog, name, NULL, &cli->error))
        return false;
    bool is_own = false;
    EACH (link, recipe.chain.items, recipe.chain.count) {
        is_own |= (*link)->origin == ORIGIN_PROJECT || *link == recipe.definition;
        EACH (listed, all.templates, all.template_count)
            if (is_own && text_equal(listed->name, (*link)->name) &&
                (names->count || listed->outdated || !listed->built))
                strv_add(names, listed->name);
    }
    return true;
}

static bool build(struct cli *cli, const char *name)
{
    AUTO_STRV struct strv names = {0};
    const char *host = cli_value(cli, "host");
    bool vm = cli_flag(cli, "vm"), log = cli_flag(cli, "verbose");
    json_auto_t *built = list_outdated(cli, name, &names)
                             ? cli_call(cli, "template.build",
                                        PACK(template_request, .folder = cli->folder, .host = host,
                                             .vm = vm, .templates = names, .log = log))
                             : NULL;
    if (!built)
        return false;
    json_t *args = branch_options_args(cli, "setup");
    json_object_set_new(args, "from", json_string(name));
    json_object_set_new(args, "log", json_boolean(log));
    json_auto_t *prepared = cli_call(cli, "branch.prepare", args);
    return prepared;
}

/* The project's default changes only once its branches can be made. */
static bool carry_out(struct session *session)
{
    struct cli *cli = session->cli;
    struct project_record *project = &session->project;
    const struct proposal *proposal = &session->proposal;
    const char *text = proposal->text;
    if (text)
        mem_replace(&project->written, digest_of(text, strlen(text)).hex);
    if (!proposal_write(proposal, project->checkout, &cli->error) ||
        !project_record_save(&cli->paths, project, &cli->error))
        return false;
    AUTO_FREE char *with_agents = session->agents.count
                                      ? on_top_add_template(&cli->paths, project, proposal->name,
                                                            "agents", &session->agents, &cli->error)
                                      : NULL;
    const char *name = text_or(with_agents, proposal->name);
    if (cli->error.message ||
        !definitions_approve(cli, name, cli_flag(cli, "yes") && is_covered(session, name)) ||
        !build(cli, name))
        return false;
    mem_replace(&project->template, proposal->name);
    mem_replace(&project->with_agents, with_agents);
    project->declined = false;
    if (!project_record_save(&cli->paths, project, &cli->error))
        return false;
    say("This project's branches and tasks now start from ", name, ".");
    return true;
}

static bool forget(struct session *session)
{
    struct cli *cli = session->cli;
    AUTO_FREE char *home = project_record_home(&cli->paths, &session->project);
    struct project_record bare = {session->project.checkout, .written = session->project.written,
                                  .declined = true};
    if (!file_remove_tree(home, &cli->error) ||
        !project_record_save(&cli->paths, &bare, &cli->error))
        return false;
    fputs("This project's branches start from your default template. No file of its own has "
          "changed.\n",
          stderr);
    return true;
}

static int run(struct cli *cli)
{
    __attribute__((cleanup(free_session))) struct session session = {
        cli, project_record_load(&cli->paths, cli->folder)};
    if (!session.project.checkout)
        return !error_set(&cli->error, "Run it in the project's folder.",
                          "this is no git checkout");
    if (cli_flag(cli, "forget"))
        return !forget(&session);
    if (!propose(&session))
        return 1;
    show(&session);
    if (cli_flag(cli, "dry-run"))
        return 0;
    if (!cli_flag(cli, "yes") &&
        !(asks(cli) && cli_confirm("Build it, and make it this project's default?")))
        return !error_set(&cli->error, asks(cli) ? NULL : "`coppice setup --yes` goes ahead.",
                          "nothing was changed");
    /* An older server, which would pass over the set-up, refuses this request. */
    json_auto_t *known = cli_call(cli, "setup.offer", PACK(offer_request, cli->folder));
    return !known || !carry_out(&session);
}

static const struct cli_option options[] = {
    {"yes", NULL, "do not ask", 'y'},
    {"dry-run", NULL, "only show the template"},
    {"from", "TEMPLATE", "use this template, and work nothing out"},
    {"agent", "AGENT",
     "the agents to put on top, with commas, or none (default: those that you use)"},
    {"host", "HOST", "where to build (default: local)"},
    {"vm", NULL, "build for virtual machines"},
    {"verbose", NULL, "show the build's log", 'v'},
    {"forget", NULL, "go back to your default template here, and suggest no set-up"},
    {0}};

const struct cli_command cmd_setup[] = {
    {"setup", "[OPTIONS]",
     "Work out what this project needs, and have its branches start with that", run, options},
    {0}};
