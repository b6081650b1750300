/* The one table of keys that are read but have no effect. To honour a key, delete its row. */
#include "template/support.h"

#include "base/text.h"
#include "template/format.h"

static const struct {
    const struct schema *schema;
    const char *key;
    const char *outcome;
} ignored_keys[] = {
    {&format_template, "vm_image_url", "has no effect: a VM boots the same files as a container"},
    {&format_template, "vm_image_sha256",
     "has no effect: a VM boots the same files as a container"},
    {&format_template, "coordinator",
     "has no effect: no branch can control others, and `coppice mcp` runs on the host"},
    {&format_proxy_setting, "check", "has no effect: `account add` does not try a key out"},
    {&format_tool, "feature", "has no effect: a tool that is named is always installed"},
    {&format_action, "shell_menu", "has no effect: the dashboard lists every action"},
    {&format_action, "shortcut", "has no effect: the dashboard lists every action"},
};

static const char *const isx_tools[] = {
    "agent-cli-tools", "antigravity",  "atlassian-mcp", "bob",  "copilot", "graalvm", "headroom",
    "herdr",           "idea-backend", "jasolo",        "mvnd", "mvnd-1",  "orca",    "rex",
    "starship",        "typesafe",     "vscode-remote", "zmx",
};

static bool asks_nothing(const struct yaml_node *value)
{
    bool on = true;
    yaml_read_bool(value, &on, NULL);
    return yaml_is_absent(value) || !on || (!value->text && !value->count);
}

void support_check_key(const struct schema *schema, const struct yaml_node *key,
                       const struct yaml_node *value, struct diagnostics *found)
{
    EACH (ignored, ignored_keys, COUNT(ignored_keys))
        if (ignored->schema == schema && text_equal(ignored->key, key->text) &&
            !asks_nothing(value))
            diagnostics_warn(found, key, NULL, "\"%s\" %s", key->text, ignored->outcome);
}

bool support_is_isx_tool(const char *name)
{
    for (size_t i = 0; i < COUNT(isx_tools); i++)
        if (text_equal(isx_tools[i], name))
            return true;
    return false;
}
