#include "setup/survey.h"

#include "base/file.h"
#include "base/text.h"

#include <fnmatch.h>
#include <jansson.h>
#include <regex.h>
#include <sys/stat.h>

/* Of a lock file, the start is enough. */
enum { READ_LIMIT = 1 << 20, MOST_GROUPS = 10, MOST_DEPTH = 2, MOST_INNER_PARTS = 8 };

struct folder {
    char *path; /* as in struct part */
    struct strv names;
};

struct surveyor {
    const struct setup_rules *rules;
    const char *root;
    ARRAY_OF(struct folder) folders; /* the top first, and each before those in it */
    struct survey survey;
};

/* What is looked for is ASCII, so this reads UTF-16 too. A symlink could lead to any host file. */
static char *read_text(const char *path)
{
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf text = {0};
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        file_read(path, READ_LIMIT, &bytes, NULL);
    for (size_t i = 0; i < bytes.length; i++)
        if ((signed char)bytes.data[i] > 0 && bytes.data[i] != '\r')
            buf_add_char(&text, bytes.data[i]);
    return mem_strdup(buf_text(&text));
}

static char *read_key(struct survey *survey, const char *path, const char *text, const char *key)
{
    json_error_t fault;
    json_auto_t *whole = json_loads(text, 0, &fault);
    if (!whole && !survey->unreadable)
        survey->unreadable =
            mem_printf("%s:%d is not JSON (%s), so it was not read", path, fault.line, fault.text);
    AUTO_STRV struct strv names = strv_pieces(key, ".");
    const json_t *value = whole;
    EACH (name, names.items, names.count)
        value = json_object_get(value, *name);
    return mem_strdup(json_string_value(value));
}

/* NULL if it does not match. */
static char *capture(const char *source, const char *text, long group)
{
    regex_t pattern;
    regmatch_t groups[MOST_GROUPS];
    if (regcomp(&pattern, source, REG_EXTENDED | REG_NEWLINE) != 0)
        return NULL;
    bool found = regexec(&pattern, text, MOST_GROUPS, groups, 0) == 0;
    regfree(&pattern);
    regmatch_t span = groups[CLAMP(group, 1, MOST_GROUPS - 1)];
    return !found ? NULL : mem_strndup(text + MAX(span.rm_so, 0), span.rm_eo - span.rm_so);
}

static char *try_file(struct survey *survey, const struct probe *probe, const char *path)
{
    if (!probe->key && !probe->match && !probe->unless)
        return mem_strdup(text_or(probe->value, ""));
    AUTO_FREE char *whole = read_text(path);
    AUTO_FREE char *text =
        probe->key ? read_key(survey, path, whole, probe->key) : mem_strdup(whole);
    AUTO_FREE char *against = text && probe->unless ? capture(probe->unless, text, 1) : NULL;
    if (!text || against)
        return NULL;
    AUTO_FREE char *value =
        probe->match ? capture(probe->match, text, probe->group) : mem_strdup("");
    return value ? mem_strdup(text_or(probe->value, value)) : NULL;
}

/* The file for which the first of them holds, or NULL. `value` is optional. */
static char *find(struct surveyor *surveyor, const struct folder *folder,
                  const struct probes *probes, char **value)
{
    EACH (probe, probes->items, probes->count) {
        EACH (name, folder->names.items, folder->names.count) {
            if (fnmatch(probe->file, *name, 0) != 0)
                continue;
            AUTO_FREE char *path = mem_printf("%s/%s%s", surveyor->root, folder->path, *name);
            AUTO_FREE char *found = try_file(&surveyor->survey, probe, path);
            if (found && value)
                mem_replace(value, found);
            if (found)
                return mem_printf("%s%s", folder->path, *name);
        }
    }
    return NULL;
}

static bool holds(struct surveyor *surveyor, const struct folder *folder,
                  const struct probes *probes)
{
    AUTO_FREE char *file = find(surveyor, folder, probes, NULL);
    return file || !probes->count;
}

static void need_tool(struct surveyor *surveyor, const struct folder *folder, const char *name)
{
    struct survey *survey = &surveyor->survey;
    EACH (known, survey->tools.items, survey->tools.count)
        if (text_equal(known->name, name))
            return;
    struct needed_tool tool = {name};
    EACH (version, surveyor->rules->versions.items, surveyor->rules->versions.count) {
        if (tool.evidence || !text_equal(version->tool, name))
            continue;
        tool.parameter = text_or(version->parameter, "version");
        tool.evidence = find(surveyor, folder, &version->from, &tool.value);
        if (!tool.evidence)
            tool.evidence = find(surveyor, surveyor->folders.items, &version->from, &tool.value);
    }
    ARRAY_PUSH(survey->tools.items, survey->tools.count) = tool;
}

/* The nearest part of that kind, at or above the folder. */
static const struct part *find_outer(const struct survey *survey, const char *kind,
                                     const char *path)
{
    for (size_t i = survey->parts.count; i-- > 0;) {
        const struct part *part = &survey->parts.items[i];
        if (text_equal(part->rule->kind, kind) && text_starts(path, part->folder))
            return part;
    }
    return NULL;
}

static size_t count_inner(const struct survey *survey)
{
    size_t count = 0;
    EACH (part, survey->parts.items, survey->parts.count)
        count += *part->folder != '\0';
    return count;
}

static void try_rule(struct surveyor *surveyor, const struct folder *folder,
                     const struct setup_rule *rule)
{
    struct survey *survey = &surveyor->survey;
    const struct part *outer = find_outer(survey, rule->kind, folder->path);
    if (outer && (!rule->locked || text_equal(outer->folder, folder->path)))
        return;
    AUTO_FREE char *evidence = find(surveyor, folder, &rule->when, NULL);
    if (!evidence || !holds(surveyor, folder, &rule->needs) ||
        (rule->unless.count && holds(surveyor, folder, &rule->unless)))
        return;
    if (count_inner(survey) == MOST_INNER_PARTS) {
        if (!strv_contains(&survey->passed_over, folder->path))
            strv_add(&survey->passed_over, folder->path);
        return;
    }
    bool has_test =
        rule->test && !(outer && outer->has_test) && holds(surveyor, folder, &rule->test_when);
    ARRAY_PUSH(survey->parts.items, survey->parts.count) =
        (struct part){rule, mem_strdup(folder->path), mem_strdup(evidence), has_test};
    EACH (tool, rule->tools.items, rule->tools.count)
        need_tool(surveyor, folder, *tool);
}

/* A folder's name goes into a template and a script, so an odd one is left out. */
static bool is_wanted(const struct setup_rules *rules, const char *path)
{
    AUTO_STRV struct strv names = strv_pieces(path, "/");
    AUTO_FREE char *safe = text_safe(path, TEXT_ONE_LINE);
    EACH (name, names.items, names.count)
        EACH (skipped, rules->skip.items, rules->skip.count)
            if (fnmatch(*skipped, *name, FNM_CASEFOLD) == 0)
                return false;
    return names.count <= MOST_DEPTH && text_equal(safe, path) && !strpbrk(path, "*?[\\");
}

static int by_folder(const void *a, const void *b)
{
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    size_t one = basename(first) - first, other = basename(second) - second;
    int order = memcmp(first, second, MIN(one, other));
    return order ? order : one != other ? (one < other ? -1 : 1) : strcmp(first, second);
}

static void group_files(struct surveyor *surveyor, const struct strv *files)
{
    AUTO_STRV struct strv sorted = strv_copy(strv_list(files));
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, by_folder);
    struct folder *last = &ARRAY_PUSH(surveyor->folders.items, surveyor->folders.count);
    last->path = mem_strdup("");
    EACH (file, sorted.items, sorted.count) {
        AUTO_FREE char *path = mem_strndup(*file, basename(*file) - *file);
        if (!text_equal(path, last->path)) {
            last = &ARRAY_PUSH(surveyor->folders.items, surveyor->folders.count);
            last->path = mem_strdup(path);
        }
        strv_add(&last->names, basename(*file));
    }
}

struct survey survey_take(const struct setup_rules *rules, const char *root,
                          const struct strv *files)
{
    struct surveyor surveyor = {rules, root};
    group_files(&surveyor, files);
    EACH (folder, surveyor.folders.items, surveyor.folders.count)
        if (is_wanted(rules, folder->path))
            EACH (rule, rules->items, rules->count)
                try_rule(&surveyor, folder, rule);
    EACH (folder, surveyor.folders.items, surveyor.folders.count) {
        free(folder->path);
        strv_free(&folder->names);
    }
    free(surveyor.folders.items);
    return surveyor.survey;
}

void survey_free(struct survey *survey)
{
    EACH (part, survey->parts.items, survey->parts.count) {
        free(part->folder);
        free(part->evidence);
    }
    EACH (tool, survey->tools.items, survey->tools.count) {
        free(tool->value);
        free(tool->evidence);
    }
    free(survey->parts.items);
    free(survey->tools.items);
    strv_free(&survey->passed_over);
    free(survey->unreadable);
}
