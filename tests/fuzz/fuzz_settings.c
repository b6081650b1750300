/*
 * The input as a file in the configuration folder, of the kind that its keys suggest. It loads, or
 * there is an error that is safe to print. Seeds: themes agents tests/fuzz/seeds/settings
 */
#include "agent/definition.h"
#include "base/config.h"
#include "broker/policy/settings.h"
#include "review/risk.h"
#include "tests/fuzz/fuzz.h"
#include "ui/core/keymap.h"
#include "ui/core/theme.h"

static void add_names(const char *context, struct strv *names)
{
    strv_split(names, context ? "up down quit prefix" : "root list", " ");
}

static void check(bool loaded, struct error *error)
{
    REQUIRE(loaded == !error->message && fuzz_is_safe(error->message));
    error_clear(error);
}

static bool has_key(const struct yaml_tree *tree, const char *key)
{
    return tree && yaml_get(yaml_root(tree), key);
}

static void put(const char *path_in_folder, const uint8_t *data, size_t size)
{
    AUTO_FREE char *path = mem_printf("%s/%s", fuzz_folder(), path_in_folder);
    AUTO_FREE char *parent = mem_strndup(path, strrchr(path, '/') - path);
    REQUIRE(file_make_dirs(parent, 0700, NULL) && file_replace(path, data, size, 0600, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *folder = (char *)fuzz_folder();
    AUTO_YAML struct yaml_tree *tree = yaml_parse("x", (const char *)data, size, NULL);
    struct error error = {0};
    if (has_key(tree, "broker")) {
        put("config.yaml", data, size);
        AUTO_SETTINGS struct broker_settings settings = {0};
        check(settings_load(&settings, &(struct paths){folder, folder}, NULL, &error), &error);
    } else if (has_key(tree, "process")) {
        put("agents/x.yaml", data, size);
        struct agent *agent = agent_load(folder, "x", &error);
        check(agent, &error);
        agent_free(agent);
    } else if (has_key(tree, "rules")) {
        put("risks.yaml", data, size);
        struct risk_rules *rules = risk_load(folder, &error);
        check(rules, &error);
        risk_cleanup(&rules);
    } else if (has_key(tree, "root") || has_key(tree, "list")) {
        put("keymaps/x.yaml", data, size);
        struct keymap *keymap = keymap_load(folder, "x", add_names, &error);
        check(keymap, &error);
        keymap_free(keymap);
    } else {
        put("themes/x.yaml", data, size);
        check(theme_load(&(struct theme){0}, folder, "x", &error), &error);
    }
    return 0;
}
