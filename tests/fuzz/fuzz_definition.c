/*
 * Takes the input as a project's files, with a NUL between them, and goes through all that is done
 * with definitions before a build.
 */
#include "template/approval.h"
#include "template/tool_action.h"

enum { MAX_FILES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void exercise(const struct catalog *catalog, const struct definition *definition)
{
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    if (definition->kind == DEFINITION_TOOL) {
        recipe_check(catalog, definition, &found);
    } else if (recipe_resolve(&recipe, catalog, definition, &found)) {
        AUTO_APPROVAL struct approval approval = {0};
        AUTO_OFFERS struct offers offers = {0};
        approval_list(&approval, &recipe);
        tool_action_list(&recipe, &(struct offer_branch){.name = "needs 'quoting'"}, &offers);
    }
}

static void add(struct catalog *catalog, const char *bytes, size_t length)
{
    struct definition *definition = definition_parse(DEFINITION_EITHER, "f.yaml", bytes, length);
    ARRAY_PUSH(catalog->all, catalog->count) = definition;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    const char *bytes = (const char *)data;
    AUTO_CATALOG struct catalog catalog = {0};
    /* UTF-16 has NULs of its own. */
    if (memchr(bytes, 0, size))
        add(&catalog, bytes, size);
    for (size_t at = 0, length; at < size && catalog.count < MAX_FILES; at += length + 1) {
        length = strnlen(bytes + at, size - at);
        add(&catalog, bytes + at, length);
    }
    /* A tool's parameters are filled in only when a template installs it. */
    const struct definition *last = catalog.all[catalog.count - 1];
    if (last->kind == DEFINITION_TOOL && last->name) {
        AUTO_FREE char *user = mem_printf("{name: tpl-user, tools: ['%s']}", last->name);
        add(&catalog, user, strlen(user));
    }
    for (size_t i = 0; i < catalog.count; i++)
        exercise(&catalog, catalog.all[i]);
    return 0;
}
