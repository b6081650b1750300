#include "mcp/instance.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "mcp/errand.h"
#include "mcp/presence.h"

enum { FORMAT = 1 };

json_t *instance_record(const struct branch *branch)
{
    json_t *record = branch ? json_object_get(branch->settings, "mcp") : NULL;
    return record_int(record, "version") == FORMAT ? record : NULL;
}

void instance_claim(struct branch *branch, json_t *fields)
{
    json_object_update_new(fields, json_pack("{si s[]}", "version", FORMAT, "tasks"));
    json_object_set_new(branch->settings, "mcp", fields);
    instance_refresh(branch);
}

bool instance_is_held_by(const struct branch *branch, const char *session)
{
    return session && text_equal(record_text(instance_record(branch), "session"), session);
}

bool instance_is_released(const struct branch *branch)
{
    const json_t *record = instance_record(branch);
    return record_bool(record, "kept") && !record_text(record, "session");
}

bool instance_save(struct branch *branch, struct error *error)
{
    instance_refresh(branch);
    return branch_save_if_recorded(branch, error);
}

void instance_refresh(struct branch *branch)
{
    json_t *record = instance_record(branch);
    if (!record)
        return;
    if (!mcp_presence_check(branch->core->paths, record_text(record, "session")))
        json_object_del(record, "session");
    json_t *tasks = json_array();
    size_t i;
    const json_t *errand;
    json_array_foreach (errand_list(branch), i, errand)
        if (!record_bool(errand, "foreground"))
            json_array_append_new(tasks,
                                  json_pack("{ss ss ss* ss sO*}", "id", record_text(errand, "id"),
                                            "title", record_text(errand, "title"), "agent",
                                            record_text(errand, "agent"), "state",
                                            errand_state(branch, errand), "exit_code",
                                            json_object_get(errand, "exit_code")));
    const char *state = record_bool(record, "kept")      ? "kept"
                        : record_text(record, "session") ? "held"
                                                         : "orphaned";
    json_auto_t *shown =
        json_pack("{ss ss? ss? so}", "state", state, "client", record_text(record, "client"),
                  "purpose", record_text(record, "purpose"), "tasks", tasks);
    if (!json_equal(shown, json_object_get(branch->details, "mcp"))) {
        json_object_set(branch->details, "mcp", shown);
        core_changed(branch->core);
    }
}
