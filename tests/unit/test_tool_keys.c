/* A tool's merges, MCP servers, lists of hosts, architectures and memory. */
#include "definitions.h"

#include "base/text.h"
#include "builder/origin.h"
#include "template/approval.h"
#include "template/json_merge.h"

#define BASE "parent: tpl-minimal\n"

TEST(a_file_is_merged_into_however_it_was_saved)
{
    EACH_OF (text, "{\"a\": 1}", "\xef\xbb\xbf{\r\n\t\"a\": 1\r\n}\r\n", "", " \r\n") {
        AUTO_BUF struct buf file = {0};
        buf_add_text(&file, *text);
        assert_true(json_merge(&file, "{\"a\": {\"b\": 0.30000000000000004}}", NULL));
        assert_string_equal(file.data, "{\n  \"a\": {\n    \"b\": 0.30000000000000004\n  }\n}\n");
    }
}

TEST(the_agents_take_values_that_need_quoting)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml",
                "name: a\n" BASE "tools: [claude: {model: 'a[1m]', attribution-pr: '<b>'}, "
                "codex: {model: 'a[1m]'}, gemini-cli: {model: 'a[1m]', effort: low}]\n");
    assert_true(scene_resolve(&scene, "a"));
}

TEST(a_tool_for_another_architecture_is_refused)
{
    SCENE(scene);
    bool on_arm = text_equal(origin_arch(), "aarch64");
    scene_write(&scene, "config/templates/a.yaml", "name: a\n" BASE "tools: [kit]\n");
    scene_write(&scene, "config/tools/kit.yaml", "{name: kit, architectures: [amd64, arm64]}");
    assert_true(scene_resolve(&scene, "a"));
    scene_write(&scene, "config/tools/kit.yaml",
                on_arm ? "{name: kit, architectures: x86_64}"
                       : "{name: kit, architectures: aarch64}");
    assert_false(scene_resolve(&scene, "a"));
    assert_has(buf_text(&scene.report), "kit is only for");
}

TEST(memory_needs_add_up_with_only_the_highest_peak)
{
    SCENE(scene);
    scene_write(&scene, "config/tools/ide.yaml",
                "name: ide\nparameters: {heap: {default: 2g, reconfigurable: true}}\n"
                "resources: {memory: {resident: {parameter: heap, plus: 864MiB}, peak: 1GiB}}\n");
    scene_write(&scene, "config/tools/db.yaml", "{name: db, resources: {memory: {peak: 2GiB}}}");
    scene_write(&scene, "config/templates/a.yaml",
                "name: a\n" BASE "tools: [ide, db]\nlimits: {memory: 5G, cpu: 1.5}\n");
    scene_write(&scene, "config/templates/b.yaml",
                "{name: b, parent: a, tools: [ide: {heap: 4g}]}");
    assert_true(scene_resolve(&scene, "a"));
    assert_string_equal(buf_text(&scene.report), "");
    assert_int_equal(scene.recipe.limits.millicpus, 1500);
    assert_true(scene_resolve(&scene, "b"));
    assert_has(buf_text(&scene.report), "needs about 7.0G of memory, and its limit is 5.0G");
}

TEST(a_requirement_yields_to_the_value_that_an_ancestor_chose)
{
    SCENE(scene);
    scene_write(&scene, "config/tools/ide.yaml",
                "{name: ide, parameters: {heap: {}}, run: 'echo ${param_heap}'}");
    scene_write(&scene, "config/tools/big.yaml", "{name: big, requires: [ide: {heap: 8g}]}");
    scene_write(&scene, "config/templates/a.yaml", "name: a\n" BASE "tools: [ide: {heap: 1g}]\n");
    scene_write(&scene, "config/templates/b.yaml", "{name: b, parent: a, tools: big}");
    assert_true(scene_resolve(&scene, "b"));
    assert_false(scene.recipe.installs.items[0].superseded);
    assert_has(buf_text(&scene.report), "a has set ide's \"heap\"");
}

TEST(mistakes_in_merges_servers_and_lists_are_named)
{
    static const char *const cases[][2] = {
        {"files: {path: a, merge: json, content: '[1]'}", "is not a JSON object"},
        {"files: {path: a, merge: json, content: '{a}'}", "is not JSON, at line 1"},
        {"files: {path: a, merge: toml}", "json"},
        {"mcp: {name: a}", "either \"command\" or \"url\""},
        {"mcp: {name: 'a]b', command: c}", "this name must be"},
        {"mcp: {name: a, url: 'http://a.test'}", "needs an https URL"},
        {"mcp: {name: a, url: 'https://${param_a}'}", "only with \"for-each\""},
        {"mcp: {name: a, url: 'https://a.test', bearer-token-env: A}", "proxy.placeholders"},
        {"mcp: {name: 'a-${b.label}', for-each: b, url: 'https://${b.c}'}", "proxy.auth"},
        {"resources: {memory: {peak: {parameter: a}}}", "no parameter \"a\""},
        {"proxy: {auth: {type: bearer, token: a, domains: '${b}'}}", "no setting \"b\""},
        {"proxy: {auth: {type: bearer, token: a, domains: a.test, for-each: b}}", "list's fields"},
        {"proxy: {configuration: {b: {secret: true}}, "
         "auth: {type: bearer, token: a, domains: '${b}'}}",
         "cannot be secret"},
    };
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml", "name: a\n" BASE "tools: [kit]\n");
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *text = mem_printf("name: kit\n%s\n", cases[i][0]);
        scene_write(&scene, "config/tools/kit.yaml", text);
        assert_false(scene_resolve(&scene, "a"));
        assert_has(buf_text(&scene.report), cases[i][1]);
    }
}

TEST(a_projects_remote_mcp_server_needs_approval)
{
    SCENE(scene);
    scene_write(&scene, "project/.coppice/templates/a.yaml",
                "name: a\n" BASE "tools: [kit, jasolo]\ncoordinator: {control-over: [b]}\n");
    scene_write(&scene, "project/.coppice/tools/kit.yaml",
                "{name: kit, mcp: [{name: a, command: b}, {name: c, url: 'https://c.test/mcp'}]}");
    assert_true(scene_resolve(&scene, "a"));
    assert_has(buf_text(&scene.report), "\"coordinator\" has no effect");
    assert_has(buf_text(&scene.report), "\"jasolo\" is built into isx");
    struct approval approval;
    approval_list(&approval, &scene.recipe);
    assert_int_equal(approval.requests.count, 1);
    assert_has(approval.requests.items[0].text, "https://c.test/mcp");
    approval_free(&approval);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_merged_into_however_it_was_saved),
        cmocka_unit_test(the_agents_take_values_that_need_quoting),
        cmocka_unit_test(a_tool_for_another_architecture_is_refused),
        cmocka_unit_test(memory_needs_add_up_with_only_the_highest_peak),
        cmocka_unit_test(a_requirement_yields_to_the_value_that_an_ancestor_chose),
        cmocka_unit_test(mistakes_in_merges_servers_and_lists_are_named),
        cmocka_unit_test(a_projects_remote_mcp_server_needs_approval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
