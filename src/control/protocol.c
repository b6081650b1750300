#include "control/protocol.h"

#include "base/record.h"
#include "base/text.h"

/* Arguments that an operation has gained, and that would do harm if they were passed over. */
static const struct {
    int version;
    const char *op, *key;
} additions[] = {
    {2, "branch.create", "vm"},     {2, "branch.create", "gui"},    {2, "branch.create", "kvm"},
    {2, "branch.create", "disk"},   {2, "branch.create", "target"}, {2, "branch.resume", "disk"},
    {2, "template.build", "host"},  {2, "template.build", "vm"},    {2, "template.remove", "host"},
    {2, "template.remove", "vm"},   {2, "template.list", "host"},   {2, "template.show", "host"},
    {3, "branch.create", "budget"}, {3, "task.create", "budget"},   {3, "agent.start", "budget"},
};

int control_version_for(const char *op, const json_t *args)
{
    int version = CONTROL_FIRST_VERSION;
    EACH (addition, additions, COUNT(additions)) {
        const json_t *value = json_object_get(args, addition->key);
        if (text_equal(op, addition->op) && value && !json_is_null(value) && !json_is_false(value))
            version = MAX(version, addition->version);
    }
    return version;
}

char *control_socket_path(const struct paths *paths)
{
    return mem_printf("%s/control", paths->run);
}

void control_write(struct wire *wire, const json_t *message)
{
    AUTO_BUF struct buf line = {0};
    record_dump(message, JSON_COMPACT, &line);
    buf_add_char(&line, '\n');
    wire_write(wire, line.data, line.length);
}
