/* Values stay text in scripts, as judged by real shells. */
#include "definitions.h"

#include "template/substitute.h"

static char *fill(const char *script, const char *value, struct error *error)
{
    struct pairs variables = {0};
    pairs_set(&variables, NULL, "v", value);
    char *filled = substitute_script(script, &variables, error);
    pairs_free(&variables);
    return filled;
}

TEST(a_value_stays_text_in_every_quoting)
{
    const char *const scripts[] = {
        "printf '%s\\n' ${v}",
        "printf '%s\\n' \"${v}\"",
        "printf '%s\\n' '${v}'",
        "# it's ${v}\nprintf '%s\\n' \"$(printf %s \"$(printf %s ${v})\")\"",
        ": \\' \"'\" '\"' ${x:-} `true` a#b; printf '%s\\n' ${v}",
        "cat <<END\n${v}\nEND\n",
        "cat <<-'END'\n\t${v}\n\tEND\n",
        ": <<\"END\"\nit's $(\nEND\nprintf '%s\\n' ${v}",
        "#!/bin/sh\ncase a in a) [ -n ${v} ] && printf '%s\\n' ${v};; esac",
    };
    const char *const values[] = {"a  b *; $(echo run) `echo run` ' \" \\ ${v} \\", "x\nEND\ny"};
    for (size_t i = 0; i < COUNT(scripts); i++) {
        for (size_t j = 0; j < COUNT(values); j++) {
            AUTO_FREE char *script = fill(scripts[i], values[j], NULL);
            AUTO_FREE char *expected = mem_printf("%s\n%s\n", values[j], values[j]);
            AUTO_BUF struct buf output = {0};
            assert_non_null(script);
            run_script("sh", script, &output);
            run_script("bash", script, &output);
            assert_string_equal(buf_text(&output), expected);
        }
    }
}

TEST(the_rest_of_a_quoted_here_document_stays_literal)
{
    AUTO_FREE char *script = fill("cat <<'END'\n$HOME `id` \\\n${v}\nEND", "a b", NULL);
    AUTO_BUF struct buf output = {0};
    run_script("sh", script, &output);
    assert_string_equal(buf_text(&output), "$HOME `id` \\\na b\n");
}

TEST(only_plain_values_go_where_text_is_evaluated)
{
    const char *const scripts[] = {
        "eval echo ${v}",
        "sh -c 'echo ${v}'",
        "x=${v}; /bin/bash -c \"$x\"",
        "echo ${v} | sh",
        "echo $((${v}))",
        "[[ ${v} -eq 1 ]]",
        "a[${v}]=1",
        "echo ${x:${v}}",
        "echo `echo ${v}`",
        "echo $'${v}'",
        "echo \\${v}",
        "su -c \"echo ${v}\" agentuser",
        "echo ${v} >a.sh; . ./a.sh",
        "source <(echo ${v})",
    };
    for (size_t i = 0; i < COUNT(scripts); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_FREE char *refused = fill(scripts[i], "a[$(id)]", &error);
        assert_null(refused);
        assert_has(error.message, "might not stay text");
        AUTO_FREE char *plain = fill(scripts[i], "3.10", NULL);
        assert_has(plain, "3.10");
    }
}

TEST(a_value_stays_text_in_a_file_that_is_a_script)
{
    SCENE(scene);
    scene_write(&scene, "config/templates/a.yaml", "name: a\ntools: [x: {v: 'a; b'}]\n");
    scene_write(&scene, "config/tools/x.yaml",
                "name: x\nparameters: {v: }\nfiles:\n"
                "- {path: ~/a.sh, content: 'echo ${param_v}'}\n"
                "- {path: a.conf, content: 'v=${param_v} ${other}'}\n");
    assert_true(scene_resolve(&scene, "a"));
    const struct tool_file *files = scene.recipe.installs.items[0].files.items;
    AUTO_BUF struct buf output = {0};
    run_script("sh", files[0].content, &output);
    assert_string_equal(buf_text(&output), "a; b\n");
    assert_string_equal(files[1].path, "/home/agentuser/a.conf");
    assert_string_equal(files[1].content, "v=a; b ${other}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_stays_text_in_every_quoting),
        cmocka_unit_test(the_rest_of_a_quoted_here_document_stays_literal),
        cmocka_unit_test(only_plain_values_go_where_text_is_evaluated),
        cmocka_unit_test(a_value_stays_text_in_a_file_that_is_a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
