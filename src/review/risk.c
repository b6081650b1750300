#include "review/risk.h"

#include "base/text.h"
#include "review/rules.h"

#include <ctype.h>
#include <fnmatch.h>
#include <utf8proc.h>

enum check { CHECK_NONE = -1, CHECK_EXECUTABLE, CHECK_SYMLINK, CHECK_SUBMODULE, CHECK_INVISIBLE };

struct risk_rule {
    char *reason;
    struct strv paths, lines;
    int check;
};

struct risk_rules {
    struct risk_rule *items;
    size_t count;
    struct strv shown_submodules;
};

static bool read_rule(void *user, const struct yaml_node *node, struct error *error)
{
    struct risk_rules *rules = user;
    struct risk_rule *rule = &ARRAY_PUSH(rules->items, rules->count);
    const char *reason = NULL;
    rule->check = CHECK_NONE;
    if (!yaml_only_keys(node, LIST("reason", "paths", "lines", "check"), error) ||
        !yaml_read_text(yaml_get(node, "reason"), &reason, error) ||
        !yaml_read_texts(yaml_get(node, "paths"), &rule->paths, error) ||
        !yaml_read_texts(yaml_get(node, "lines"), &rule->lines, error) ||
        !yaml_read_choice(yaml_get(node, "check"),
                          LIST("executable", "symlink", "submodule", "invisible"), &rule->check,
                          error))
        return false;
    if (!reason || (!rule->paths.count && !rule->lines.count && rule->check == CHECK_NONE))
        return yaml_error(node, error, "Give it a reason, and paths, lines or a check.",
                          "this rule is incomplete");
    rule->reason = text_safe(reason, TEXT_ONE_LINE);
    return true;
}

struct risk_rules *risk_load(const char *config_dir, struct error *error)
{
    struct risk_rules *rules = mem_alloc(sizeof *rules);
    if (!rules_load(config_dir, "risks.yaml", read_rule, rules, error))
        risk_cleanup(&rules);
    return rules;
}

void risk_cleanup(struct risk_rules **rules)
{
    for (size_t i = 0; *rules && i < (*rules)->count; i++) {
        free((*rules)->items[i].reason);
        strv_free(&(*rules)->items[i].paths);
        strv_free(&(*rules)->items[i].lines);
    }
    if (*rules) {
        free((*rules)->items);
        strv_free(&(*rules)->shown_submodules);
    }
    free(*rules);
    *rules = NULL;
}

/* In a UTF-8 locale fnmatch() is slow, and the first letter rules out nearly every pattern. */
static bool may_match(const char *pattern, const char *path)
{
    return !isascii(*pattern) || !isascii(*path) || strchr("*?[\\", *pattern) ||
           (*pattern | 0x20) == (*path | 0x20);
}

/* A pattern matches at any depth, in any case, and also everything below what it names. */
static bool path_matches(const struct strv *patterns, const char *path)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/'), tail = tail ? tail + 1 : NULL)
        EACH (pattern, patterns->items, patterns->count)
            if (may_match(*pattern, tail) &&
                fnmatch(*pattern, tail, FNM_PATHNAME | FNM_LEADING_DIR | FNM_CASEFOLD) == 0)
                return true;
    return false;
}

/* Content that the patch does not show may hold anything. */
static bool adds_text(const struct strv *texts, const struct patch *patch,
                      const struct patch_file *file)
{
    size_t count;
    const struct patch_line *lines = patch_lines_of(patch, file, &count);
    EACH (line, lines, count)
        for (size_t k = 0; line->sign == '+' && k < texts->count; k++)
            if (memmem(line->text, line->length, texts->items[k], strlen(texts->items[k])))
                return true;
    return file->new_mode && (file->binary || file->old_path || file->new_mode == MODE_SYMLINK);
}

bool risk_is_invisible(int32_t code)
{
    return code >= 0x80 &&
           (utf8proc_category(code) == UTF8PROC_CATEGORY_CF ||
            utf8proc_get_property(code)->ignorable || code == 0x2028 || code == 0x2029);
}

/* One joiner or variation selector after a visible non-ASCII character is how scripts are spelt. */
static int32_t find_invisible(const char *text, size_t length, bool starts_file)
{
    int32_t previous = 0;
    for (size_t at = 0; at < length;) {
        int32_t code = (unsigned char)text[at];
        bool mark = starts_file && at == 0;
        at += code < 0x80 ? 1 : text_decode(text + at, length - at, &code);
        bool joins = code == 0x200c || code == 0x200d, varies = code == 0xfe0e || code == 0xfe0f;
        bool spelling = (joins || varies) && previous >= 0x80 &&
                        (!risk_is_invisible(previous) || (joins && previous == 0xfe0f));
        if (risk_is_invisible(code) && !spelling && !(mark && code == 0xfeff))
            return code;
        previous = code;
    }
    return 0;
}

static bool adds_invisible(const struct patch *patch, const struct patch_file *file,
                           struct buf *detail)
{
    int32_t code = file->new_mode ? find_invisible(file->path, strlen(file->path), false) : 0;
    if (code)
        buf_printf(detail, " (U+%04X in its name)", code);
    size_t count;
    const struct patch_line *lines = patch_lines_of(patch, file, &count);
    for (size_t i = 0; !code && i < count; i++)
        if (lines[i].sign == '+' &&
            (code = find_invisible(lines[i].text, lines[i].length, lines[i].new_number == 1)))
            buf_printf(detail, " (U+%04X on line %d)", code, lines[i].new_number);
    return code;
}

/* A ".." after a name is refused too, since that name could itself be a link. */
bool risk_link_escapes(const char *path, const char *target)
{
    AUTO_STRV struct strv folders = {0};
    AUTO_STRV struct strv steps = {0};
    strv_split(&folders, path, "/");
    strv_split(&steps, target, "/");
    size_t depth = folders.count ? folders.count - 1 : 0;
    EACH (step, steps.items, steps.count) {
        if (text_equal(*step, "..") ? depth-- == 0 : !strcasecmp(*step, ".git"))
            return true;
        if (!text_equal(*step, "..") && !text_equal(*step, "."))
            depth = 0;
    }
    return *target == '/';
}

static bool is_escaping_link(const struct patch *patch, const struct patch_file *file,
                             struct buf *detail)
{
    if (file->new_mode != MODE_SYMLINK)
        return false;
    size_t count;
    const struct patch_line *lines = patch_lines_of(patch, file, &count);
    AUTO_BUF struct buf target = {0};
    EACH (line, lines, count)
        if (line->new_number)
            buf_printf(&target, "%s%.*s", target.length ? "\n" : "", line->length, line->text);
    AUTO_FREE char *safe = text_safe(buf_text(&target), TEXT_ONE_LINE);
    buf_printf(detail, " (%s)", *safe && strlen(safe) < 200 ? safe : "its target is not shown");
    return !target.length || risk_link_escapes(file->path, target.data);
}

static bool passes_check(int check, const struct patch *patch, const struct patch_file *file,
                         struct buf *detail)
{
    switch (check) {
    case CHECK_EXECUTABLE:
        return file->new_mode == MODE_EXECUTABLE &&
               (file->old_mode != MODE_EXECUTABLE || file->old_path);
    case CHECK_SYMLINK:
        return is_escaping_link(patch, file, detail);
    case CHECK_SUBMODULE:
        return file->new_mode == MODE_SUBMODULE;
    case CHECK_INVISIBLE:
        return adds_invisible(patch, file, detail);
    default:
        return true;
    }
}

struct strv *risk_shown_submodules(struct risk_rules *rules)
{
    strv_free(&rules->shown_submodules);
    return &rules->shown_submodules;
}

char *risk_judge(const struct risk_rules *rules, const struct patch *patch,
                 const struct patch_file *file)
{
    AUTO_STRV struct strv reasons = {0};
    EACH (rule, rules->items, rules->count) {
        AUTO_BUF struct buf detail = {0};
        if (rule->check == CHECK_SUBMODULE && strv_contains(&rules->shown_submodules, file->path))
            continue;
        if ((!rule->paths.count || path_matches(&rule->paths, file->path) ||
             path_matches(&rule->paths, file->old_path)) &&
            (!rule->lines.count || adds_text(&rule->lines, patch, file)) &&
            passes_check(rule->check, patch, file, &detail))
            strv_printf(&reasons, "%s%s", rule->reason, buf_text(&detail));
    }
    return reasons.count ? strv_join(&reasons, "; ") : NULL;
}
