#include "builder/mcp_servers.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/service.h"
#include "broker/accounts/service_hosts.h"
#include "template/substitute.h"

/* A parameter's value may itself name the repositories. */
static json_t *fill(const char *text, const struct install *install, const struct recipe *recipe)
{
    AUTO_BUF struct buf paths = {0};
    for (size_t i = 0; i < recipe->repos.count; i++)
        buf_printf(&paths, "%s%s", i ? "," : "", recipe->repos.items[i]->path);
    struct pairs variables = {0};
    install_variables(install, &variables);
    AUTO_FREE char *first = substitute_text(text, &variables);
    pairs_free(&variables);
    struct pair repos = {NULL, "isx_repo_paths", (char *)buf_text(&paths)};
    AUTO_FREE char *second = substitute_text(first, &(struct pairs){&repos, 1});
    return json_string(second);
}

static json_t *pack_command(const struct mcp_server *server, const struct install *install,
                            const struct recipe *recipe)
{
    json_t *args = json_array(), *env = json_object();
    for (size_t i = 1; i < server->command.count; i++)
        json_array_append_new(args, fill(server->command.items[i], install, recipe));
    EACH (variable, server->env.items, server->env.count) {
        json_auto_t *value = fill(variable->value, install, recipe);
        if (json_string_length(value))
            json_object_set(env, variable->key, value);
    }
    return json_pack("{so so so}", "command", fill(server->command.items[0], install, recipe),
                     "args", args, "env", env);
}

static void add_remote(json_t *servers, const struct mcp_server *server, const struct pairs *values)
{
    AUTO_FREE char *name = substitute_text(server->name, values);
    AUTO_FREE char *url = substitute_text(server->url, values);
    for (char *dot; (dot = strchr(name, '.'));) /* an account's name may have them */
        *dot = '-';
    if (!strstr(url, "${"))
        json_object_set_new(servers, name,
                            json_pack("{ss ss*}", "url", url, "token_env", server->token_env));
}

static void add_repeated(json_t *servers, const struct mcp_server *server, const json_t *service,
                         const struct paths *paths, struct strv *notes)
{
    json_auto_t *index = accounts_load(paths, NULL);
    json_auto_t *copies = json_array();
    if (service && !service_hosts_expand(service, index, copies))
        strv_printf(notes,
                    "the MCP server %s is left out: run `coppice account add %s --name LABEL` for "
                    "each of its hosts, and build again",
                    server->name, record_text(service, "name"));
    AUTO_FREE char *label = mem_printf("%s.label", server->list);
    EACH_ITEM (copy, copies) {
        struct pairs values = {0};
        pairs_set(&values, NULL, label, record_text(copy, "account"));
        EACH_MEMBER (setting, host, json_object_get(copy, "hosts")) {
            pairs_set(&values, NULL, setting, text_or(json_string_value(host), ""));
        }
        add_remote(servers, server, &values);
        pairs_free(&values);
    }
}

json_t *mcp_servers_list(const struct paths *paths, const struct recipe *recipe, struct strv *notes)
{
    json_t *servers = json_object();
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct tool_def *tool = &install->definition->tool;
        EACH (server, tool->mcp.items, install->superseded ? 0 : tool->mcp.count) {
            if (server->list) {
                json_auto_t *services = services_declared(recipe, NULL);
                const char *name = text_or(tool->proxy.config_namespace, tool->name);
                add_repeated(servers, server, services_find(services, name, NULL), paths, notes);
            } else if (server->url) {
                add_remote(servers, server, &(struct pairs){0});
            } else {
                json_object_set_new(servers, server->name, pack_command(server, install, recipe));
            }
        }
    }
    return servers;
}

/* "{KEY}" alone is that value of the server's, and {token-env} in a text is that variable's name.
 */
static json_t *shape_text(const char *text, const json_t *server)
{
    EACH_OF (key, "command", "args", "env", "url") {
        AUTO_FREE char *place = mem_printf("{%s}", *key);
        if (text_equal(text, place))
            return json_incref(json_object_get(server, *key));
    }
    const char *place = strstr(text, "{token-env}"), *variable = record_text(server, "token_env");
    if (!place)
        return json_string(text);
    return variable ? json_sprintf("%.*s%s%s", (int)(place - text), text, variable,
                                   place + strlen("{token-env}"))
                    : NULL;
}

/* NULL if the server has nothing for it. A list within a list is spliced in. */
static json_t *shape(const struct yaml_node *node, const json_t *server)
{
    if (yaml_is_absent(node) || node->kind == YAML_SCALAR)
        return yaml_is_absent(node) ? NULL : shape_text(node->text, server);
    json_auto_t *whole = node->kind == YAML_MAP ? json_object() : json_array();
    for (size_t i = 0; i < node->count; i++) {
        json_auto_t *part = shape(node->items[i], server);
        if (part && node->kind == YAML_MAP)
            json_object_set(whole, node->keys[i]->text, part);
        else if (part)
            (json_is_array(part) ? json_array_extend : json_array_append)(whole, part);
    }
    return json_object_size(whole) || json_array_size(whole) ? json_incref(whole) : NULL;
}

/* JSON's strings, and its lists of them, are TOML's too. */
static void add_setting(struct buf *out, const char *key, const json_t *value)
{
    if (!value)
        return;
    json_auto_t *name = json_string(key);
    record_dump(name, JSON_ENCODE_ANY, out);
    buf_add_text(out, " = ");
    record_dump(value, JSON_ENCODE_ANY, out);
    buf_add_char(out, '\n');
}

static void add_table(struct buf *out, const char *name, json_t *table)
{
    buf_printf(out, "[%s]\n", name);
    EACH_MEMBER (key, value, table) {
        add_setting(out, key, json_is_object(value) ? NULL : value);
    }
    json_object_foreach (table, key, value) {
        AUTO_FREE char *inner = mem_printf("%s.%s", name, key);
        if (json_object_size(value))
            add_table(out, inner, value);
    }
}

char *mcp_servers_format(json_t *servers, const struct yaml_node *format)
{
    const char *key = yaml_get(format, "key")->text;
    json_auto_t *file = json_pack("{s{}}", key);
    AUTO_BUF struct buf toml = {0};
    EACH_MEMBER (name, server, servers) {
        json_t *entry =
            shape(yaml_get(format, record_text(server, "url") ? "remote" : "local"), server);
        AUTO_FREE char *table = mem_printf("%s.%s", key, name);
        if (entry)
            add_table(&toml, table, entry);
        json_object_set_new(json_object_get(file, key), name, entry);
    }
    return text_ends(yaml_get(format, "path")->text, ".json") ? json_dumps(file, JSON_COMPACT)
                                                              : mem_strdup(buf_text(&toml));
}
