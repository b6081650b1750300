#include "personal/settings.h"

#include "base/record.h"
#include "base/text.h"
#include "link/protocol.h"
#include "personal/redact.h"
#include "personal/toml.h"
#include "template/agent_file.h"
#include "template/jsonc.h"

#include <fnmatch.h>

static bool read_rule(struct settings_rule *rule, const struct yaml_node *node, struct error *error)
{
    const char *path = "", *projects = NULL;
    if (!yaml_expect(node, YAML_MAP, error) ||
        !yaml_only_keys(node, LIST("path", "projects", "only", "drop", "strict", "names"), error) ||
        !yaml_read_text(yaml_get(node, "path"), &path, error) ||
        !yaml_read_text(yaml_get(node, "projects"), &projects, error))
        return false;
    if (!text_starts(path, "~/"))
        return yaml_error(node, error, "Write it as ~/FILE.", "the settings need a `path`");
    rule->path = mem_strdup(path + 2);
    rule->projects = mem_strdup(projects);
    return yaml_read_texts(yaml_get(node, "only"), &rule->only, error) &&
           yaml_read_texts(yaml_get(node, "drop"), &rule->drop, error) &&
           yaml_read_texts(yaml_get(node, "strict"), &rule->strict, error) &&
           yaml_read_texts(yaml_get(node, "names"), &rule->names, error);
}

bool settings_read_rules(struct settings_rules *rules, const char *config_dir, struct error *error)
{
    AUTO_AGENT_FILES struct agent_files agents = agent_files_load(config_dir);
    EACH (agent, agents.items, agents.count) {
        const struct yaml_node *list = agent_file_get(agent, "settings");
        if (!yaml_expect(list, YAML_LIST, error))
            return false;
        for (size_t i = 0; list && i < list->count; i++) {
            struct settings_rule *rule = &ARRAY_PUSH(rules->items, rules->count);
            rule->agent = mem_strdup(agent->name);
            if (!read_rule(rule, list->items[i], error))
                return false;
        }
    }
    return true;
}

void settings_free_rules(struct settings_rules *rules)
{
    EACH (rule, rules->items, rules->count) {
        free(rule->agent);
        free(rule->path);
        free(rule->projects);
        strv_free(&rule->only);
        strv_free(&rule->drop);
        strv_free(&rule->strict);
        strv_free(&rule->names);
    }
    free(rules->items);
    *rules = (struct settings_rules){0};
}

static json_t *json_of(const struct yaml_node *node)
{
    if (node->kind != YAML_LIST && node->kind != YAML_MAP)
        return node->kind == YAML_NULL ? json_null() : json_incref(jsonc_scalar(node));
    json_t *value = node->kind == YAML_LIST ? json_array() : json_object();
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == YAML_LIST)
            json_array_append_new(value, json_of(node->items[i]));
        else
            json_object_set_new(value, node->keys[i]->text, json_of(node->items[i]));
    }
    return value;
}

json_t *settings_parse(const char *path, const char *text)
{
    text += text_starts(text, "\xef\xbb\xbf") ? 3 : 0;
    if (text_ends(path, ".toml") || !text[strspn(text, " \t\r\n")])
        return toml_parse(text);
    json_auto_t *settings = json_loads(text, 0, NULL);
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    struct jsonc *lenient = settings ? NULL : jsonc_parse(path, text, strlen(text), &found);
    if (lenient)
        settings = json_of(jsonc_root(lenient));
    jsonc_free(lenient);
    return json_is_object(settings) ? json_incref(settings) : NULL;
}

char *settings_move_home(const char *text)
{
    const char *home = paths_home();
    size_t length = strlen(home);
    struct buf moved = {0};
    for (const char *at = text; *at;) {
        bool begins = at == text || strchr(" \"'=:,(/", at[-1]);
        bool is_home =
            length > 1 && begins && text_starts(at, home) && strchr("/ \"':", at[length]);
        buf_add(&moved, is_home ? GUEST_HOME : at, is_home ? strlen(GUEST_HOME) : 1);
        at += is_home ? length : 1;
    }
    return buf_take(&moved);
}

static bool matches(const struct strv *patterns, const char *path)
{
    EACH (pattern, patterns->items, patterns->count)
        if (fnmatch(*pattern, path, 0) == 0)
            return true;
    return false;
}

struct cleaner {
    const struct settings_rule *rule;
    struct strv *secrets, *unfit;
};

/* How much of a value may stay. */
enum trust { TRUST_ALL_BUT_SECRETS, TRUST_PLAIN_WORDS, TRUST_REFERENCES };

static void report(struct strv *list, const char *path)
{
    if (!strv_contains(list, path))
        strv_add(list, path);
}

static bool clean_value(const struct cleaner *cleaner, json_t *value, const char *path,
                        enum trust trust);

static void clean_object(const struct cleaner *cleaner, json_t *object, const char *path,
                         enum trust trust)
{
    const struct settings_rule *rule = cleaner->rule;
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value)
    {
        AUTO_FREE char *secret_key = redact_text(key);
        AUTO_FREE char *inner =
            mem_printf("%s%s%s", path, *path ? "." : "", text_or(secret_key, key));
        enum trust less = matches(&rule->strict, inner) ? TRUST_PLAIN_WORDS : trust;
        if (redact_is_secret_name(key) && !matches(&rule->names, inner))
            less = json_is_object(value) ? TRUST_PLAIN_WORDS : TRUST_REFERENCES;
        bool is_unfit = matches(&rule->drop, inner);
        if (is_unfit || secret_key || !clean_value(cleaner, value, inner, less)) {
            report(is_unfit ? cleaner->unfit : cleaner->secrets, inner);
            json_object_del(object, key);
        }
    }
}

/* An argument keeps its place, or the next one would become its option's value. */
static void clean_array(const struct cleaner *cleaner, json_t *array, const char *path,
                        enum trust trust)
{
    bool follows_option = false;
    EACH_ITEM (item, array) {
        const char *text = text_or(json_string_value(item), "");
        bool is_value = follows_option && !text_starts(text, "--");
        follows_option = *text == '-' && !strpbrk(text, "= ") && redact_is_secret_name(text);
        if (!clean_value(cleaner, item, path, is_value ? TRUST_REFERENCES : trust)) {
            report(cleaner->secrets, path);
            json_array_set_new(array, item_index, json_string(REDACTED));
        }
    }
}

/* False if it must go as a whole. */
static bool clean_value(const struct cleaner *cleaner, json_t *value, const char *path,
                        enum trust trust)
{
    if (json_is_object(value))
        clean_object(cleaner, value, path, trust);
    if (json_is_array(value))
        clean_array(cleaner, value, path, trust);
    const char *text = json_string_value(value);
    if (!text)
        return !json_is_number(value) || trust != TRUST_REFERENCES;
    if (redact_is_reference(text))
        return true;
    AUTO_FREE char *moved = settings_move_home(text);
    AUTO_FREE char *redacted = redact_text(moved);
    if (trust == TRUST_REFERENCES || text_equal(redacted, REDACTED) ||
        (trust == TRUST_PLAIN_WORDS && (redacted || !redact_is_plain(moved))))
        return false;
    if (redacted)
        report(cleaner->secrets, path);
    return json_string_set(value, text_or(redacted, moved)) == 0;
}

static bool contains(const json_t *array, const json_t *wanted)
{
    EACH_ITEM (item, array)
        if (json_equal(item, wanted))
            return true;
    return false;
}

/* Lists add up. What describes a server or a command is only right as a whole. */
static void lay_over(json_t *below, json_t *above)
{
    EACH_MEMBER (key, value, above) {
        json_t *old = json_object_get(below, key);
        bool is_whole = false;
        EACH_OF (mark, "command", "url", "httpUrl")
            is_whole |= json_is_string(json_object_get(value, *mark));
        if (json_is_object(old) && json_is_object(value) && !is_whole) {
            lay_over(old, value);
        } else if (json_is_array(old) && json_is_array(value)) {
            EACH_ITEM (item, value)
                if (!contains(old, item))
                    json_array_append(old, item);
        } else {
            json_object_set(below, key, value);
        }
    }
}

static json_t *nearest_project(json_t *projects, const char *folder)
{
    json_t *nearest = NULL;
    size_t longest = 0;
    EACH_MEMBER (path, project, projects)
        if (folder && paths_within(folder, path) && strlen(path) > longest &&
            (!text_equal(path, paths_home()) || text_equal(path, folder))) {
            nearest = project;
            longest = strlen(path);
        }
    return json_incref(nearest);
}

void settings_clean(json_t *settings, const struct settings_rule *rule, const char *folder,
                    struct strv *secrets, struct strv *unfit)
{
    if (rule->projects) {
        json_auto_t *project = nearest_project(json_object_get(settings, rule->projects), folder);
        json_object_del(settings, rule->projects);
        lay_over(settings, project);
    }
    const char *key;
    json_t *value;
    void *next;
    size_t before = json_object_size(settings);
    json_object_foreach_safe(settings, next, key,
                             value) if (rule->only.count && !matches(&rule->only, key))
        json_object_del(settings, key);
    clean_object(&(struct cleaner){rule, secrets, unfit}, settings, "", TRUST_ALL_BUT_SECRETS);
    if (rule->only.count && json_object_size(settings) < before)
        strv_add(unfit, "its account and history");
}

void settings_merge(const char *path, json_t *settings, const char *present, struct buf *out)
{
    json_auto_t *merged = settings_parse(path, text_or(present, ""));
    if (!merged)
        merged = json_object();
    lay_over(merged, settings);
    if (text_ends(path, ".toml")) {
        toml_format(merged, out);
    } else {
        record_dump(merged, JSON_INDENT(2) | JSON_REAL_PRECISION(15), out);
        buf_add_char(out, '\n');
    }
}
