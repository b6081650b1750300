#include "broker/telemetry.h"

#include "base/asset.h"
#include "base/record.h"
#include "base/yaml.h"
#include "broker/preset.h"
#include "link/frame.h"

static struct yaml_tree *load(void)
{
    const char *text = asset_text("src/broker/telemetry.yaml");
    return yaml_parse("telemetry.yaml", text, strlen(text), NULL);
}

static const struct yaml_node *find(const struct yaml_tree *tree, const json_t *service,
                                    const char *key)
{
    static const struct yaml_node nothing = {0};
    const struct yaml_node *node =
        yaml_get(yaml_get(yaml_root(tree), record_text_or(service, "name", "")), key);
    return node ? node : &nothing;
}

void telemetry_add_quiet_rules(const json_t *services, json_t *rules)
{
    AUTO_YAML struct yaml_tree *tree = load();
    for (size_t i = 0; i < json_array_size(services); i++) {
        const struct yaml_node *quiet = find(tree, json_array_get(services, i), "quiet");
        for (size_t k = 0; k < quiet->count; k++)
            preset_add_rule(rules, quiet->items[k]->text);
    }
}

void telemetry_add_switches(const json_t *services, struct buf *fields)
{
    AUTO_YAML struct yaml_tree *tree = load();
    for (size_t i = 0; i < json_array_size(services); i++) {
        const struct yaml_node *env = find(tree, json_array_get(services, i), "env");
        const struct yaml_node *files = find(tree, json_array_get(services, i), "files");
        for (size_t k = 0; k < env->count; k++)
            frame_add_field(fields, "default-env", env->items[k]->text);
        for (size_t k = 0; k < files->count; k++) {
            AUTO_FREE char *file = mem_printf("%s=%s", files->keys[k]->text, files->items[k]->text);
            frame_add_field(fields, "default-file", file);
        }
    }
}
