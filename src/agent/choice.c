#include "agent/choice.h"

#include "agent/on_top.h"
#include "agent/watch.h"
#include "base/config.h"
#include "base/text.h"
#include "lifecycle/create.h"
#include "link/run.h"
#include "template/library.h"

#define AGENT_TEMPLATE "tpl-agent"
#define PLAIN_TEMPLATE "tpl-dev"

struct agent_choice {
    const struct roster *roster;
    struct catalog catalog;
    struct strv tools; /* of the agents that were named */
};

/* The first agent that the template installs, or NULL. */
static const struct agent *find_installed(const struct agent_choice *choice, const char *template,
                                          struct error *error)
{
    AUTO_RECIPE struct recipe recipe = {0};
    if (!recipe_find(&recipe, &choice->catalog, template, NULL, error))
        return NULL;
    EACH (install, recipe.installs.items, recipe.installs.count)
        EACH (agent, choice->roster->agents, choice->roster->count)
            if (text_equal((*agent)->tool, install->definition->name))
                return *agent;
    return NULL;
}

static struct strv find_lacking(const struct agent_choice *choice, const char *template)
{
    struct strv tools = strv_copy(strv_list(&choice->tools));
    on_top_drop_installed(&choice->catalog, template, &tools);
    return tools;
}

/* The agents that the template lacks are put on top of it. `project` may be NULL. */
static char *extend(const struct agent_choice *choice, const struct paths *paths,
                    const struct project_record *project, const char *template, struct error *error)
{
    AUTO_RECIPE struct recipe recipe = {0};
    if (!recipe_find(&recipe, &choice->catalog, template, NULL, error))
        return NULL;
    AUTO_STRV struct strv tools = find_lacking(choice, template);
    strv_sort(&tools, 0);
    AUTO_FREE char *suffix = strv_join(&tools, "+");
    return tools.count ? on_top_add_template(paths, project, template, suffix, &tools, error)
                       : mem_strdup(template);
}

/* The usual template, or a built-in one, which needs no approval: whichever lacks the fewest.
 * If one must be built anyway, it is on the user's own. */
static const char *find_nearest(const struct agent_choice *choice, const char *usual)
{
    const char *nearest = text_equal(usual, FIRST_TEMPLATE) ? PLAIN_TEMPLATE : usual;
    size_t fewest = choice->tools.count;
    AUTO_STRV struct strv names = STRV_OF(usual, AGENT_TEMPLATE);
    EACH (definition, choice->catalog.all, choice->catalog.count)
        if ((*definition)->kind == DEFINITION_TEMPLATE && (*definition)->origin == ORIGIN_BUILT_IN)
            strv_add(&names, (*definition)->name);
    EACH (name, names.items, names.count) {
        AUTO_STRV struct strv lacking = find_lacking(choice, *name);
        if (lacking.count < fewest)
            nearest = catalog_find(&choice->catalog, DEFINITION_TEMPLATE, *name)->name;
        fewest = MIN(fewest, lacking.count);
    }
    const struct definition *own = catalog_find(&choice->catalog, DEFINITION_TEMPLATE, usual);
    bool keeps_own = fewest && own && own->origin != ORIGIN_BUILT_IN;
    return choice->tools.count && !keeps_own ? nearest : usual;
}

static char *choose_template(struct agent_choice *choice, const struct paths *paths,
                             const struct create_request *args, bool is_named, struct error *error)
{
    const char *usual = config_default_template(paths, error);
    if (!usual)
        return NULL;
    AUTO_PROJECT_RECORD struct project_record project =
        project_record_load(paths, args->no_repo ? NULL : args->folder);
    const char *own = project_record_template(&project, &choice->catalog);
    if (!is_named && find_installed(choice, text_or(own, usual), NULL))
        return mem_strdup(text_or(own, usual));
    const struct agent *first = is_named ? NULL : find_installed(choice, AGENT_TEMPLATE, NULL);
    if (first)
        strv_add(&choice->tools, first->tool);
    if (own)
        return extend(choice, paths, &project, own, error);
    const char *nearest = is_named ? find_nearest(choice, usual) : AGENT_TEMPLATE;
    return extend(choice, paths, NULL, nearest, error);
}

static bool add_first_name(const struct agent_choice *choice, const struct core *core,
                           const char *from, struct strv *names, struct error *error)
{
    const struct branch *source = create_source(core, from, NULL);
    const struct agent *first = find_installed(choice, source ? source->parent : from, error);
    if (!first && !error->message)
        error_set(error, "Try --from " AGENT_TEMPLATE ", or name one with --agent.",
                  "%s installs no agent", from);
    if (first)
        strv_add(names, first->name);
    return first;
}

/* From their files, not the roster, so that a mistake in one is reported. */
static bool add_tools(struct agent_choice *choice, const struct paths *paths,
                      const struct strv *names, struct error *error)
{
    EACH (name, names->items, names->count) {
        AUTO_AGENT struct agent *agent = agent_load(paths->config, *name, error);
        if (!agent)
            return false;
        if (agent->tool && catalog_find(&choice->catalog, DEFINITION_TOOL, agent->tool) &&
            !strv_contains(&choice->tools, agent->tool))
            strv_add(&choice->tools, agent->tool);
    }
    return true;
}

bool agent_choose_several(struct core *core, struct start_request *args, struct strv *names,
                          struct error *error)
{
    struct agent_choice choice = {agents_roster(core),
                                  library_read(core->paths, args->branch.folder)};
    if (args->agent && roster_named(choice.roster, args->agent))
        strv_add(names, args->agent);
    else
        strv_split(names, text_or(args->agent, ""), AGENT_SEPARATORS);
    bool ok = (!args->agent || names->count ||
               error_set(error, "`coppice agent rules` lists them.", "no agent is named")) &&
              add_tools(&choice, core->paths, names, error);
    if (ok && !args->branch.from) {
        args->branch.from =
            choose_template(&choice, core->paths, &args->branch, names->count, error);
        ok = args->branch.from;
    }
    if (ok && !names->count &&
        !catalog_find(&choice.catalog, DEFINITION_TEMPLATE, args->branch.from) &&
        strchr(args->branch.from, '+')) { /* it has just been defined */
        catalog_free(&choice.catalog);
        choice.catalog = library_read(core->paths, args->branch.folder);
    }
    ok = ok && (names->count || add_first_name(&choice, core, args->branch.from, names, error));
    catalog_free(&choice.catalog);
    strv_free(&choice.tools);
    return ok;
}

struct agent *agent_choose(struct core *core, struct start_request *args, struct error *error)
{
    AUTO_STRV struct strv names = {0};
    if (!agent_choose_several(core, args, &names, error))
        return NULL;
    if (names.count > 1)
        error_set(error, "`coppice task` gives one prompt to several.", "name one agent");
    return names.count > 1 ? NULL : agent_load(core->paths->config, names.items[0], error);
}

void agent_look_for(struct job *job, const struct branch *branch, const char *program, int *status)
{
    link_run(job, branch->link,
             &(struct command){LIST("sh", "-c", "command -v \"$0\"", program), .user = GUEST_USER,
                               .fallback_cwd = branch->workdir, .login = true},
             (struct run_input){0},
             (struct job_capture){"cannot look for the agent", .status = status});
}
