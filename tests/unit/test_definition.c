/* One template or tool file, taken by itself. */
#include "definitions.h"

#include "template/pattern.h"

static struct definition *parse(const char *text)
{
    return definition_parse(DEFINITION_EITHER, "f", text, strlen(text));
}

static void expect_report(const char *text, const char *part)
{
    AUTO_DEFINITION struct definition *definition = parse(text);
    AUTO_BUF struct buf report = {0};
    diagnostics_format(&definition->diagnostics, &report);
    if (*part)
        assert_has(buf_text(&report), part);
    else
        assert_string_equal(buf_text(&report), "");
}

TEST(a_template_gets_the_defaults_of_isx)
{
    AUTO_DEFINITION struct definition *definition =
        parse("name: tpl-a\n"
              "deprecated: true\n"
              "workdir: ~/x/../y/\n"
              "tools: [a, {b: {version: 3.10}}, {c: }]\n"
              "repos:\n"
              "  - url: https://example.test/o/one.git/\n"
              "  - {host-source: ~/work/two, branch: 1.10}\n"
              "host-resources: [{source: ~/.m2, mode: overlay}, {source: /opt/data}]\n"
              "skills: [o/r]\n"
              "limits: {cpu: 2, memory: 4GiB}\n");
    const struct template_def *tpl = &definition->tpl;
    assert_int_equal(definition->diagnostics.count, 0);
    assert_string_equal(tpl->image, "images:fedora/44");
    assert_string_equal(tpl->deprecated, "");
    assert_string_equal(tpl->workdir, "/home/agentuser/y");
    assert_string_equal(pairs_find(&tpl->tools.items[1].values, "version")->value, "3.10");
    assert_string_equal(tpl->tools.items[2].name, "c");
    assert_string_equal(tpl->repos.items[0].path, "/home/agentuser/one");
    assert_string_equal(tpl->repos.items[1].path, "/home/agentuser/two");
    assert_string_equal(tpl->host_resources.items[0].path, "/home/agentuser/.m2");
    assert_int_equal(tpl->host_resources.items[1].mode, RESOURCE_READONLY);
    assert_string_equal(tpl->skills.list.items[0], "o/r");
    assert_int_equal(tpl->limits.memory, 4ULL << 30);
}

TEST(packages_can_differ_by_package_manager)
{
    AUTO_DEFINITION struct definition *definition =
        parse("name: tpl-a\npackages: [git, {apt: g++, dnf: [gcc-c++, git]}]\n");
    AUTO_STRV struct strv names = {0};
    definition_packages(&definition->tpl.packages, FAMILY_DNF, &names);
    AUTO_FREE char *joined = strv_join(&names, " ");
    assert_string_equal(joined, "git gcc-c++");
}

TEST(a_proxy_block_is_read_in_full)
{
    AUTO_DEFINITION struct definition *definition =
        parse("name: a\n"
              "proxy:\n"
              "  config-namespace: a\n"
              "  placeholders: [{env: A_TOKEN, prefix: a_}]\n"
              "  configuration: {token: {config-path: token, secret: true}}\n"
              "  auth: [{domains: ['*.a.test'], paths: [/x], type: bearer, token: '${token}'}]\n");
    const struct tool_proxy *proxy = &definition->tool.proxy;
    assert_int_equal(definition->diagnostics.errors, 0);
    assert_true(proxy->configuration.items[0].secret);
    assert_string_equal(proxy->configuration.items[0].name, "token");
    assert_string_equal(proxy->auth.items[0].domains.items[0], "*.a.test");
    assert_string_equal(proxy->placeholders.items[0].env, "A_TOKEN");
}

TEST(nothing_is_ignored_in_silence)
{
    expect_report("name: tpl-a\nrepo: []\n",
                  "f:2:1: warning: unknown key \"repo\" is ignored; did you mean \"repos\"?");
    expect_report("name: a\ndownloads:\n- {url: 'http://a.test', extract: /, sha265: x}\n",
                  "f:3:38: warning: unknown key \"sha265\" is ignored; did you mean \"sha256\"?");
    expect_report("name: a\nfeature: x\n", "f:2:1: warning: \"feature\" has no effect");
    expect_report("name: a\nparent: b\nimage: c\n", "f:3:8: warning: \"image\" has no effect");
    expect_report("name: a\nrun: ['${param_x}']\n", "f:2:7: warning: the tool has no parameter");
    expect_report("name: a\nparameters: {x: }\npackages: ['${param_x}']\n", "not filled in here");
    expect_report("name: a\nskills: {repo: o/r, ref: v1, commit: 96d1, path: p, list: [s]}\n", "");
    expect_report("name: a\ntype: container\ngui: false\n", "");
}

TEST(mistakes_are_errors_with_their_places)
{
    expect_report("", "f:1:1: error: expected the keys of a template");
    expect_report("parent: a\n", "f:1:1: error: \"name\" is missing");
    expect_report("name: ../a\n", "f:1:7: error: \"../a\" is not a name");
    expect_report("name: a\ntools:\n\t- b\n", "f:3:1: error: a tab");
    expect_report("name: a\nrun:\n  - echo a: b\n", "f:3:5: error: expected text, found a map");
    expect_report("name: a\ntools:\n  - b:\n    c: d\n", "f:3:5: error: expected a tool's name");
    expect_report("name: a\nenv: {A: b}\n", "f:2:6: error: expected a variable's");
    expect_report("name: a\nrepos: [{path: x}]\n", "needs either \"url\" or \"host-source\"");
    expect_report("name: a\nparameters: {n: {type: integer, max: 3, default: 4}}\n",
                  "f:2:50: error: \"n\" must be a whole number");
}

TEST(values_cannot_pose_as_options_or_reach_system_folders)
{
    expect_report("name: a\npackages: [-oAPT::X=y]\n", "error");
    expect_report("name: a\nrepos: [{url: 'ext::sh -c x'}]\n", "error");
    expect_report("name: a\nrepos: [{url: a, branch: --upload-pack=x}]\n", "error");
    expect_report("name: a\nenv: [{name: 'A;b', value: c}]\n", "error");
    expect_report("name: a\ndescription: \"\\e[2J\"\n", "\"^[[2J\" is not text without control");
    expect_report("name: a\nhost-resources: [{source: x, path: /opt/../etc}]\n",
                  "cannot mount at /etc");
}

TEST(patterns_mean_what_they_do_in_java)
{
    assert_int_equal(pattern_match("^[0-9]+[gGmM]$", "8g"), PATTERN_MATCHES);
    assert_int_equal(pattern_match("\\d+", "8g"), PATTERN_DIFFERS);
    assert_int_equal(pattern_match("a|b", "ab"), PATTERN_DIFFERS);
    assert_int_equal(pattern_match("(?:\\d+\\.){2}\\d+?", "1.22.3"), PATTERN_MATCHES);
    assert_int_equal(pattern_match("[\\w\\[\\]^-]+", "a[1]-^"), PATTERN_MATCHES);
    assert_int_equal(pattern_match("[\\w.]+", "a\\"), PATTERN_DIFFERS);
    assert_int_equal(pattern_match("(?i)[^a]\\S", "Ab"), PATTERN_DIFFERS);
    assert_int_equal(pattern_match("^$|^a$", ""), PATTERN_MATCHES);
    assert_int_equal(pattern_match("(?=a)a", "a"), PATTERN_UNSUPPORTED);
    assert_int_equal(pattern_match("((a{99}){99}){99}", "a"), PATTERN_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_template_gets_the_defaults_of_isx),
        cmocka_unit_test(packages_can_differ_by_package_manager),
        cmocka_unit_test(a_proxy_block_is_read_in_full),
        cmocka_unit_test(nothing_is_ignored_in_silence),
        cmocka_unit_test(mistakes_are_errors_with_their_places),
        cmocka_unit_test(values_cannot_pose_as_options_or_reach_system_folders),
        cmocka_unit_test(patterns_mean_what_they_do_in_java),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
