/* The records of a template that describe a project: its image, services, set-up and panes. */
#include "template/format.h"

#include "template/tidy.h"

/* For a record whose first field may stand alone. */
static bool read_first(const struct schema_field *fields, void *record,
                       const struct yaml_node *node, struct diagnostics *found)
{
    if (node->kind != YAML_MAP)
        schema_read_field(fields, node, record, found);
    return node->kind != YAML_MAP;
}

#define SHORT_FORM(name, fields)                                                            \
    static bool name(void *record, const struct yaml_node *node, struct diagnostics *found) \
    {                                                                                       \
        return read_first(fields, record, node, found);                                     \
    }

#define RECORD struct setup_step
static const struct schema_field setup_fields[] = {
    FIELD("run", run, TEXT, FIELD_REQUIRED),
    FIELD("files", files, TEXTS, 0, tidy_line),
    {0},
};

SHORT_FORM(read_short_setup, setup_fields)
const struct schema format_setup_step = {sizeof(RECORD), setup_fields, read_short_setup};
#undef RECORD

#define RECORD struct template_pane
static const struct schema_field pane_fields[] = {
    FIELD("command", command, TEXT, FIELD_REQUIRED),
    {0},
};

SHORT_FORM(read_short_pane, pane_fields)
const struct schema format_pane = {sizeof(RECORD), pane_fields, read_short_pane};
#undef RECORD

#define RECORD struct dockerfile
static const struct schema_field dockerfile_fields[] = {
    FIELD("file", file, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("context", context, TEXT, 0, tidy_line),
    FIELD("target", target, TEXT, 0, tidy_argument),
    FIELD("args", args, PAIRS, FIELD_VERBATIM),
    {0},
};

SHORT_FORM(read_short_dockerfile, dockerfile_fields)
const struct schema format_dockerfile = {sizeof(RECORD), dockerfile_fields, read_short_dockerfile};
#undef RECORD

#define RECORD struct image_features
static const struct schema_field features_fields[] = {
    FIELD("json", json, TEXT, FIELD_HIDDEN),
    FIELD("folder", folder, TEXT, FIELD_HIDDEN),
    {0},
};

const struct schema format_features = {sizeof(RECORD), features_fields};
#undef RECORD

#define RECORD struct compose
static const struct schema_field compose_fields[] = {
    FIELD("files", files, TEXTS, FIELD_REQUIRED, tidy_line),
    FIELD("service", service, TEXT, 0, tidy_argument),
    FIELD("services", services, TEXTS, FIELD_UNORDERED, tidy_argument),
    {0},
};

SHORT_FORM(read_short_compose, compose_fields)
const struct schema format_compose = {sizeof(RECORD), compose_fields, read_short_compose};
#undef RECORD

#define RECORD struct devcontainer
static const struct schema_field devcontainer_fields[] = {
    FIELD("file", file, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("host", host, BOOL, 0),
    FIELD("initialize", initialize, TEXT, FIELD_HIDDEN),
    {0},
};

SHORT_FORM(read_short_devcontainer, devcontainer_fields)
const struct schema format_devcontainer = {sizeof(RECORD), devcontainer_fields,
                                           read_short_devcontainer};
#undef RECORD
