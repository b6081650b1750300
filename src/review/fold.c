#include "review/fold.h"

#include "base/text.h"
#include "review/rules.h"

#include <fnmatch.h>

enum { MOST_HOSTS = 3, LONGEST_HOST = 80 };

struct fold_rule {
    char *reason;
    struct strv names, sources, unless;
    bool folds, also_new;
};

struct fold_rules {
    struct fold_rule *items;
    size_t count;
};

static bool read_rule(void *user, const struct yaml_node *node, struct error *error)
{
    struct fold_rules *rules = user;
    struct fold_rule *rule = &ARRAY_PUSH(rules->items, rules->count);
    const char *reason = "generated";
    rule->folds = true;
    if (!yaml_only_keys(node, LIST("reason", "names", "new", "fold", "sources", "unless"), error) ||
        !yaml_read_text(yaml_get(node, "reason"), &reason, error) ||
        !yaml_read_bool(yaml_get(node, "new"), &rule->also_new, error) ||
        !yaml_read_bool(yaml_get(node, "fold"), &rule->folds, error) ||
        !yaml_read_texts(yaml_get(node, "names"), &rule->names, error) ||
        !yaml_read_texts(yaml_get(node, "sources"), &rule->sources, error) ||
        !yaml_read_texts(yaml_get(node, "unless"), &rule->unless, error))
        return false;
    rule->reason = text_safe(reason, TEXT_ONE_LINE);
    EACH (name, rule->names.items, rule->names.count)
        if (strchr(*name, '/'))
            return yaml_error(node, error, "Mark folders as linguist-generated in .gitattributes.",
                              "a name cannot have a slash");
    return rule->names.count ||
           yaml_error(node, error, "List the files under `names`.", "this rule names no file");
}

struct fold_rules *fold_load(const char *config_dir, struct error *error)
{
    struct fold_rules *rules = mem_alloc(sizeof *rules);
    if (rules_load(config_dir, "folds.yaml", read_rule, rules, error))
        return rules;
    fold_free(rules);
    return NULL;
}

void fold_free(struct fold_rules *rules)
{
    if (!rules)
        return;
    EACH (rule, rules->items, rules->count) {
        free(rule->reason);
        strv_free(&rule->names);
        strv_free(&rule->sources);
        strv_free(&rule->unless);
    }
    free(rules->items);
    free(rules);
}

/* In a UTF-8 locale fnmatch() is slow, and the last letter rules out nearly every pattern. */
static bool matches(const char *pattern, const char *name)
{
    const char *last = pattern + strlen(pattern) - (*pattern != '\0');
    return (strchr("*?]", *last) || text_ends(name, last)) && fnmatch(pattern, name, 0) == 0;
}

static const struct fold_rule *find_rule(const struct fold_rules *rules, const char *path)
{
    const char *name = basename(path);
    for (size_t i = rules->count; i-- > 0;)
        EACH (pattern, rules->items[i].names.items, rules->items[i].names.count)
            if (matches(*pattern, name))
                return &rules->items[i];
    return NULL;
}

static bool has_any(const struct patch_line *line, const struct strv *texts)
{
    EACH (text, texts->items, texts->count)
        if (memmem(line->text, line->length, *text, strlen(*text)))
            return true;
    return false;
}

/* Keeps any user name, by which an address can be made to look like another. */
static void add_hosts(const struct patch_line *line, struct strv *hosts)
{
    const char *end = line->text + line->length;
    for (const char *at = line->text;
         hosts->count <= MOST_HOSTS && (at = memmem(at, end - at, "://", 3));) {
        at += 3;
        AUTO_BUF struct buf host = {0};
        size_t length = strcspn(at, "/\"\r\n");
        text_add_safe(&host, at, MIN(length, LONGEST_HOST), TEXT_ONE_LINE);
        buf_add_text(&host, length > LONGEST_HOST ? "…" : "");
        if (host.length && !strv_contains(hosts, host.data))
            strv_add(hosts, host.data);
    }
}

char *fold_judge(const struct fold_rules *rules, const struct patch *patch,
                 const struct patch_file *file, enum fold_wish wish)
{
    static const struct fold_rule by_attribute = {"generated, says .gitattributes", .folds = true};
    const struct fold_rule *rule = find_rule(rules, file->path);
    if (wish == FOLD_WANTED && !(rule && rule->folds))
        rule = &by_attribute;
    unsigned mode = file->old_mode ? file->old_mode : MODE_FILE;
    if (!rule || !rule->folds || wish == FOLD_UNWANTED || !file->hunk_count || file->old_path ||
        (!file->old_mode && !rule->also_new) || (file->new_mode && file->new_mode != mode) ||
        (mode != MODE_FILE && mode != MODE_EXECUTABLE))
        return NULL;
    AUTO_STRV struct strv hosts = {0};
    size_t count;
    const struct patch_line *lines = patch_lines_of(patch, file, &count);
    EACH (line, lines, count) {
        if (line->sign == '+' && has_any(line, &rule->unless))
            return NULL;
        if (line->sign == '+' && has_any(line, &rule->sources))
            add_hosts(line, &hosts);
    }
    if (hosts.count > MOST_HOSTS)
        return NULL;
    AUTO_FREE char *listed = strv_join(&hosts, ", ");
    return mem_printf("%s%s%s", rule->reason, hosts.count ? ", adds downloads from " : "", listed);
}

static const char *next_value(const struct buf *printed, size_t *at)
{
    const char *field = "";
    for (int i = 0; i < 3; i++) { /* the path, the attribute and its value */
        field = buf_text(printed) + MIN(*at, printed->length);
        *at += strlen(field) + 1;
    }
    return field;
}

enum fold_wish fold_read_wish(const struct buf *printed, size_t *at)
{
    const char *diff = next_value(printed, at), *generated = next_value(printed, at);
    if (text_equal(generated, "unset") || text_equal(generated, "false"))
        return FOLD_UNWANTED;
    return text_equal(diff, "unset") || text_equal(generated, "set") ||
                   text_equal(generated, "true")
               ? FOLD_WANTED
               : FOLD_BY_RULES;
}
