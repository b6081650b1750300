/* The records that templates and tools have in common. */
#include "template/format.h"

#include "template/tidy.h"

#define RECORD struct packages
static const struct schema_field package_fields[] = {
    FIELD("any", any, TEXTS, FIELD_HIDDEN | FIELD_UNORDERED, tidy_argument),
    FIELD("apt", apt, TEXTS, FIELD_UNORDERED, tidy_argument),
    FIELD("dnf", dnf, TEXTS, FIELD_UNORDERED, tidy_argument),
    {0},
};

/* Names for every family, among which a map gives those that differ. */
static bool read_package_list(void *record, const struct yaml_node *node, struct diagnostics *found)
{
    if (node->kind == YAML_MAP)
        return false;
    if (node->kind != YAML_LIST)
        schema_read_field(&package_fields[0], node, record, found);
    struct packages *packages = record;
    for (size_t i = 0; i < node->count; i++) {
        schema_read(&format_packages, node->items[i], record, found);
        if (packages->any.count + packages->apt.count + packages->dnf.count > SCHEMA_MAX_ITEMS) {
            diagnostics_error(found, node, NULL, "more than %d packages", SCHEMA_MAX_ITEMS);
            break;
        }
    }
    packages->node = node;
    return true;
}

const struct schema format_packages = {sizeof(RECORD), package_fields, read_package_list};
#undef RECORD

#define RECORD struct package_repo
static const struct schema_field package_repo_fields[] = {
    FIELD("type", type, CHOICE, FIELD_REQUIRED, .choices = LIST("copr")),
    FIELD("name", name, TEXT, FIELD_REQUIRED, tidy_argument),
    {0},
};

const struct schema format_package_repo = {sizeof(RECORD), package_repo_fields};
#undef RECORD

#define RECORD struct tool_ref
static const struct schema_field tool_ref_fields[] = {
    FIELD("name", name, TEXT, FIELD_HIDDEN, tidy_name),
    FIELD("values", values, PAIRS, FIELD_HIDDEN | FIELD_VERBATIM),
    {0},
};

static bool read_tool_ref(void *record, const struct yaml_node *node, struct diagnostics *found)
{
    size_t errors = found->errors;
    if (node->kind == YAML_SCALAR) {
        schema_read_field(&tool_ref_fields[0], node, record, found);
    } else if (node->kind == YAML_MAP && node->count == 1) {
        schema_read_field(&tool_ref_fields[0], node->keys[0], record, found);
        schema_read_field(&tool_ref_fields[1], node->items[0], record, found);
    }
    if (!((struct tool_ref *)record)->name && errors == found->errors)
        diagnostics_error(found, node, "Indent parameters further than the tool's name.",
                          "expected a tool's name, or \"NAME: {PARAMETER: VALUE}\"");
    return true;
}

const struct schema format_tool_ref = {sizeof(RECORD), tool_ref_fields, read_tool_ref};
#undef RECORD

#define RECORD struct env_entry
static const struct schema_field env_fields[] = {
    FIELD("line", line, TEXT, FIELD_HIDDEN | FIELD_VERBATIM),
    FIELD("name", name, TEXT, FIELD_REQUIRED, tidy_variable),
    FIELD("value", value, TEXT, FIELD_VERBATIM, tidy_line),
    FIELD("strategy", strategy, CHOICE,
          .choices = LIST("set", "set-if-unset", "prepend", "append")),
    FIELD("separator", separator, TEXT, FIELD_VERBATIM, tidy_line),
    {0},
};

static bool read_env_line(void *record, const struct yaml_node *node, struct diagnostics *found)
{
    if (node->kind == YAML_SCALAR) {
        schema_read_field(&env_fields[0], node, record, found);
        return true;
    }
    if (yaml_get(node, "name") || yaml_get(node, "value"))
        return false;
    diagnostics_error(found, node, "Write each variable as \"- {name: NAME, value: VALUE}\".",
                      "expected a variable's \"name\" and \"value\"");
    return true;
}

static void finish_env(void *record, struct diagnostics *found)
{
    struct env_entry *entry = record;
    if (entry->line) {
        size_t word = strcspn(entry->line, " =");
        if (entry->line[word] == '=')
            diagnostics_warn(found, entry->node, "Put \"export\" before it.",
                             "programs will not see this variable");
        return;
    }
    const struct yaml_node *value = yaml_get(entry->node, "value");
    if (!value)
        diagnostics_error(found, entry->node, NULL, "\"value\" is missing");
    else if (!entry->value)
        entry->value = mem_strdup(value->text);
    if (!entry->separator)
        entry->separator = mem_strdup(" ");
}

const struct schema format_env = {sizeof(RECORD), env_fields, read_env_line, finish_env};
#undef RECORD

#define RECORD struct skills
static const struct schema_field skills_fields[] = {
    FIELD("list", list, TEXTS, FIELD_UNORDERED, tidy_git_url),
    FIELD("repo", repo, TEXT, 0, tidy_git_url),
    FIELD("ref", ref, TEXT, 0, tidy_argument),
    FIELD("commit", commit, TEXT, 0, tidy_argument),
    FIELD("path", path, TEXT, 0, tidy_argument),
    {0},
};

static bool read_skill_list(void *record, const struct yaml_node *node, struct diagnostics *found)
{
    if (node->kind != YAML_MAP)
        schema_read_field(&skills_fields[0], node, record, found);
    return node->kind != YAML_MAP;
}

const struct schema format_skills = {sizeof(RECORD), skills_fields, read_skill_list};
#undef RECORD
