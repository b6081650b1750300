/* The tool format: its keys, their defaults, and the checks that need only the one file. */
#include "template/format.h"

#include "base/nearest.h"
#include "base/text.h"
#include "template/json_merge.h"
#include "template/parameter.h"
#include "template/pattern.h"
#include "template/tidy.h"

#include <limits.h>

enum { MAX_PARAMETERS = 64 };

#define RECORD struct parameter
static const struct schema_field parameter_fields[] = {
    FIELD("name", name, TEXT, FIELD_HIDDEN | FIELD_REQUIRED, tidy_name),
    FIELD("type", type, CHOICE, .choices = LIST("string", "integer", "boolean", "enum")),
    FIELD("default", fallback, TEXT, FIELD_VERBATIM),
    FIELD("description", description, TEXT, 0),
    FIELD("pattern", pattern, TEXT, 0),
    FIELD("min", min, NUMBER, 0),
    FIELD("max", max, NUMBER, 0),
    FIELD("options", options, TEXTS, FIELD_VERBATIM),
    FIELD("optional", optional, BOOL, 0),
    FIELD("reconfigurable", reconfigurable, BOOL, 0),
    {0},
};

static const struct schema parameter_schema = {sizeof(RECORD), parameter_fields};
#undef RECORD

static void finish_parameter(struct parameter *parameter, struct diagnostics *found)
{
    static const struct {
        const char *key;
        enum parameter_type type;
    } typed[] = {{"pattern", PARAMETER_STRING},
                 {"min", PARAMETER_INTEGER},
                 {"max", PARAMETER_INTEGER},
                 {"options", PARAMETER_ENUM}};
    const struct yaml_node *node = parameter->node;
    EACH (option, typed, COUNT(typed))
        if (parameter->type != option->type && schema_given(node, option->key))
            diagnostics_warn(found, yaml_get(node, option->key), NULL,
                             "\"%s\" has no effect on a parameter of this type", option->key);
    if (!schema_given(node, "min"))
        parameter->min = INT_MIN;
    if (!schema_given(node, "max"))
        parameter->max = INT_MAX;
    if (parameter->pattern && pattern_match(parameter->pattern, "") == PATTERN_UNSUPPORTED)
        diagnostics_warn(found, yaml_get(node, "pattern"),
                         "Use classes, groups, alternatives and small repetitions only.",
                         "this pattern cannot be used, so values are not checked against it");
    if (parameter->type == PARAMETER_ENUM && !parameter->options.count)
        diagnostics_error(found, node, NULL, "an enum needs \"options\"");
    else if (parameter->fallback)
        parameter_check(parameter, &parameter->fallback, yaml_get(node, "default"), found);
}

#define RECORD struct tool_download
static const struct schema_field download_fields[] = {
    FIELD("url", url, TEXT, FIELD_REQUIRED, tidy_url),
    FIELD("sha256", sha256, TEXT, 0, tidy_sha256),
    FIELD("arch", arch, TEXT, 0, tidy_arch),
    FIELD("extract", extract, TEXT, 0, tidy_guest_path),
    FIELD("destination_file", destination_file, TEXT, 0, tidy_guest_path),
    FIELD("extract_in_container", extract_in_container, BOOL, FIELD_UNBUILT),
    FIELD("links", links, PAIRS, 0, tidy_guest_path),
    {0},
};

static void finish_download(void *record, struct diagnostics *found)
{
    struct tool_download *download = record;
    if (!download->extract && !download->destination_file)
        diagnostics_error(found, download->node, NULL,
                          "a download needs \"extract\" or \"destination_file\"");
    EACH (link, download->links.items, download->links.count)
        if (text_starts(link->key, "~/"))
            tidy_guest_path(&link->key);
}

static const struct schema download_schema = {sizeof(RECORD), download_fields,
                                              .finish = finish_download};
#undef RECORD

#define RECORD struct tool_file
static const struct schema_field file_fields[] = {
    FIELD("path", path, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("content", content, TEXT, FIELD_VERBATIM),
    FIELD("owner", owner, TEXT, 0, tidy_argument),
    FIELD("merge", merge, CHOICE, .choices = LIST("none", "json")),
    {0},
};

/* Content with parameters is checked once they are filled in. */
static void finish_file(void *record, struct diagnostics *found)
{
    const struct tool_file *file = record;
    if (!strstr(text_or(file->content, ""), "${" PARAMETER_PREFIX))
        format_check_merge(file, found);
}

void format_check_merge(const struct tool_file *file, struct diagnostics *found)
{
    AUTO_ERROR struct error error = {0};
    if (file->merge == MERGE_JSON && !json_merge_check(text_or(file->content, ""), &error))
        diagnostics_error(found, file->node, NULL, "the content to merge %s", error.message);
}

static const struct schema file_schema = {sizeof(RECORD), file_fields, .finish = finish_file};
#undef RECORD

#define RECORD struct tool_action
static const struct schema_field action_fields[] = {
    FIELD("id", id, TEXT, 0, tidy_line),
    FIELD("label", label, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("type", type, CHOICE, FIELD_REQUIRED,
          .choices = LIST("url", "command", "shell", "copy-to-clipboard")),
    FIELD("url", url, TEXT, 0, tidy_line),
    FIELD("command", command, TEXT, 0),
    FIELD("text", text, TEXT, 0),
    FIELD("expand", expand, CHOICE, .choices = LIST("none", "repos")),
    FIELD("requires_running", requires_running, BOOL, 0),
    FIELD("auto_return", auto_return, BOOL, 0),
    FIELD("shell_menu", shell_menu, BOOL, 0),
    FIELD("shortcut", shortcut, TEXT, 0),
    {0},
};

static void finish_action(void *record, struct diagnostics *found)
{
    struct tool_action *action = record;
    const char *const keys[] = {"url", "command", "command", "text"};
    const char *const values[] = {action->url, action->command, action->command, action->text};
    if (!values[action->type])
        diagnostics_error(found, action->node, NULL, "an action of this type needs \"%s\"",
                          keys[action->type]);
    else if (action->type == TOOL_ACTION_URL && !definition_is_url(action->url) &&
             !text_starts(action->url, "${"))
        diagnostics_warn(found, yaml_get(action->node, "url"), NULL,
                         "only http and https links are opened: this one will be copied instead");
    if (!schema_given(action->node, "requires_running"))
        action->requires_running = true;
}

const struct schema format_action = {sizeof(RECORD), action_fields, .finish = finish_action};
#undef RECORD

#define RECORD struct memory_amount
static const struct schema_field amount_fields[] = {
    FIELD("plus", plus, SIZE, 0),
    FIELD("parameter", parameter, TEXT, 0, tidy_name),
    {0},
};

static bool read_plain_size(void *record, const struct yaml_node *node, struct diagnostics *found)
{
    if (node->kind != YAML_MAP)
        schema_read_field(&amount_fields[0], node, record, found);
    return node->kind != YAML_MAP;
}

static const struct schema amount_schema = {sizeof(RECORD), amount_fields, read_plain_size};
#undef RECORD

#define RECORD struct tool_memory
static const struct schema_field memory_fields[] = {
    FIELD("resident", resident, RECORD, .schema = &amount_schema),
    FIELD("peak", peak, RECORD, .schema = &amount_schema),
    {0},
};

static const struct schema memory_schema = {sizeof(RECORD), memory_fields};
#undef RECORD

#define RECORD struct tool_resources
static const struct schema_field resource_fields[] = {
    FIELD("memory", memory, RECORD, .schema = &memory_schema),
    {0},
};

static const struct schema resources_schema = {sizeof(RECORD), resource_fields};
#undef RECORD

#define RECORD struct tool_def
static const struct schema_field tool_fields[] = {
    FIELD("name", name, TEXT, FIELD_REQUIRED, tidy_name),
    FIELD("description", description, TEXT, FIELD_UNBUILT),
    /* The fingerprint takes these two as they are resolved. */
    FIELD("requires", required, LIST, FIELD_UNBUILT, .schema = &format_tool_ref),
    FIELD("parameters", parameters, NAMED, FIELD_UNBUILT, .schema = &parameter_schema),
    FIELD("packages", packages, RECORD, .schema = &format_packages),
    FIELD("package_repos", package_repos, LIST, .schema = &format_package_repo),
    FIELD("downloads", downloads, LIST, .schema = &download_schema),
    FIELD("run", run, TEXTS, FIELD_VERBATIM),
    FIELD("run_as_user", run_as_user, TEXTS, FIELD_VERBATIM),
    FIELD("files", files, LIST, .schema = &file_schema),
    FIELD("env", env, LIST, .schema = &format_env),
    FIELD("verify", verify, TEXT, 0),
    FIELD("verify_as_root", verify_as_root, BOOL, 0),
    FIELD("ready", ready, TEXT, FIELD_UNBUILT),
    FIELD("feature", feature, TEXT, FIELD_UNBUILT),
    FIELD("actions", actions, LIST, FIELD_UNBUILT, .schema = &format_action),
    FIELD("agent_note", agent_note, TEXT, 0),
    FIELD("skills", skills, RECORD, .schema = &format_skills),
    FIELD("proxy", proxy, RECORD, FIELD_UNBUILT, .schema = &format_proxy),
    FIELD("mcp", mcp, LIST, .schema = &format_mcp_server),
    FIELD("architectures", architectures, TEXTS, FIELD_UNBUILT, tidy_arch),
    FIELD("resources", resources, RECORD, FIELD_UNBUILT, .schema = &resources_schema),
    {0},
};

/* Warns of each ${param_NAME} below the node that will stay as it is. */
static void check_references(const struct yaml_node *node, const struct strv *names, bool filled,
                             struct diagnostics *found)
{
    for (size_t i = 0; i < node->count; i++)
        check_references(node->items[i], names, filled, found);
    for (const char *at = node->text; at && (at = strstr(at, "${" PARAMETER_PREFIX));) {
        at += strlen("${" PARAMETER_PREFIX);
        AUTO_FREE char *name = mem_strndup(at, strcspn(at, "}$\n"));
        if (!filled) {
            diagnostics_warn(found, node, NULL, "parameters are not filled in here");
            return;
        }
        if (!strv_contains(names, name)) {
            AUTO_FREE char *hint = nearest_hint(name, strv_list(names));
            diagnostics_warn(found, node, NULL, "the tool has no parameter \"%.80s\"%s", name,
                             hint);
            return;
        }
    }
}

static void check_amount(const struct tool_def *tool, const struct memory_amount *amount,
                         struct diagnostics *found)
{
    const struct parameter *parameter = parameter_find(tool, amount->parameter);
    if (amount->parameter &&
        !(parameter && parameter->fallback && text_parse_size(parameter->fallback, &(uint64_t){0})))
        diagnostics_error(found, amount->node, NULL,
                          "the tool has no parameter \"%s\" whose default is a size",
                          amount->parameter);
}

static void finish_tool(void *record, struct diagnostics *found)
{
    struct tool_def *tool = record;
    if (tool->parameters.count > MAX_PARAMETERS) {
        diagnostics_error(found, yaml_get(tool->node, "parameters"), NULL,
                          "more than %d parameters", MAX_PARAMETERS);
        return;
    }
    AUTO_STRV struct strv names = {0};
    EACH (parameter, tool->parameters.items, tool->parameters.count) {
        finish_parameter(parameter, found);
        strv_add(&names, parameter->name);
    }
    check_amount(tool, &tool->resources.memory.resident, found);
    check_amount(tool, &tool->resources.memory.peak, found);
    EACH (server, tool->mcp.items, tool->mcp.count)
        format_check_mcp_server(server, &tool->proxy, found);
    const struct strv filled = strv_borrow(
        LIST("run", "run_as_user", "files", "env", "verify", "ready", "actions", "mcp"));
    for (size_t i = 0; i < tool->node->count; i++) {
        const char *key = tool->node->keys[i]->text;
        if (schema_has_key(&format_tool, key) && !text_equal(key, "parameters"))
            check_references(tool->node->items[i], &names, strv_contains(&filled, key), found);
    }
}

const struct schema format_tool = {sizeof(RECORD), tool_fields, .finish = finish_tool};
#undef RECORD
