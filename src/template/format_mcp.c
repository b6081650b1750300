/* An entry of a tool's `mcp`: a server that agents are told of. */
#include "template/format.h"

#include "base/text.h"
#include "template/tidy.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define HTTPS "https://"

#define RECORD struct mcp_server
static const struct schema_field server_fields[] = {
    FIELD("name", name, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("description", description, TEXT, FIELD_UNBUILT),
    FIELD("command", command, TEXTS, FIELD_VERBATIM),
    FIELD("env", env, PAIRS, FIELD_VERBATIM),
    FIELD("url", url, TEXT, 0, tidy_url),
    FIELD("bearer-token-env", token_env, TEXT, 0, tidy_variable),
    FIELD("for-each", list, TEXT, 0, tidy_name),
    {0},
};

/* Of the characters that every agent takes. One that is repeated has its server's label in it. */
static void check_name(const struct mcp_server *server, struct diagnostics *found)
{
    AUTO_FREE char *label = mem_printf("${%s.label}", text_or(server->list, ""));
    const char *rest = server->name + strspn(server->name, NAME_CHARACTERS);
    bool labelled = text_starts(rest, label);
    rest += labelled ? strlen(label) : 0;
    if (rest[strspn(rest, NAME_CHARACTERS)] || labelled != (server->list != NULL))
        diagnostics_error(found, yaml_get(server->node, "name"), NULL,
                          "this name must be of letters, digits, - and _%s%s",
                          server->list ? ", with one " : "", server->list ? label : "");
}

static void finish_server(void *record, struct diagnostics *found)
{
    const struct mcp_server *server = record;
    const char *problem = NULL;
    if (!server->url == !server->command.count)
        problem = "needs either \"command\" or \"url\"";
    else if (server->url && !text_starts(server->url, HTTPS))
        problem = "needs an https URL";
    else if (server->url && server->env.count)
        problem = "with a \"url\" cannot have \"env\"";
    else if (!server->url && (server->token_env || server->list))
        problem = "with a \"command\" cannot have \"bearer-token-env\" or \"for-each\"";
    else if (server->url && !server->list && strstr(server->url, "${"))
        problem = "can have a variable in its URL only with \"for-each\"";
    if (problem)
        diagnostics_error(found, server->node, NULL, "an MCP server %s", problem);
    check_name(server, found);
}

const struct schema format_mcp_server = {sizeof(RECORD), server_fields, .finish = finish_server};
#undef RECORD

static bool serves(const struct tool_proxy *proxy, const struct mcp_server *server)
{
    const char *start = server->url + strlen(HTTPS);
    AUTO_FREE char *host = mem_strndup(start, strcspn(start, "/?"));
    EACH (auth, proxy->auth.items, proxy->auth.count)
        EACH (domain, auth->domains.items, auth->domains.count)
            if (text_equal(auth->list, server->list) &&
                (text_equal(*domain, host) || (**domain == '*' && text_ends(host, *domain + 1))))
                return true;
    return false;
}

void format_check_mcp_server(const struct mcp_server *server, const struct tool_proxy *proxy,
                             struct diagnostics *found)
{
    bool is_placeholder = false;
    EACH (placeholder, proxy->placeholders.items, proxy->placeholders.count)
        is_placeholder |= text_equal(placeholder->env, server->token_env);
    if (server->token_env && !is_placeholder)
        diagnostics_error(found, yaml_get(server->node, "bearer-token-env"), NULL,
                          "%s is not one of this tool's proxy.placeholders", server->token_env);
    if ((server->token_env || server->list) && !serves(proxy, server))
        diagnostics_error(found, yaml_get(server->node, "url"), NULL,
                          "this host is not a domain of this tool's proxy.auth%s",
                          server->list ? " with the same \"for-each\"" : "");
}
