#include "agent/account.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/service.h"
#include "broker/egress.h"
#include "template/library.h"

/* Returns all that there are, and adds the agent's: its tool's own first. */
static json_t *list_services(const struct core *core, const struct create_request *args,
                             const struct agent *agent, struct strv *names)
{
    AUTO_CATALOG struct catalog catalog = library_read(core->paths, args->folder);
    json_t *all = services_all(&catalog);
    const struct definition *tool =
        agent->tool ? catalog_find(&catalog, DEFINITION_TOOL, agent->tool) : NULL;
    STRV_ADD(names,
             agent->tool ? record_text(services_find(all, agent->tool, NULL), "name") : NULL);
    if (!tool || tool->services.count)
        strv_extend(names, strv_list(&agent->services));
    return all;
}

static const json_t *default_account(const json_t *index, const char *service)
{
    return accounts_find(index, service, NULL, &(const char *){0}, NULL);
}

/* Of a service that the branch has some account for. That may be another service's: see login.h. */
static bool can_use(const struct agent *agent, const json_t *index, const char *service)
{
    const json_t *account = default_account(index, service);
    const char *kind =
        record_bool(account, "subscription") ? "subscription" : record_text(account, "kind");
    EACH (unusable, agent->unusable.items, agent->unusable.count)
        if (account ? text_equal(*unusable, kind) : default_account(index, *unusable) != NULL)
            return false;
    return true;
}

/* An account that it cannot use is another agent's, so the user is never asked to replace that. */
json_t *agent_lacking_service(struct core *core, const struct create_request *args,
                              const struct agent *agent, struct error *error)
{
    AUTO_STRV struct strv names = {0};
    AUTO_STRV struct strv wanted = {0};
    json_auto_t *all = list_services(core, args, agent, &names);
    json_auto_t *index = accounts_load(core->paths, NULL);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *lacking = egress_lacking_login(core, args, *name, error);
        if (!lacking && can_use(agent, index, *name))
            return NULL;
        if (lacking && !strv_contains(&agent->unusable, lacking))
            strv_add(&wanted, lacking);
        else if (!default_account(index, *name))
            strv_add(&wanted, *name);
    }
    return wanted.count ? json_incref(services_find(all, wanted.items[0], NULL)) : NULL;
}

json_t *agent_service(struct core *core, const struct create_request *args,
                      const struct agent *agent)
{
    AUTO_STRV struct strv names = {0};
    json_auto_t *all = list_services(core, args, agent, &names);
    json_auto_t *index = accounts_load(core->paths, NULL);
    EACH (name, names.items, names.count)
        if (default_account(index, *name) && can_use(agent, index, *name))
            return json_incref(services_find(all, *name, NULL));
    return names.count ? json_incref(services_find(all, names.items[0], NULL)) : NULL;
}
