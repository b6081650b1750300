/* What listings say of templates, and of the actions that a branch's tools offer. */
#pragma once

#include "branch/messages.h"
#include "template/definition.h"

struct template_listing {
    const char *name, *parent;
    json_t *source;
    const char *description;
    bool built;
    const char *built_at;
    struct maybe_bool version_outdated, definition_changed, parent_rebuilt; /* if it is built */
    bool outdated;
    int64_t size; /* 0 if its host does not know */
    const char *state, *error;
    struct strv hosts;
    struct strv needs_approval; /* only from "template.show" */
};
CODEC(template_listing, FIELD(name), FIELD(parent), FIELD(source), FIELD(description), FIELD(built),
      FIELD(built_at), FIELD(version_outdated), FIELD(definition_changed), FIELD(parent_rebuilt),
      FIELD(outdated), OR_NULL(size), FIELD(state), FIELD(error), FIELD(hosts),
      IF_SET(needs_approval));

static const char *const action_type_names[] = {"url", "command", "shell", "copy-to-clipboard"};

struct listed_action {
    const char *action;
    enum tool_action_type type;
    const char *label, *text; /* the text is NULL if there is an error */
    bool requires_running, auto_return;
    const char *error;
    const char *agent; /* if all that it does is start one */
};
CODEC(listed_action, FIELD(action), ENUM(type, action_type_names), FIELD(label), FIELD(text),
      FIELD(requires_running), FIELD(auto_return), FIELD(error), IF_SET(agent));

/* The result of "branch.actions". */
struct action_list {
    const char *branch;
    struct listed_action *actions, *chosen;
    size_t count;
    enum branch_status status;
};
CODEC(action_list, FIELD(branch), ARRAY(actions, count, listed_action),
      POINTER(chosen, listed_action), ENUM(status, branch_status_names));
