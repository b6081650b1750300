/*
 * Takes the input as a devcontainer.json and, after a NUL, as the compose.yaml beside it, and goes
 * through all that is done with them before a build.
 * Seeds: tests/fuzz/seeds/devcontainer
 */
#include "base/file.h"
#include "template/approval.h"
#include "template/devcontainer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void put(const char *folder, const char *name, const char *bytes, size_t length)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    if (!file_put(path, bytes, length, 0600, NULL))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char folder[] = "/tmp/coppice-fuzz-XXXXXX";
    if (!size || !mkdtemp(folder))
        return 0;
    const char *bytes = (const char *)data;
    size_t first = strnlen(bytes, size), rest = MIN(first + 1, size);
    put(folder, "devcontainer.json", bytes, first);
    put(folder, "compose.yaml", bytes + rest, size - rest);

    AUTO_FREE char *text =
        mem_printf("{name: t, devcontainer: {file: devcontainer.json, host: %s}}",
                   size % 2 ? "true" : "false");
    struct definition *definition =
        definition_parse(DEFINITION_TEMPLATE, "t.yaml", text, strlen(text));
    definition->root = realpath(folder, NULL);
    devcontainer_attach(definition);
    AUTO_CATALOG struct catalog catalog = {0};
    const char tool[] = "name: docker";
    ARRAY_PUSH(catalog.all, catalog.count) =
        definition_parse(DEFINITION_TOOL, "docker.yaml", tool, strlen(tool));
    ARRAY_PUSH(catalog.all, catalog.count) = definition;

    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_APPROVAL struct approval approval = {0};
    if (recipe_resolve(&recipe, &catalog, definition, &found))
        approval_list(&approval, &recipe);
    const struct template_def *tpl = &definition->tpl;
    if (!tpl->devcontainer.host && (tpl->host_resources.count || tpl->devcontainer.initialize))
        abort();
    file_remove_tree(folder, NULL);
    return 0;
}
