/* Operations on templates. Each takes "folder", where the user is, for a project's definitions. */
#include "server/operations.h"

#include "base/record.h"
#include "base/text.h"
#include "builder/build.h"
#include "builder/collect.h"
#include "builder/save.h"
#include "server/agents.h"
#include "server/state.h"
#include "template/details.h"
#include "template/image.h"
#include "template/library.h"
#include "template/tidy.h"

static char *request_folder(const struct request *request)
{
    return record_unpack_bytes(json_object_get(request->args, "folder"));
}

static struct site request_site(struct request *request)
{
    return site_choose(&request->server->core, request->args, &request->error);
}

static void reply_unless_failed(struct request *request, json_t *result)
{
    if (result)
        request_reply(request, result);
}

/* Also makes dashboards read the definitions again. */
static void op_list(struct request *request)
{
    AUTO_FREE char *folder = request_folder(request);
    state_forget_templates(request->server);
    state_changed(request->server);
    struct site site = request_site(request);
    if (site.engine)
        request_reply(request, json_pack("{so}", "templates", library_describe(site, folder)));
}

static void op_show(struct request *request)
{
    AUTO_FREE char *folder = request_folder(request);
    struct site site = request_site(request);
    if (site.engine)
        reply_unless_failed(request,
                            details_of_template(site, record_text_or(request->args, "template", ""),
                                                folder, &request->error));
}

static void op_preview(struct request *request)
{
    reply_unless_failed(request,
                        build_preview(&request->server->core, request->args, &request->error));
}

static void op_build(struct request *request)
{
    request_follow(request, build_start(&request->server->core, request->args, &request->error));
}

static void save(struct job *job, struct branch *branch, const json_t *args)
{
    AUTO_FREE char *folder = library_folder_of(branch);
    save_template(job, branch, record_text_or(args, "template", ""), folder);
}

static void op_save(struct request *request)
{
    operation_on_branch(request, "save", save);
}

/* Forgets the build, and leaves the definition. */
static void op_remove(struct request *request)
{
    struct core *core = &request->server->core;
    AUTO_FREE char *folder = request_folder(request);
    AUTO_FREE char *name = mem_strdup(record_text_or(request->args, "template", ""));
    const char *wanted = tidy_name(&name);
    if (wanted) {
        error_set(&request->error, NULL, "a template's name must be %s", wanted);
        return;
    }
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    library_read(core->paths, folder, &catalog);
    recipe_find(&recipe, &catalog, name, NULL, NULL);
    struct site site = request_site(request);
    if (!site.engine ||
        !image_forget(site, &recipe, name, record_bool(request->args, "force"), &request->error))
        return;
    collect_everywhere(core);
    op_list(request);
}

/* An action that only names an agent's program gets "agent", so that clients start it properly. */
static void mark_agent(const struct roster *roster, json_t *action)
{
    for (size_t i = 0; text_equal(record_text(action, "type"), "shell") && i < roster->count; i++) {
        const struct strv *start = &roster->agents[i]->commands[AGENT_START];
        if (start->count && text_equal(record_text(action, "text"), start->items[0])) {
            json_object_set_new(action, "agent", json_string(roster->agents[i]->name));
            return;
        }
    }
}

static void op_actions(struct request *request)
{
    const struct branch *branch = request_branch(request);
    json_t *offered =
        branch ? details_of_actions(branch, record_text(request->args, "action"), &request->error)
               : NULL;
    const struct roster *roster = agents_roster(request->server);
    const json_t *actions = json_object_get(offered, "actions");
    for (size_t i = 0; i < json_array_size(actions); i++)
        mark_agent(roster, json_array_get(actions, i));
    mark_agent(roster, json_object_get(offered, "chosen"));
    reply_unless_failed(request, offered);
}

const struct operation template_operations[] = {
    {"template.list", op_list},       {"template.show", op_show},
    {"template.preview", op_preview}, {"template.build", op_build},
    {"template.save", op_save},       {"template.remove", op_remove},
    {"branch.actions", op_actions},   {0},
};
