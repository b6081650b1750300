#include "broker/telemetry.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/egress.h"
#include "broker/policy/preset.h"
#include "link/frame.h"
#include "template/agent_file.h"

/* A service also stands for its own agent, which may well be installed by hand. */
static bool has_agent(const struct branch *branch, const struct agent_file *agent)
{
    const struct egress *egress = egress_settings(branch);
    EACH_ITEM (service, egress->services) {
        if (agent->tool && text_equal(record_text(service, "tool"), agent->tool))
            return true;
    }
    return agent->tool && strv_contains(&egress->tools, agent->tool);
}

static struct agent_files load_agents(const struct branch *branch)
{
    const struct egress *egress = egress_settings(branch);
    return egress->tools.count || json_array_size(egress->services)
               ? agent_files_load(branch->core->paths->config)
               : (struct agent_files){0};
}

void telemetry_add_quiet_rules(const struct branch *branch, json_t *rules)
{
    AUTO_AGENT_FILES struct agent_files agents = load_agents(branch);
    AUTO_STRV struct strv texts = {0};
    EACH (agent, agents.items, agents.count)
        if (has_agent(branch, agent))
            yaml_read_texts(agent_file_get_kept(agent, "quiet"), &texts, NULL);
    EACH (text, texts.items, texts.count)
        preset_add_rule(rules, *text);
}

static void add_pairs(const struct yaml_node *map, const char *field, struct buf *fields)
{
    for (size_t i = 0; map && i < map->count; i++) {
        AUTO_FREE char *pair = mem_printf("%s=%s", map->keys[i]->text, map->items[i]->text);
        frame_add_field(fields, field, pair);
    }
}

void telemetry_add_switches(const struct branch *branch, struct buf *fields)
{
    AUTO_AGENT_FILES struct agent_files agents = load_agents(branch);
    EACH (agent, agents.items, agents.count) {
        const struct yaml_node *defaults =
            has_agent(branch, agent) ? agent_file_get_kept(agent, "defaults") : NULL;
        add_pairs(yaml_get(defaults, "env"), "default-env", fields);
        add_pairs(yaml_get(defaults, "files"), "default-file", fields);
    }
}
