#include "setup/rules.h"

#include "base/asset.h"
#include "base/file.h"
#include "template/format.h"
#include "template/tidy.h"

#include <regex.h>

#define BUILT_IN "src/setup/rules.yaml"

enum { FORMAT = 1 };

static const char *tidy_pattern(char **text)
{
    regex_t pattern;
    if (regcomp(&pattern, *text, REG_EXTENDED) != 0)
        return "a POSIX extended regular expression";
    regfree(&pattern);
    return NULL;
}

#define RECORD struct probe
static const struct schema_field probe_fields[] = {
    FIELD("file", file, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("key", key, TEXT, 0, tidy_line),
    FIELD("match", match, TEXT, 0, tidy_pattern),
    FIELD("unless", unless, TEXT, 0, tidy_pattern),
    FIELD("group", group, NUMBER, FIELD_POSITIVE),
    FIELD("value", value, TEXT, 0, tidy_line),
    {0},
};

static bool read_name(void *record, const struct yaml_node *node, struct diagnostics *found)
{
    if (node->kind != YAML_MAP)
        schema_read_field(probe_fields, node, record, found);
    return node->kind != YAML_MAP;
}

static const struct schema probe_schema = {sizeof(RECORD), probe_fields, read_name};
#undef RECORD

#define RECORD struct version_rule
static const struct schema_field version_fields[] = {
    FIELD("tool", tool, TEXT, FIELD_REQUIRED, tidy_name),
    FIELD("parameter", parameter, TEXT, 0, tidy_name),
    FIELD("from", from, LIST, FIELD_REQUIRED, .schema = &probe_schema),
    {0},
};

static const struct schema version_schema = {sizeof(RECORD), version_fields};
#undef RECORD

#define RECORD struct setup_rule
static const struct schema_field rule_fields[] = {
    FIELD("name", name, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("kind", kind, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("when", when, LIST, .schema = &probe_schema),
    FIELD("needs", needs, LIST, .schema = &probe_schema),
    FIELD("unless", unless, LIST, .schema = &probe_schema),
    FIELD("locked", locked, BOOL, 0),
    FIELD("tools", tools, TEXTS, 0, tidy_name),
    FIELD("program", program, TEXT, 0, tidy_name),
    FIELD("run", run, TEXTS, 0),
    FIELD("files", files, TEXTS, 0, tidy_line),
    FIELD("path", path, TEXT, 0, tidy_guest_path),
    FIELD("test", test, TEXT, 0, tidy_line),
    FIELD("test-when", test_when, LIST, .schema = &probe_schema),
    {0},
};

static const struct schema rule_schema = {sizeof(RECORD), rule_fields};
#undef RECORD

#define RECORD struct setup_rules
static const struct schema_field file_fields[] = {
    FIELD("version", version, NUMBER, FIELD_POSITIVE),
    FIELD("skip", skip, TEXTS, 0, tidy_line),
    FIELD("versions", versions, LIST, .schema = &version_schema),
    FIELD("rules", items, LIST, .schema = &rule_schema),
    {0},
};

static const struct schema file_schema = {sizeof(RECORD), file_fields};
#undef RECORD

static bool add_file(struct setup_rules *rules, const struct yaml_tree *tree, struct error *error)
{
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    if (!tree)
        return false;
    const struct yaml_node *root = yaml_root(tree);
    if (!yaml_is_absent(root))
        schema_read(&file_schema, root, rules, &found);
    if (rules->version > FORMAT)
        return yaml_error(root, error, "Upgrade Coppice.", "this is version %ld of the format",
                          rules->version);
    const struct diagnostic *first = found.items;
    return !found.count || error_set(error, first->remedy, "%s:%d:%d: %s", first->file, first->line,
                                     first->column, first->message);
}

bool setup_rules_load(struct setup_rules *rules, const struct paths *paths, struct error *error)
{
    AUTO_FREE char *own = mem_printf("%s/setup.yaml", paths->config);
    const char *text = asset_text(BUILT_IN);
    if (file_exists(own) && !add_file(rules, rules->trees[0] = yaml_load(own, error), error))
        return false;
    return add_file(rules, rules->trees[1] = yaml_parse(BUILT_IN, text, strlen(text), error),
                    error);
}

void setup_rules_free(struct setup_rules *rules)
{
    schema_free(&file_schema, rules);
    yaml_tree_free(rules->trees[0]);
    yaml_tree_free(rules->trees[1]);
    *rules = (struct setup_rules){0};
}
