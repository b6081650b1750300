/* What a devcontainer.json and Compose's files make of the template that names them. */
#include "definitions.h"

#include "base/text.h"
#include "template/approval.h"
#include "template/devcontainer.h"
#include "template/interpolate.h"
#include "template/project.h"

#include <unistd.h>

#define CONFIG "project/.devcontainer/devcontainer.json"
#define COMPOSE "project/.devcontainer/compose.yaml"
#define WITH_COMPOSE "\"dockerComposeFile\": \"compose.yaml\", \"service\": \"app\""

/* NULL if it has errors. In `config`, ' stands for " and ` for '. */
static const struct template_def *read_with(struct scene *scene, const char *keys,
                                            const char *config)
{
    AUTO_FREE char *template = mem_printf("name: dev\n%s", keys);
    AUTO_FREE char *json = mem_strdup(config);
    for (char *c = json; *c; c++)
        *c = (char)(*c == '\'' ? '"' : *c == '`' ? '\'' : *c);
    scene_write(scene, "project/.git/HEAD", "");
    scene_write(scene, "project/.coppice/templates/dev.yaml", template);
    scene_write(scene, CONFIG, json);
    return scene_resolve(scene, "dev") ? &scene->recipe.definition->tpl : NULL;
}

static const struct template_def *read_config(struct scene *scene, const char *config)
{
    return read_with(scene, "devcontainer: .devcontainer/devcontainer.json", config);
}

static char *requests_of(const struct scene *scene)
{
    AUTO_APPROVAL struct approval approval = {0};
    struct buf all = {0};
    approval_list(&approval, &scene->recipe);
    EACH (request, approval.requests.items, approval.requests.count)
        buf_printf(&all, "%s\n", request->text);
    return buf_take(&all);
}

TEST(comments_and_trailing_commas_are_read_but_not_inside_text)
{
    SCENE(scene);
    scene_write(&scene, "project/.devcontainer/f/devcontainer-feature.json", "{}");
    const struct template_def *tpl = read_config(
        &scene, "/* a */ {'image': 'old', // b\n'name': 'a//b /*c*/ \\ud83d\\ude00,]',\n"
                "'image': 'node:22', 'features': {'./f': {'on': true, 'n': 3, 's': '3'},},}");
    assert_string_equal(tpl->description, "a//b /*c*/ \U0001f600,]");
    assert_string_equal(tpl->image, "docker://node:22");
    assert_string_equal(tpl->features.json,
                        "{\"features\":{\"./f\":{\"on\":true,\"n\":3,\"s\":\"3\"}}}");
    assert_string_equal(tpl->features.folder, ".devcontainer");
    assert_has(buf_text(&scene.report),
               "1:10: warning: \"image\" has no effect: line 3 has it again");
}

TEST(bad_files_are_refused_with_their_place)
{
    static const char *const cases[][2] = {
        {"", "1:1: error: expected a value, but the file ends"},
        {"[]", "1:1: error: expected an object"},
        {"{'é': 1,,}", "1:9: error: expected a key in double quotes"},
        {"{\n'a': 'b\n}", "2:6: error: cannot read this text"},
        {"{'a': '\\u0000'}", "1:7: error: cannot read this text"},
        {"{} /* x", "1:4: error: this comment has no end"},
        {"{} {}", "1:4: error: expected the end of the file"},
        {"{'image': '--help'}", "1:11: error: "},
        {"{'mounts': {}}", "1:12: error: expected an array"},
        {"{'postCreateCommand': [[]]}", "1:24: error: expected text"},
        {"{'dockerComposeFile': 'a'}", "1:23: error: this needs a file and a \"service\""},
        {"{'dockerComposeFile': '../../a', 'service': 'a'}", "leads out of"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested more than 32 deep"},
    };
    SCENE(scene);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_null(read_config(&scene, cases[i][0]));
        assert_has(buf_text(&scene.report), cases[i][1]);
    }
    AUTO_FREE char *large = mem_printf("{}%*s", YAML_MAX_BYTES, "");
    assert_null(read_config(&scene, large));
    assert_has(buf_text(&scene.report), "is larger than 1 MiB");
}

TEST(no_symlink_leads_out_of_the_project)
{
    SCENE(scene);
    scene_write(&scene, "outside.json", "{}");
    read_config(&scene, "{}");
    AUTO_FREE char *path = mem_printf("%s/" CONFIG, scene.folder);
    assert_true(unlink(path) == 0 && symlink("../../outside.json", path) == 0);
    assert_false(scene_resolve(&scene, "dev"));
    assert_has(buf_text(&scene.report), "leads out of");
}

TEST(a_build_has_its_paths_from_the_project)
{
    SCENE(scene);
    scene_write(&scene, "project/.devcontainer/Dockerfile", "FROM a AS dev\n");
    const struct dockerfile *build =
        &read_config(&scene,
                     "{'build': {'dockerfile': 'Dockerfile', 'context': '..', 'target': 'dev',"
                     "'args': {'TZ': '${localEnv:TZ:UTC}', 'UID': '${localEnv:UID}'}}}")
             ->dockerfile;
    assert_string_equal(build->file, ".devcontainer/Dockerfile");
    assert_string_equal(build->context, ".");
    assert_string_equal(build->target, "dev");
    assert_int_equal(build->args.count, 1);
    assert_string_equal(pairs_find(&build->args, "TZ")->value, "UTC");
}

TEST(values_stay_text_and_the_template_has_the_last_word)
{
    SCENE(scene);
    const struct template_def *tpl = read_with(
        &scene,
        "devcontainer: .devcontainer/devcontainer.json\nsetup: own\nenv: [{name: OWN, value: "
        "mine}]",
        "{'containerEnv': {'A': '$(false) `${x}', 'OWN': 'theirs', 'KEPT': '${localEnv:KEPT}'},"
        " 'remoteEnv': {'A': '${containerEnv:A}!', 'B': '${containerEnv:A}', 'GONE': null,"
        "  'C': '${containerEnv:NONE:$(false)\\'a:b}', 'D': '${containerWorkspaceFolder}'},"
        " 'postCreateCommand': 'theirs'}");
    AUTO_FREE char *script =
        mem_printf("KEPT=kept GONE=1\n%s printf '%%s|' \"$A\" \"$B\" \"$C\" $D "
                   "$OWN $KEPT $GONE",
                   scene.recipe.env_script);
    EACH_OF (shell, "sh", "bash") {
        AUTO_BUF struct buf output = {0};
        run_script(*shell, script, &output);
        assert_string_equal(output.data, "$(false) '${x}!|$(false) '${x}|$(false)\"a:b|"
                                         "/workspaces/project|mine|kept|");
    }
    assert_has(tpl->setup.items[0].run, "theirs");
    assert_string_equal(tpl->setup.items[1].run, "own");
}

TEST(the_host_is_asked_for_only_with_the_templates_leave)
{
    static const char config[] =
        "{'image': 'a', 'initializeCommand': ['touch', '${localWorkspaceFolder}'],"
        " 'postStartCommand': 'echo ${localEnv:ONE}', 'runArgs': ['-e', 'TWO', '-v', "
        "'/a:/opt/a:ro'],"
        " 'mounts': [{'type': 'bind', 'source': '${localWorkspaceFolder}/b', 'target': '/root/b'},"
        "  'type=bind,src=/run/docker.sock,dst=/opt/s', 'type=bind,src=/c,dst=/etc/c']}";
    SCENE(scene);
    const struct template_def *tpl = read_config(&scene, config);
    AUTO_FREE char *without = requests_of(&scene);
    assert_string_equal(without, "pulls the image a\n");
    assert_true(devcontainer_asks_host(scene.recipe.definition));
    assert_true(!tpl->devcontainer.initialize && !tpl->host_resources.count);

    tpl = read_with(&scene, "devcontainer: {file: .devcontainer/devcontainer.json, host: true}",
                    config);
    AUTO_FREE char *with = requests_of(&scene);
    EACH_OF (request, "variable ONE\n", "variable TWO\n", "is made: 'touch' '/",
             "mounts /a at /opt/a\n", "mounts ./b at /home/agentuser/b\n")
        assert_has(with, *request);
    assert_int_equal(tpl->host_resources.count, 2);
    assert_int_equal(tpl->host_resources.items[0].mode, RESOURCE_OVERLAY);
    assert_int_equal(tpl->host_resources.items[1].mode, RESOURCE_READONLY);

    read_config(&scene, "{'image': 'a', 'mounts': ['source=v,target=/v']}");
    assert_false(devcontainer_asks_host(scene.recipe.definition));
}

TEST(compose_gives_the_base_and_the_images_of_the_services_that_run)
{
    SCENE(scene);
    scene_write(&scene, "project/docker/Dev", "FROM a\n");
    scene_write(&scene, "project/common.yaml",
                "services: {base: {build: {context: docker, args: [A=1, B]}}}");
    scene_write(&scene, "project/.devcontainer/.env", "TAG=secret\n");
    scene_write(&scene, COMPOSE,
                "services:\n"
                "  app:\n"
                "    extends: {file: ../common.yaml, service: base}\n"
                "    build: {dockerfile: Dev}\n"
                "    volumes: !override ['..:/code']\n"
                "    ports: ['8080:80']\n"
                "    depends_on: [needed]\n"
                "  db: {image: 'db:${TAG:-1}'}\n"
                "  needed: {image: needed, profiles: [x]}\n"
                "  spare: {image: spare, profiles: [x]}\n"
                "  built: {image: built, build: .}\n"
                "  unknown: {image: 'a:${TAG}'}\n");
    const struct template_def *tpl =
        read_config(&scene, "{" WITH_COMPOSE ", 'workspaceFolder': '/code/api'}");
    const struct project *project = scene.recipe.definition->attached.project;
    assert_string_equal(tpl->dockerfile.file, "docker/Dev");
    assert_int_equal(tpl->dockerfile.args.count, 1);
    assert_string_equal(tpl->ports.items[0], "8080:80");
    assert_string_equal(project->link, "/code");
    AUTO_FREE char *images = strv_join(&project->images, " ");
    assert_string_equal(images, "db:1 needed");
    assert_has(buf_text(&scene.report),
               "12:20: warning: the image \"a:${TAG}\" depends on a variable");

    assert_null(read_config(&scene, "{" WITH_COMPOSE ", 'runServices': ['neded']}"));
    assert_has(buf_text(&scene.report), "no service \"neded\"; did you mean \"needed\"?");
    scene_write(&scene, COMPOSE, "include: [compose.yaml]\nservices: {app: {extends: app}}");
    assert_null(read_config(&scene, "{" WITH_COMPOSE "}"));
}

TEST(composes_variables_take_their_defaults)
{
    AUTO_FREE char *text = interpolate("$$a $b ${c}${d:-e${f-g}}${h:+${i}j}${k:?l} $ }", NULL);
    assert_string_equal(text, "$a  eg $ }");
}

TEST(the_file_is_found_in_the_specifications_order)
{
    SCENE(scene);
    assert_int_equal(devcontainer_find(scene.folder).count, 0);
    size_t count = 0;
    EACH_OF (place, ".devcontainer/b/devcontainer.json", ".devcontainer/a/devcontainer.json",
             ".devcontainer.json", ".devcontainer/devcontainer.json") {
        scene_write(&scene, *place, "{}");
        AUTO_STRV struct strv found = devcontainer_find(scene.folder);
        assert_string_equal(found.items[0], *place);
        assert_int_equal(found.count, ++count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_and_trailing_commas_are_read_but_not_inside_text),
        cmocka_unit_test(bad_files_are_refused_with_their_place),
        cmocka_unit_test(no_symlink_leads_out_of_the_project),
        cmocka_unit_test(a_build_has_its_paths_from_the_project),
        cmocka_unit_test(values_stay_text_and_the_template_has_the_last_word),
        cmocka_unit_test(the_host_is_asked_for_only_with_the_templates_leave),
        cmocka_unit_test(compose_gives_the_base_and_the_images_of_the_services_that_run),
        cmocka_unit_test(composes_variables_take_their_defaults),
        cmocka_unit_test(the_file_is_found_in_the_specifications_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
