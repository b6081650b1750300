#include "agent/choice.h"

#include "agent/on_top.h"
#include "agent/watch.h"
#include "base/config.h"
#include "base/text.h"
#include "lifecycle/create.h"
#include "link/run.h"
#include "template/library.h"

#define AGENT_TEMPLATE "tpl-agent"

struct agent_choice {
    const struct roster *roster;
    struct catalog catalog;
};

/* The first agent that the template installs, or NULL. With `wanted`, only that one counts. */
static const struct agent *find_installed(const struct agent_choice *choice, const char *template,
                                          const struct agent *wanted, struct error *error)
{
    AUTO_RECIPE struct recipe recipe = {0};
    if (!recipe_find(&recipe, &choice->catalog, template, NULL, error))
        return NULL;
    EACH (install, recipe.installs.items, recipe.installs.count) {
        for (size_t k = 0; k < choice->roster->count; k++) {
            const struct agent *agent = choice->roster->agents[k];
            if (text_equal(agent->tool, install->definition->name) && (!wanted || wanted == agent))
                return agent;
        }
    }
    return NULL;
}

/* An agent that the project's template lacks is put on top of it. */
static char *extend_project(const struct agent_choice *choice, const struct paths *paths,
                            const struct project_record *project, const char *template,
                            const struct agent *named, struct error *error)
{
    const struct agent *agent = named ? named : find_installed(choice, AGENT_TEMPLATE, NULL, NULL);
    if (!agent || !agent->tool || find_installed(choice, template, named, error) || error->message)
        return error->message ? NULL : mem_strdup(template);
    return on_top_add_template(paths, project, template, agent->tool,
                               &(struct strv){(char *[]){(char *)agent->tool, NULL}, 1}, error);
}

/* The usual template if it has the agent; else a built-in one, which needs no approval. */
static bool choose_template(const struct agent_choice *choice, const struct paths *paths,
                            struct start_request *args, struct error *error)
{
    const char *usual = config_default_template(paths, error);
    if (!usual)
        return false;
    const struct agent *named = roster_named(choice->roster, args->agent);
    AUTO_PROJECT_RECORD struct project_record project =
        project_record_load(paths, args->branch.no_repo ? NULL : args->branch.folder);
    const char *own = project_record_template(&project, &choice->catalog);
    if (own)
        return (args->branch.from = extend_project(choice, paths, &project, own, named, error));
    AUTO_STRV struct strv names = STRV_OF(usual, AGENT_TEMPLATE);
    for (size_t i = 0; i < choice->catalog.count; i++) {
        const struct definition *definition = choice->catalog.all[i];
        if (definition->kind == DEFINITION_TEMPLATE && definition->origin == ORIGIN_BUILT_IN)
            strv_add(&names, definition->name);
    }
    const char *chosen = named && !named->tool ? usual : NULL;
    for (size_t i = 0; !chosen && i < names.count; i++)
        chosen = find_installed(choice, names.items[i], named, NULL) ? names.items[i] : NULL;
    args->branch.from = mem_strdup(text_or(chosen, AGENT_TEMPLATE));
    return true;
}

static const char *choose_name(const struct agent_choice *choice, const struct core *core,
                               const struct start_request *args, struct error *error)
{
    if (args->agent)
        return args->agent;
    const char *from = args->branch.from;
    const struct branch *source = create_source(core, from, NULL);
    const struct agent *first = find_installed(choice, source ? source->parent : from, NULL, error);
    if (!first && !error->message)
        error_set(error, "Try --from " AGENT_TEMPLATE ", or name one with --agent.",
                  "%s installs no agent", from);
    return first ? first->name : NULL;
}

struct agent *agent_choose(struct core *core, struct start_request *args, struct error *error)
{
    struct agent_choice choice = {agents_roster(core)};
    choice.catalog = library_read(core->paths, args->branch.folder);
    bool has_template = args->branch.from || choose_template(&choice, core->paths, args, error);
    if (has_template && !catalog_find(&choice.catalog, DEFINITION_TEMPLATE, args->branch.from) &&
        strchr(args->branch.from, '+')) { /* it has just been defined */
        catalog_free(&choice.catalog);
        choice.catalog = library_read(core->paths, args->branch.folder);
    }
    const char *name = has_template ? choose_name(&choice, core, args, error) : NULL;
    catalog_free(&choice.catalog);
    return name ? agent_load(core->paths->config, name, error) : NULL;
}

void agent_look_for(struct job *job, const struct branch *branch, const char *program, int *status)
{
    link_run(job, branch->link,
             &(struct command){LIST("sh", "-c", "command -v \"$0\"", program), .user = GUEST_USER,
                               .fallback_cwd = branch->workdir, .login = true},
             (struct run_input){0},
             (struct job_capture){"cannot look for the agent", .status = status});
}
