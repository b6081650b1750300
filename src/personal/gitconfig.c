#include "personal/gitconfig.h"

#include "base/asset.h"
#include "base/text.h"
#include "base/yaml.h"
#include "link/personal_order.h"
#include "link/protocol.h"
#include "personal/redact.h"
#include "personal/settings.h"

#include <fnmatch.h>

struct git_setting {
    char *key, *value; /* the value is NULL for a key that stands alone */
    enum { GIT_KEPT, GIT_RESOLVED, GIT_UNFIT, GIT_SECRET } fate;
};

struct git_settings {
    struct yaml_tree *rules;
    struct git_setting *items;
    size_t count;
};

static void free_settings(struct git_settings *settings)
{
    EACH (setting, settings->items, settings->count) {
        free(setting->key);
        free(setting->value);
    }
    free(settings->items);
    yaml_tree_free(settings->rules);
}

#define AUTO_SETTINGS __attribute__((cleanup(free_settings)))

static struct git_settings read_settings(const struct buf *listing)
{
    const char *rules = asset_text("src/personal/git.yaml");
    struct git_settings settings = {yaml_parse("git.yaml", rules, strlen(rules), NULL)};
    const char *scope = buf_text(listing), *end = scope + listing->length;
    for (const char *entry; (entry = scope + strlen(scope) + 1) < end;
         scope = entry + strlen(entry) + 1) {
        const char *value = strchr(entry, '\n');
        if (text_equal(scope, "global") && entry[strcspn(entry, ".\n")] == '.')
            ARRAY_PUSH(settings.items, settings.count) =
                (struct git_setting){mem_strndup(entry, strcspn(entry, "\n")),
                                     value ? settings_move_home(value + 1) : NULL};
        if (entry + strlen(entry) == end)
            break;
    }
    return settings;
}

static bool is_among(const struct git_settings *settings, const char *list, const char *key)
{
    const struct yaml_node *patterns = yaml_get(yaml_root(settings->rules), list);
    EACH (pattern, patterns->items, patterns->count)
        if (fnmatch((*pattern)->text, key, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static void add_need(struct strv *needs, const char *word)
{
    const char *rest = word;
    EACH_OF (home, "~/", "$HOME/", "${HOME}/")
        rest = text_starts(word, *home) ? word + strlen(*home) : rest;
    strv_printf(needs, "%s%s", rest == word ? "" : GUEST_HOME "/", rest);
}

static bool ends_word(const char *at, const struct buf *word)
{
    return strchr(" \t\n|;", *at) || (*at == '&' && !text_ends(buf_text(word), ">"));
}

/* The program of each command in a shell's line, and the files in the home folder that it names. */
static void list_programs(const char *line, struct strv *needs)
{
    bool is_first = true;
    for (const char *at = line; *(at += strspn(at, " \t"));) {
        AUTO_BUF struct buf word = {0};
        for (char quote = 0; *at && (quote || !ends_word(at, &word)); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = quote ? '\0' : *at;
            else
                buf_add_char(&word, *at);
        }
        const char *text = buf_text(&word);
        bool is_prefix = strchr(text, '=') || text_equal(text, "env") || text_equal(text, "exec");
        if (*text && ((is_first && !is_prefix) || text_starts(text, "~/") ||
                      text_starts(text, "$HOME/") || text_starts(text, GUEST_HOME "/")))
            add_need(needs, text);
        is_first &= is_prefix || !*text;
        size_t separators = strspn(at, "\n|;&");
        is_first |= separators > 0;
        at += separators;
    }
}

static struct strv needs_of(const struct git_settings *settings, const struct git_setting *setting)
{
    struct strv needs = {0};
    const char *value = text_or(setting->value, "");
    EACH_OF (boolean, "", "true", "false", "yes", "no", "on", "off", "0", "1")
        if (strcasecmp(value, *boolean) == 0)
            return needs;
    bool is_relative = !strchr("/~", *value);
    if (is_among(settings, "programs", setting->key))
        list_programs(value, &needs);
    else if (is_among(settings, "paths", setting->key) && !is_relative)
        add_need(&needs, value);
    else if (is_among(settings, "paths", setting->key) &&
             !is_among(settings, "relative", setting->key))
        strv_printf(&needs, "/%s", value); /* git would look for it wherever it is run */
    return needs;
}

void gitconfig_ask(const struct buf *listing, struct buf *orders)
{
    AUTO_SETTINGS struct git_settings settings = read_settings(listing);
    EACH (setting, settings.items, settings.count) {
        AUTO_STRV struct strv needs = needs_of(&settings, setting);
        EACH (need, needs.items, needs.count) {
            AUTO_FREE char *secret = redact_text(*need);
            if (!secret)
                order_add(orders, "find", *need, NULL, 0);
        }
    }
}

/*
 * A branch has no key for ssh. So a rule that leads there from a real URL goes, and a short name
 * such as "gh:" is made to lead to HTTPS. False if the rule must go.
 */
static bool adapt_rewrite(struct git_setting *setting)
{
    const char *base = setting->key + strlen("url."), *name = strrchr(setting->key, '.');
    if (text_starts(base, "https://") || text_starts(base, "http://"))
        return true;
    const char *scheme_end = strstr(base, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : base;
    if (host[strcspn(host, "@/:")] == '@')
        host = strchr(host, '@') + 1;
    const char *after = MIN(host + strcspn(host, ":/"), name);
    const char *path = scheme_end ? MIN(strchrnul(host, '/'), name) : after;
    path += path < name;
    if (!text_equal(name, ".insteadof") || after <= host || *base == '~' ||
        strpbrk(text_or(setting->value, "/"), "/@"))
        return false;
    AUTO_FREE char *key = mem_printf("url.https://%.*s/%s", (int)(after - host), host, path);
    mem_replace(&setting->key, key);
    return true;
}

static bool is_secret(const struct git_settings *settings, const struct git_setting *setting)
{
    const char *value = text_or(setting->value, "");
    AUTO_FREE char *in_key = redact_text(setting->key);
    AUTO_FREE char *in_value = redact_text(value);
    const char *name = strrchr(setting->key, '.');
    return in_key || in_value ||
           (!is_among(settings, "names", setting->key) &&
            (redact_is_secret_name(name) || text_ends(name, "pass") || text_ends(name, "key")));
}

static void judge(const struct git_settings *settings, struct git_setting *setting,
                  const struct buf *answers, bool with_secrets)
{
    AUTO_STRV struct strv needs = needs_of(settings, setting);
    bool is_fit = !is_among(settings, "drop", setting->key) &&
                  (!text_starts(setting->key, "url.") || adapt_rewrite(setting));
    EACH (need, needs.items, needs.count)
        is_fit &= order_find(answers, "found", *need, &(struct order){0});
    if (is_among(settings, "resolved", setting->key))
        setting->fate = GIT_RESOLVED;
    else if (!is_fit)
        setting->fate = GIT_UNFIT;
    else if (!with_secrets && is_secret(settings, setting))
        setting->fate = GIT_SECRET;
}

/* Its section and subsection. The caller frees it. */
static char *group_of(const char *key)
{
    return mem_strndup(key, strrchr(key, '.') - key);
}

static bool has_lost_part(const struct git_settings *settings, const char *group)
{
    EACH (other, settings->items, settings->count) {
        AUTO_FREE char *others = group_of(other->key);
        if (other->fate != GIT_KEPT && text_equal(group, others))
            return true;
    }
    return false;
}

static void add_quoted(struct buf *out, const char *text)
{
    buf_add_char(out, '"');
    for (const char *c = text; *c; c++)
        buf_printf(out, "%s%c", strchr("\"\\\n", *c) ? "\\" : "", *c == '\n' ? 'n' : *c);
    buf_add_char(out, '"');
}

static void add_header(struct buf *out, const char *group)
{
    const char *dot = strchrnul(group, '.');
    buf_printf(out, "[%.*s%s", (int)(dot - group), group, *dot ? " " : "");
    if (*dot)
        add_quoted(out, dot + 1);
    buf_add_text(out, "]\n");
}

/* Without the subsection where that is a URL, which is long and may hold a secret. */
static void report(struct strv *list, const char *key)
{
    AUTO_FREE char *secret = redact_text(key);
    AUTO_FREE char *brief =
        secret || strpbrk(key, ":/@")
            ? mem_printf("%.*s.*%s", (int)strcspn(key, "."), key, strrchr(key, '.'))
            : mem_strdup(key);
    if (!strv_contains(list, brief))
        strv_add(list, brief);
}

void gitconfig_write(const struct buf *listing, const struct buf *answers, bool with_secrets,
                     struct buf *out, struct strv *secrets, struct strv *unfit)
{
    AUTO_SETTINGS struct git_settings settings = read_settings(listing);
    EACH (setting, settings.items, settings.count)
        judge(&settings, setting, answers, with_secrets);
    AUTO_FREE char *last = NULL;
    EACH (setting, settings.items, settings.count) {
        AUTO_FREE char *group = group_of(setting->key);
        if (setting->fate != GIT_SECRET && is_among(&settings, "together", setting->key) &&
            has_lost_part(&settings, group)) {
            report(unfit, group);
            continue;
        }
        if (setting->fate == GIT_SECRET || setting->fate == GIT_UNFIT)
            report(setting->fate == GIT_SECRET ? secrets : unfit, setting->key);
        if (setting->fate != GIT_KEPT)
            continue;
        if (!text_equal(group, last))
            add_header(out, group);
        mem_replace(&last, group);
        buf_printf(out, "\t%s%s", strrchr(setting->key, '.') + 1, setting->value ? " = " : "");
        if (setting->value)
            add_quoted(out, setting->value);
        buf_add_char(out, '\n');
    }
}
