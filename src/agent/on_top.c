#include "agent/on_top.h"

#include "agent/definition.h"
#include "base/config.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/login.h"
#include "broker/accounts/service.h"
#include "template/library.h"
#include "template/recipe.h"

static bool installs(const struct catalog *catalog, const char *template, const char *tool)
{
    AUTO_RECIPE struct recipe recipe = {0};
    recipe_find(&recipe, catalog, text_or(template, ""), NULL, NULL);
    return recipe_installs(&recipe, tool);
}

static bool is_used(const struct paths *paths, const struct catalog *catalog,
                    const struct agent *agent)
{
    json_auto_t *services = services_all(catalog);
    json_auto_t *accounts = accounts_load(paths, NULL);
    const char *service = record_text(services_find(services, agent->tool, NULL), "name");
    const struct strv *start = &agent->commands[AGENT_START];
    AUTO_FREE char *program = start->count ? file_find_program(start->items[0]) : NULL;
    AUTO_FREE char *lacking = service ? login_lacking(paths, accounts, service, NULL) : NULL;
    return program || (service && !lacking) ||
           installs(catalog, config_default_template(paths, NULL), agent->tool);
}

bool on_top_choose_tools(const struct paths *paths, const struct catalog *catalog,
                         const struct strv *named, struct strv *tools, struct error *error)
{
    AUTO_STRV struct strv names = strv_copy(strv_list(named));
    if (!named->count)
        agent_names(paths->config, &names);
    EACH (name, names.items, names.count) {
        AUTO_AGENT struct agent *agent =
            agent_load(paths->config, *name, named->count ? error : NULL);
        if (!agent && named->count)
            return false;
        if (agent && agent->tool && !strv_contains(tools, agent->tool) &&
            (named->count || is_used(paths, catalog, agent)))
            strv_add(tools, agent->tool);
    }
    return true;
}

void on_top_drop_installed(const struct catalog *catalog, const char *template, struct strv *tools)
{
    for (size_t i = tools->count; i-- > 0;)
        if (installs(catalog, template, tools->items[i]))
            strv_remove(tools, tools->items[i]);
}

char *on_top_add_template(const struct paths *paths, const struct project_record *project,
                          const char *parent, const char *suffix, const struct strv *tools,
                          struct error *error)
{
    AUTO_FREE char *home =
        project ? project_record_home(paths, project) : library_made_folder(paths);
    AUTO_FREE char *folder = mem_printf("%s/templates", home);
    AUTO_FREE char *name = mem_printf("%s+%s", parent, suffix);
    AUTO_FREE char *path = mem_printf("%s/%s.yaml", folder, name);
    AUTO_FREE char *list = strv_join(tools, ", ");
    AUTO_FREE char *text = mem_printf("name: %s\ndescription: With %s\nparent: %s\ntools: [%s]\n",
                                      name, list, parent, list);
    return paths_create(paths, error) && file_make_dirs(folder, 0700, error) &&
                   file_put(path, text, strlen(text), 0600, error)
               ? mem_strdup(name)
               : NULL;
}
