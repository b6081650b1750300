#include "mcp/policy.h"

#include "base/config.h"

enum { USUAL_LIMIT = 8, HIGHEST_LIMIT = 1000 };

bool mcp_policy_load(struct mcp_policy *policy, const struct paths *paths, struct error *error)
{
    *policy = (struct mcp_policy){.max_instances = USUAL_LIMIT, .max_tasks = USUAL_LIMIT};
    const struct yaml_node *mcp;
    if (!config_read(paths, "mcp", &mcp, error) || !yaml_expect(mcp, YAML_MAP, error))
        return false;
    AUTO_STRV struct strv unknown = {0};
    if (!yaml_is_absent(mcp))
        yaml_check_keys(
            mcp,
            LIST("templates", "max-instances", "max-concurrent-tasks", "checkout", "summary-model"),
            &unknown);
    if (unknown.count)
        return error_set(error, "The user must mend config.yaml.", "%s", unknown.items[0]);
    const char *model = "haiku";
    bool ok = yaml_read_texts(yaml_get(mcp, "templates"), &policy->templates, error) &&
              yaml_read_int(yaml_get(mcp, "max-instances"), 0, HIGHEST_LIMIT,
                            &policy->max_instances, error) &&
              yaml_read_int(yaml_get(mcp, "max-concurrent-tasks"), 0, HIGHEST_LIMIT,
                            &policy->max_tasks, error) &&
              yaml_read_bool(yaml_get(mcp, "checkout"), &policy->checkout, error) &&
              yaml_read_text(yaml_get(mcp, "summary-model"), &model, error);
    policy->summary_model = mem_strdup(model);
    return ok;
}

void mcp_policy_free(struct mcp_policy *policy)
{
    strv_free(&policy->templates);
    free(policy->summary_model);
}
