/* Definitions taken together: places, parents, tools, the environment, fingerprints and trust. */
#include "definitions.h"

#include "template/approval.h"
#include "template/tool_action.h"

#define BASE "parent: tpl-minimal\n"

static void expect_error(struct scene *scene, const char *name, const char *part)
{
    assert_false(scene_resolve(scene, name));
    assert_has(buf_text(&scene->report), part);
}

static void expect_installs(struct scene *scene, const char *name, const char *expected)
{
    AUTO_BUF struct buf found = {0};
    assert_true(scene_resolve(scene, name));
    for (size_t i = 0; i < scene->recipe.installs.count; i++) {
        const struct install *install = &scene->recipe.installs.items[i];
        buf_printf(&found, "%s%s/%s", i ? " " : "", install->layer->name,
                   install->definition->name);
        for (size_t j = 0; j < install->run.count; j++)
            buf_printf(&found, "(%s)", install->run.items[j]);
    }
    assert_string_equal(buf_text(&found), expected);
}

TEST(every_built_in_definition_is_clean)
{
    AUTO_CATALOG struct catalog catalog = {0};
    catalog_load(&catalog, &(struct catalog_places){.base_image = "images:fedora/44"});
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    for (size_t i = 0; i < catalog.count; i++)
        recipe_check(&catalog, catalog.all[i], &found);
    assert_int_equal(found.count, 0);

    AUTO_RECIPE struct recipe recipe = {0};
    assert_true(recipe_find(&recipe, &catalog, "tpl-agent", NULL, NULL));
    assert_string_equal(recipe.chain.items[0]->tpl.image, "images:fedora/44");
    assert_null(strstr(recipe.env_script, "ANTHROPIC_MODEL"));
}

TEST(later_places_override_earlier_ones)
{
    SCENE(scene);
    const char *const files[] = {"isx/images/a.yaml", "config/templates/b.yml",
                                 "search/images/c.yaml", "project/.incus-spawn/images/d.yaml",
                                 "project/.coppice/templates/e.yaml"};
    for (size_t i = 0; i < COUNT(files); i++) {
        scene_write(&scene, files[i], "name: tpl-dev\n" BASE);
        assert_true(scene_resolve(&scene, "tpl-dev"));
        assert_has(scene.recipe.definition->file, files[i]);
        assert_int_equal(scene.recipe.from_project, i >= 3);
        assert_int_equal(scene.catalog.problems.count, i < 2); /* the search path is missing */
    }
}

TEST(a_broken_file_hides_no_other_and_is_named_when_needed)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml", "name: [\n");
    scene_write(&scene, "config/templates/dev.yaml", "name: [\n");
    scene_write(&scene, "config/templates/z.yaml", "name: cafe\u0301\nparent: tpl-dev\n");
    assert_true(scene_resolve(&scene, "caf\u00e9"));
    assert_has(buf_text(&scene.report), "dev.yaml cannot be read");
    expect_error(&scene, "tpl-a", "a.yaml:2:1: error");
    scene_write(&scene, "config/templates/y.yaml", "name: caf\u00e9\n");
    expect_error(&scene, "caf\u00e9", "y.yaml also has the name");
}

TEST(a_checked_file_finds_the_rest_of_its_collection)
{
    SCENE(scene);
    scene_write(&scene, "c/images/a.yaml", "name: a\n" BASE "tools: [b]\n");
    scene_write(&scene, "c/tools/b.yaml", "name: b\n");
    AUTO_FREE char *path = mem_printf("%s/c/images/a.yaml", scene.folder);
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    catalog_load(&scene.catalog, &(struct catalog_places){0});
    assert_true(recipe_check(&scene.catalog, catalog_add_file(&scene.catalog, path), &found));
    assert_false(
        recipe_check(&scene.catalog, catalog_add_file(&scene.catalog, "/dev/null"), &found));
}

TEST(cycles_and_missing_names_are_named)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml", "name: a\nparent: b\n");
    scene_write(&scene, "config/templates/b.yaml", "name: b\nparent: a\n");
    expect_error(&scene, "a", "b.yaml:2:9: error: the parents form a cycle: a -> b -> a");

    scene_write(&scene, "config/templates/a.yaml", "name: a\ntools: [x, podmna, zmx]\n");
    scene_write(&scene, "config/tools/x.yaml", "name: x\nrequires: [y]\n");
    scene_write(&scene, "config/tools/y.yaml", "name: y\nrequires: [z]\n");
    scene_write(&scene, "config/tools/z.yaml", "name: z\nrequires: [y]\n");
    expect_error(&scene, "a", "the tools form a cycle: y -> z -> y");
    assert_has(scene.report.data, "error: there is no tool \"podmna\"; did you mean \"podman\"?");
    assert_has(scene.report.data, "warning: \"zmx\" is built into isx");
}

TEST(tools_are_installed_once_after_what_they_require)
{
    SCENE(scene);
    scene_write(&scene, "config/tools/x.yaml",
                "name: x\nrun: ['${param_fixed} ${param_free}']\n"
                "parameters: {fixed: {type: integer}, free: {default: f, reconfigurable: true}}\n");
    scene_write(&scene, "config/tools/y.yaml", "name: y\nrequires: [{x: {fixed: 1}}]\n");
    scene_write(&scene, "config/templates/a.yaml", "name: a\ntools: [y, x]\n");
    scene_write(&scene, "config/templates/b.yaml", "name: b\nparent: a\ntools: [x, y]\n");
    expect_installs(&scene, "b", "a/x(1 f) a/y");

    scene_write(&scene, "config/templates/a.yaml", "name: a\ntools: [y, {x: {fixed: 2}}]\n");
    scene_write(&scene, "config/templates/b.yaml", "name: b\nparent: a\ntools: [x: {free: g}]\n");
    expect_installs(&scene, "b", "a/x(2 f) a/y b/x(2 g)");

    scene_write(&scene, "config/templates/b.yaml", "name: b\nparent: a\ntools: [x: {fixed: 3}]\n");
    expect_error(&scene, "b", "is not reconfigurable");
    scene_write(&scene, "config/templates/a.yaml", "name: a\ntools: [x: {fixd: 1}]\n");
    expect_error(&scene, "a", "no parameter \"fixd\"; did you mean \"fixed\"?");
    assert_has(scene.report.data, "a.yaml:2:9: error: x needs a value for \"fixed\"");
}

TEST(settings_come_from_the_nearest_template)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml",
                "name: a\ntype: vm\nlimits: {cpu: 2, disk: 1G}\nrepos: [url: h:one]\n"
                "network: {mode: airgap, allow: [a]}\nhost-resources: [source: ~/c]\n");
    scene_write(&scene, "config/templates/b.yaml",
                "name: b\nparent: a\nlimits: {cpu: 4}\nrepos: [url: h:two]\n"
                "network: {allow: [b]}\nhost-resources: [{source: ~/c, mode: overlay}]\n");
    assert_true(scene_resolve(&scene, "b"));
    const struct recipe *recipe = &scene.recipe;
    assert_true(recipe->type == TEMPLATE_VM && recipe->network.mode == EGRESS_AIRGAP);
    assert_true(recipe->limits.millicpus == 4000 && recipe->limits.disk == 1 << 30);
    assert_true(recipe->network.allow.count == 2 && recipe->repos.count == 2);
    assert_string_equal(recipe->workdir, "/home/agentuser/two");
    assert_int_equal(recipe->host_resources.count, 1);
    assert_int_equal(recipe->host_resources.items[0]->mode, RESOURCE_OVERLAY);
}

TEST(the_environment_merges_as_in_isx)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml",
                "name: a\nenv:\n"
                "- {name: A, value: last, strategy: append, separator: '}'}\n"
                "- {name: A, value: weak, strategy: set-if-unset}\n"
                "- {name: A, value: \"$(x) ' \"}\n"
                "- {name: A, value: first, strategy: prepend}\n"
                "- {name: B, value: one, strategy: set-if-unset}\n"
                "- {name: B, value: two, strategy: set-if-unset}\n"
                "- {name: C, value: alone, strategy: append}\n"
                "- export D=$B.d\n");
    assert_true(scene_resolve(&scene, "a"));
    AUTO_FREE char *script = mem_printf("unset A B C\n%sprintenv A B C D", scene.recipe.env_script);
    AUTO_BUF struct buf output = {0};
    run_script("sh", script, &output);
    assert_string_equal(buf_text(&output), "first $(x) ' }last\none\nalone\none.d\n");

    scene_write(&scene, "config/templates/b.yaml",
                "name: b\nparent: a\nenv: [{name: A, value: 1}]");
    expect_error(&scene, "b", "b.yaml:3:7: error: A is set to \"1\" here");
}

static bool changes_fingerprint(struct scene *scene, const char *file, const char *content)
{
    assert_true(scene_resolve(scene, "a"));
    struct digest before = scene->recipe.fingerprint;
    scene_write(scene, file, content);
    assert_true(scene_resolve(scene, "a"));
    return strcmp(before.hex, scene->recipe.fingerprint.hex) != 0;
}

TEST(the_fingerprint_follows_meaning_and_not_bytes)
{
    SCENE(scene);
    const char *a = "config/templates/a.yaml", *y = "config/tools/y.yaml";
    scene_write(&scene, a, "name: a\npackages: [p, q]\ntools: [x]\n");
    scene_write(&scene, "config/tools/x.yaml",
                "name: x\nrequires: [y]\nparameters: {v: {default: 1}}\n");
    scene_write(&scene, y, "name: y\nrun: [one, two]\n");
    assert_false(changes_fingerprint(&scene, a,
                                     "tools: [x: {v: '1'}] # c\r\ndescription: d\r\nname: a\r\n"
                                     "packages:\r\n- q\r\n- p\r\ndefault-action: x\r\nenv: []"));
    assert_true(changes_fingerprint(&scene, a, "name: a\npackages: [p, q]\ntools: [x: {v: 2}]\n"));
    assert_true(changes_fingerprint(&scene, y, "name: y\nrun: [two, one]\n"));
    assert_true(changes_fingerprint(&scene, y, "name: y\nrun_as_user: [two, one]\n"));
    assert_true(changes_fingerprint(&scene, "project/.coppice/tools/y.yaml",
                                    "name: y\nrun_as_user: [two, one]\n"));
}

TEST(actions_expand_for_each_repository)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml",
                "name: a\ntools: [x, claude]\ndefault-action: claude\n"
                "repos: [{url: u, path: '~/a&b'}, url: h:c]\n");
    scene_write(&scene, "config/tools/x.yaml",
                "name: x\nactions:\n"
                "- {id: o, label: 'Open ${repo_name}', type: url, expand: repos,\n"
                "   url: 'http://${name}.test/?p=${repo_path}'}\n"
                "- {label: l, type: url, url: 'file:///etc/passwd'}\n");
    assert_true(scene_resolve(&scene, "a"));
    assert_string_equal(scene.recipe.default_action, "claude");
    AUTO_OFFERS struct offers offers = {0};
    tool_action_list(&scene.recipe, &(struct offer_branch){.name = "b"}, &offers);
    assert_string_equal(offers.items[0].label, "Open a&b");
    assert_string_equal(offers.items[0].text, "http://b.test/?p=/home/agentuser/a%26b");
    assert_ptr_equal(tool_action_find(&offers, "x:o:c", NULL), &offers.items[1]);
    assert_int_equal(tool_action_find(&offers, "x:2", NULL)->type, TOOL_ACTION_COPY);
    assert_string_equal(tool_action_find(&offers, "claude", NULL)->text, "claude");
    assert_null(tool_action_find(&offers, "x", NULL));
}

static struct digest expect_requests(struct scene *scene, const char *name, const char *expected)
{
    assert_true(scene_resolve(scene, name));
    AUTO_APPROVAL struct approval approval = {0};
    approval_list(&approval, &scene->recipe);
    AUTO_BUF struct buf found = {0};
    for (size_t i = 0; i < approval.requests.count; i++)
        buf_printf(&found, "%s\n", approval.requests.items[i].text);
    assert_string_equal(buf_text(&found), expected);
    return approval.digest;
}

TEST(a_project_needs_approval_for_whatever_reaches_outside)
{
    SCENE(scene);
    const char *a = "project/.coppice/templates/a.yaml", *x = "project/.coppice/tools/x.yaml";
    scene_write(&scene, a, "name: a\nparent: tpl-agent\npackages: [p]\nnetwork: {mode: airgap}\n");
    expect_requests(&scene, "a", "");

    scene_write(&scene, a,
                "name: a\nimage: /root.tar\ntools: [x]\nhost-resources: [source: ~/.ssh]\n"
                "repos: [host-source: ~/r]\naccounts: {github: me}\ngui: true\n"
                "network: {mode: open, allow: [a.test]}\n");
    const char *expected = "takes its base system from /root.tar\n"
                           "mounts ~/.ssh at /home/agentuser/.ssh\n"
                           "clones ~/r\n"
                           "widens the network to \"open\"\n"
                           "allows connections to a.test\n"
                           "uses your display and sound\n"
                           "uses your github account \"me\"\n"
                           "can run on the host: id\n";
    scene_write(&scene, x, "name: x\nactions: [{label: l, type: command, command: id}]\n");
    struct digest before = expect_requests(&scene, "a", expected);
    scene_write(&scene, x, "name: x\nactions: [{label: l, type: command, command: id}] \n");
    struct digest after = expect_requests(&scene, "a", expected);
    assert_string_not_equal(before.hex, after.hex);
}

TEST(trust_passes_neither_to_a_child_nor_to_a_namesake)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml",
                "name: a\ntools: [go]\nhost-resources: [{source: ~/k, path: /opt/k}]\n"
                "network: {mode: airgap}\n");
    expect_requests(&scene, "a", "");

    scene_write(&scene, "project/.coppice/templates/b.yaml",
                "name: b\nparent: a\nnetwork: {mode: allowlist}\n");
    expect_requests(&scene, "b", "mounts ~/k at /opt/k\nwidens the network to \"allowlist\"\n");

    scene_write(&scene, "project/.incus-spawn/tools/go.yaml", "name: go\n");
    scene_write(&scene, "project/.coppice/tools/go.yaml", "name: go\n");
    expect_requests(&scene, "a", "mounts ~/k at /opt/k\nreplaces the tool go from Coppice\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_definition_is_clean),
        cmocka_unit_test(later_places_override_earlier_ones),
        cmocka_unit_test(a_broken_file_hides_no_other_and_is_named_when_needed),
        cmocka_unit_test(a_checked_file_finds_the_rest_of_its_collection),
        cmocka_unit_test(cycles_and_missing_names_are_named),
        cmocka_unit_test(tools_are_installed_once_after_what_they_require),
        cmocka_unit_test(settings_come_from_the_nearest_template),
        cmocka_unit_test(the_environment_merges_as_in_isx),
        cmocka_unit_test(the_fingerprint_follows_meaning_and_not_bytes),
        cmocka_unit_test(actions_expand_for_each_repository),
        cmocka_unit_test(a_project_needs_approval_for_whatever_reaches_outside),
        cmocka_unit_test(trust_passes_neither_to_a_child_nor_to_a_namesake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
