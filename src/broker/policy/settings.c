#include "broker/policy/settings.h"

#include "base/base64.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/policy/preset.h"

#include <sys/stat.h>

/* HOST, HOST:PORT or [IPV6]:PORT. Without a port, the endpoint keeps the one that it has. */
static bool parse_endpoint(const char *text, struct endpoint *endpoint)
{
    bool bracketed = text[0] == '[';
    size_t length = strcspn(text + bracketed, bracketed ? "]" : ":");
    const char *rest = text + bracketed + length;
    long port = endpoint->port;
    if (!length || (bracketed && *rest++ != ']') ||
        (*rest && (*rest != ':' || !text_parse_int(rest + 1, 1, 65535, &port))))
        return false;
    *endpoint = (struct endpoint){mem_strndup(text + bracketed, length), (int)port};
    return true;
}

static bool parse_proxy(const char *url, struct upstream_proxy *proxy)
{
    const char *start = text_starts(url, "http://") ? url + strlen("http://") : url;
    if (strstr(start, "://"))
        return false;
    AUTO_FREE char *place = mem_strndup(start, strcspn(start, "/"));
    char *at = strrchr(place, '@');
    if (at) {
        *at = '\0';
        rule_percent_decode(place);
        struct buf value = {0}; /* not http_basic(): every command would load llhttp */
        buf_add_text(&value, "Basic ");
        base64_encode(place, strlen(place), &value);
        proxy->authorization = buf_take(&value);
    }
    proxy->at.port = 80;
    return parse_endpoint(at ? at + 1 : place, &proxy->at);
}

static const char *variable(const char *name, const char *other_name, const char *fallback)
{
    const char *value = getenv(name) ? getenv(name) : getenv(other_name);
    return value && *value ? value : fallback;
}

static bool read_proxies(struct broker_settings *settings, const struct yaml_node *section,
                         const char *fallback, struct error *error)
{
    const char *given = NULL;
    if (!yaml_read_text(yaml_get(section, "proxy"), &given, error) ||
        !yaml_read_texts(yaml_get(section, "no-proxy"), &settings->no_proxy, error))
        return false;
    strv_split(&settings->no_proxy, variable("no_proxy", "NO_PROXY", ""), ", ");
    const char *urls[] = {variable("http_proxy", "HTTP_PROXY", fallback),
                          variable("https_proxy", "HTTPS_PROXY", NULL)};
    struct upstream_proxy *proxies[] = {&settings->http_proxy, &settings->https_proxy};
    for (size_t i = 0; i < COUNT(urls) && !text_equal(given, "none"); i++) {
        const char *url = given ? given : urls[i];
        if (url && !parse_proxy(url, proxies[i]))
            return error_set(error,
                             "Set broker.proxy in config.yaml to http://HOST:PORT, or to none.",
                             "the upstream proxy in %s is not an http:// address",
                             given ? "config.yaml" : "the environment");
    }
    return true;
}

static bool read_resolve(struct broker_settings *settings, const struct yaml_node *map,
                         struct error *error)
{
    if (!yaml_expect(map, YAML_MAP, error))
        return false;
    for (size_t i = 0; map && i < map->count; i++) {
        AUTO_RULE struct rule from = {0};
        struct endpoint to = {0};
        bool valid = rule_parse(map->keys[i]->text, &from, NULL) && !rule_is_partial(&from) &&
                     from.host[0] != '*' && from.port != RULE_ANY_PORT && map->items[i]->text &&
                     parse_endpoint(map->items[i]->text, &to);
        free(to.host);
        if (!valid)
            return yaml_error(map->keys[i], error,
                              "Write it as \"api.example.test:443\": \"127.0.0.1:8443\".",
                              "this entry of \"resolve\" does not map one HOST:PORT to another");
        AUTO_FREE char *key = rule_format(&from);
        json_object_set_new(settings->resolve, key, json_string(map->items[i]->text));
    }
    return true;
}

static bool read_rules(const struct yaml_node *node, json_t *rules, bool to_ask,
                       struct error *error)
{
    AUTO_STRV struct strv texts = {0};
    AUTO_ERROR struct error why = {0};
    if (!yaml_read_texts(node, &texts, error))
        return false;
    EACH (text, texts.items, texts.count)
        if (!(to_ask ? preset_expand_ask : preset_expand)(*text, rules, &why))
            return yaml_error(node, error, why.remedy, "%s", why.message);
    return true;
}

enum { USUAL_ASK_SECONDS = 300, MOST_ASK_SECONDS = 86400 };

static bool read_ask_seconds(const struct yaml_node *node, int *seconds, struct error *error)
{
    long given = *seconds;
    if (!yaml_is_absent(node) &&
        !text_parse_int(text_or(node->text, ""), 1, MOST_ASK_SECONDS, &given))
        return yaml_error(node, error, NULL, "ask-seconds takes a whole number from 1 to %d",
                          MOST_ASK_SECONDS);
    *seconds = (int)given;
    return true;
}

bool settings_read_extra_ca(struct strv *files, const struct yaml_node *node,
                            const struct paths *paths, struct error *error)
{
    AUTO_STRV struct strv names = {0};
    if (!yaml_read_texts(node, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (text_starts(name, "~/"))
            strv_printf(files, "%s%s", paths_home(), name + 1);
        else
            strv_printf(files, "%s%s%s", *name == '/' ? "" : paths->config, *name == '/' ? "" : "/",
                        name);
        if (!file_exists(files->items[i]))
            return yaml_error(node, error, "Give the path of a PEM file.", "there is no file %s",
                              files->items[i]);
    }
    return true;
}

bool settings_load(struct broker_settings *settings, const struct paths *paths,
                   const char *fallback_proxy, struct error *error)
{
    *settings = (struct broker_settings){json_object(), json_array(), json_array(),
                                         USUAL_ASK_SECONDS, .fast_path = true};
    const struct yaml_node *section;
    if (!config_read(paths, "broker", &section, error) || !yaml_expect(section, YAML_MAP, error))
        return false;
    /* A misspelt key could send traffic around the proxy, so it is more than a warning. */
    if (!yaml_only_keys(section,
                        LIST("allow", "ask", "ask-seconds", "extra-ca", "fake-ip", "fast-path",
                             "no-proxy", "private", "proxy", "resolve"),
                        error))
        return false;
    json_auto_t *private_hosts = json_array();
    bool ok =
        read_resolve(settings, yaml_get(section, "resolve"), error) &&
        read_rules(yaml_get(section, "allow"), settings->allow, false, error) &&
        read_rules(yaml_get(section, "ask"), settings->ask, true, error) &&
        read_ask_seconds(yaml_get(section, "ask-seconds"), &settings->ask_seconds, error) &&
        read_rules(yaml_get(section, "private"), private_hosts, false, error) &&
        settings_read_extra_ca(&settings->extra_ca, yaml_get(section, "extra-ca"), paths, error) &&
        yaml_read_bool(yaml_get(section, "fast-path"), &settings->fast_path, error) &&
        yaml_read_bool(yaml_get(section, "fake-ip"), &settings->fake_ip, error) &&
        read_proxies(settings, section, fallback_proxy, error);
    rules_add(&settings->private_hosts, private_hosts);
    return ok;
}

void settings_free(struct broker_settings *settings)
{
    json_decref(settings->resolve);
    json_decref(settings->allow);
    json_decref(settings->ask);
    rules_free(&settings->private_hosts);
    strv_free(&settings->extra_ca);
    strv_free(&settings->no_proxy);
    free(settings->http_proxy.at.host);
    free(settings->http_proxy.authorization);
    free(settings->https_proxy.at.host);
    free(settings->https_proxy.authorization);
    *settings = (struct broker_settings){0};
}

uint64_t settings_stamp(const struct paths *paths)
{
    AUTO_FREE char *path = mem_printf("%s/config.yaml", paths->config);
    struct stat status = {0};
    stat(path, &status);
    int64_t facts[] = {status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec};
    return text_hash(facts, sizeof facts);
}

bool settings_redirect(const struct broker_settings *settings, const char *host, int port,
                       struct endpoint *target)
{
    AUTO_FREE char *place = mem_printf("%s:%d", host, port);
    const char *to = record_text_or(settings->resolve, place, record_text(settings->resolve, host));
    *target = (struct endpoint){.port = port};
    return to && parse_endpoint(to, target);
}

const struct upstream_proxy *settings_proxy(const struct broker_settings *settings,
                                            const char *host, bool plain_http)
{
    for (size_t i = 0; i < settings->no_proxy.count; i++) {
        const char *entry = settings->no_proxy.items[i];
        const char *domain = entry + strspn(entry, "*.");
        const char *tail = host + strlen(host) - MIN(strlen(host), strlen(domain));
        if (!*domain || (strcasecmp(tail, domain) == 0 && (tail == host || tail[-1] == '.')))
            return NULL;
    }
    const struct upstream_proxy *proxy =
        plain_http ? &settings->http_proxy : &settings->https_proxy;
    return proxy->at.host ? proxy : NULL;
}
