/* A tool's `proxy` block: the service whose credential the broker adds. */
#include "template/format.h"

#include "base/text.h"
#include "template/tidy.h"

#define RECORD struct proxy_setting
static const struct schema_field setting_fields[] = {
    FIELD("name", name, TEXT, FIELD_HIDDEN | FIELD_REQUIRED, tidy_name),
    FIELD("type", type, CHOICE, .choices = LIST("string", "confirm")),
    FIELD("description", description, TEXT, 0),
    FIELD("config-path", config_path, TEXT, 0, tidy_line),
    FIELD("value", value, TEXT, 0, tidy_line),
    FIELD("secret", secret, BOOL, 0),
    FIELD("help", help, TEXTS, 0),
    FIELD("check", check, PAIRS, 0),
    FIELD("for-each", fields, NAMED, .schema = &format_proxy_setting),
    {0},
};

static void finish_setting(void *record, struct diagnostics *found)
{
    struct proxy_setting *setting = record;
    EACH (field, setting->fields.items, setting->fields.count) {
        if (field->fields.count)
            diagnostics_error(found, field->node, NULL, "a list cannot be inside another");
        AUTO_FREE char *name = mem_printf("%s.%s", setting->name, field->name);
        mem_replace(&field->name, name);
    }
}

const struct schema format_proxy_setting = {sizeof(RECORD), setting_fields,
                                            .finish = finish_setting};
#undef RECORD

#define RECORD struct proxy_auth
static const struct schema_field auth_fields[] = {
    FIELD("domains", domains, TEXTS, FIELD_REQUIRED, tidy_argument),
    FIELD("paths", paths, TEXTS, 0, tidy_line),
    FIELD("type", type, CHOICE, FIELD_REQUIRED,
          .choices = LIST("bearer", "basic", "header", "anthropic")),
    FIELD("token", token, TEXT, 0, tidy_line),
    FIELD("username", username, TEXT, 0, tidy_line),
    FIELD("password", password, TEXT, 0, tidy_line),
    FIELD("name", name, TEXT, 0, tidy_line),
    FIELD("value", value, TEXT, 0, tidy_line),
    FIELD("for-each", list, TEXT, 0, tidy_name),
    FIELD("model", model, BOOL, 0),
    FIELD("withheld", withheld, TEXTS, 0, tidy_line),
    {0},
};

static void check_paths(const struct strv *paths, const struct yaml_node *at,
                        struct diagnostics *found)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        if (path[0] != '/' || strpbrk(path, "?#*;\\ \t") || strstr(path, "//") ||
            strstr(path, "/./") || strstr(path, "/../") || text_ends(path, "/.") ||
            text_ends(path, "/.."))
            diagnostics_error(found, at, NULL, "\"%s\" is not a plain path prefix, such as /api",
                              path);
    }
}

static void finish_auth(void *record, struct diagnostics *found)
{
    const struct proxy_auth *auth = record;
    if (auth->type == PROXY_BEARER && !auth->token)
        diagnostics_error(found, auth->node, NULL, "bearer needs \"token\"");
    if (auth->type == PROXY_BASIC && !(auth->username && auth->password))
        diagnostics_error(found, auth->node, NULL, "basic needs \"username\" and \"password\"");
    if (auth->type == PROXY_HEADER && !(auth->name && auth->value))
        diagnostics_error(found, auth->node, NULL, "header needs \"name\" and \"value\"");
    check_paths(&auth->paths, yaml_get(auth->node, "paths"), found);
    check_paths(&auth->withheld, yaml_get(auth->node, "withheld"), found);
}

static const struct schema auth_schema = {sizeof(RECORD), auth_fields, .finish = finish_auth};
#undef RECORD

#define RECORD struct proxy_placeholder
static const struct schema_field placeholder_fields[] = {
    FIELD("env", env, TEXT, FIELD_REQUIRED, tidy_variable),
    FIELD("prefix", prefix, TEXT, 0, tidy_line),
    {0},
};

static const struct schema placeholder_schema = {sizeof(RECORD), placeholder_fields};
#undef RECORD

#define RECORD struct tool_proxy
static const struct schema_field proxy_fields[] = {
    FIELD("config-namespace", config_namespace, TEXT, 0, tidy_name),
    FIELD("configuration", configuration, NAMED, .schema = &format_proxy_setting),
    FIELD("auth", auth, LIST, .schema = &auth_schema),
    FIELD("placeholders", placeholders, LIST, .schema = &placeholder_schema),
    FIELD("model", model, BOOL, 0),
    {0},
};

/* `list` is NULL for a setting that is in none. */
static const struct proxy_setting *find_setting(const struct tool_proxy *proxy, const char *list,
                                                const char *name)
{
    EACH (setting, proxy->configuration.items, proxy->configuration.count) {
        if (!list && text_equal(setting->name, name))
            return setting;
        EACH (field, setting->fields.items, setting->fields.count)
            if (text_equal(setting->name, list) && text_equal(field->name, name))
                return field;
    }
    return NULL;
}

/* A domain is seen in name look-ups, certificates and logs, so no secret may be part of one. */
static void check_domain(const struct tool_proxy *proxy, const struct proxy_auth *auth,
                         const char *domain, struct diagnostics *found)
{
    const struct yaml_node *at = yaml_get(auth->node, "domains");
    if (auth->list && !strstr(domain, "${"))
        diagnostics_error(found, at, NULL,
                          "with \"for-each\", a domain must be one of the "
                          "list's fields, such as ${%s.host}",
                          auth->list);
    for (const char *start = domain; (start = strstr(start, "${")); start++) {
        AUTO_FREE char *name = mem_strndup(start + 2, strcspn(start + 2, "}"));
        const struct proxy_setting *setting = find_setting(proxy, auth->list, name);
        if (!setting || setting->fields.count)
            diagnostics_error(found, at, NULL, "there is no setting \"%s\" for this domain", name);
        else if (setting->secret || strchr(domain, '*'))
            diagnostics_error(found, at, NULL, "a domain with \"%s\" in it cannot be %s", name,
                              setting->secret ? "secret" : "a wildcard");
    }
}

static void finish_proxy(void *record, struct diagnostics *found)
{
    const struct tool_proxy *proxy = record;
    EACH (auth, proxy->auth.items, proxy->auth.count)
        EACH (domain, auth->domains.items, auth->domains.count)
            check_domain(proxy, auth, *domain, found);
}

const struct schema format_proxy = {sizeof(RECORD), proxy_fields, .finish = finish_proxy};
#undef RECORD
