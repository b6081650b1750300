/* The builder's pure parts: picking an image from a catalogue, and guessing at secrets. */
#include "unit.h"

#include "builder/simplestreams.h"
#include "template/secret.h"

#define SUM "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static json_t *version_with(const char *ftype, const char *path, const char *sum)
{
    return json_pack("{s{s{ss ss ss}}}", "items", "root", "ftype", ftype, "path", path, "sha256",
                     sum);
}

TEST(the_newest_version_with_a_checked_root_filesystem_is_picked)
{
    json_auto_t *catalogue = json_pack(
        "{s{s{ss ss s{so so so so}}}}", "products", "p", "aliases", "a/1/default, a/1", "arch",
        "arm64", "versions", "9", version_with("root.tar.xz", "old", SUM), "10",
        version_with("squashfs", "new", SUM), "11", version_with("disk-kvm.img", "vm", SUM), "12",
        version_with("root.tar.xz", "unchecked", "../../elsewhere"));
    struct stream_image image;
    assert_true(simplestreams_pick(catalogue, "a/1", "aarch64", &image, NULL));
    assert_string_equal(image.path, "new");
    assert_true(image.squashfs);
    assert_false(simplestreams_pick(catalogue, "a/1", "x86_64", &image, NULL));
    assert_false(simplestreams_pick(catalogue, "a", "aarch64", &image, NULL));
}

TEST(a_catalogue_of_the_wrong_shape_has_no_images)
{
    for (const char *const *text =
             LIST("[]", "{\"products\": 3}", "{\"products\": {\"p\": [1]}}",
                  "{\"index\": {\"i\": {\"datatype\": \"image-downloads\"}}}");
         *text; text++) {
        json_auto_t *catalogue = json_loads(*text, 0, NULL);
        AUTO_STRV struct strv paths = {0};
        simplestreams_catalogues(catalogue, &paths);
        assert_int_equal(paths.count, 0);
        assert_false(
            simplestreams_pick(catalogue, "a/1", "x86_64", &(struct stream_image){0}, NULL));
    }
}

TEST(literal_credentials_are_suspected)
{
    for (const char *const *text = LIST(
             "export GH_TOKEN=madeup123", "{\"apiKey\": \"madeup-made-up\"}",
             "//example.test/:_authToken=madeup123", "<password>madeup123</password>",
             "url = https://me:madeup@example.test/", "x\n-----BEGIN MADE UP PRIVATE KEY-----\n",
             "Authorization: Bearer madeupmadeupmadeup");
         *text; text++)
        if (!secret_suspected("/h/file", *text, strlen(*text)))
            fail_msg("%s", *text);
    assert_true(secret_suspected("/h/.codex/auth.json", "", 0));
    assert_true(secret_suspected("/h/file", "\0\0token=madeup123", 17));
}

TEST(ordinary_settings_are_not)
{
    for (const char *const *text =
             LIST("export GH_TOKEN=$(gh auth token)", "export API_KEY=\"$OTHER_VARIABLE\"",
                  "{\"max_tokens\": 100000000, \"apiKeyHelper\": \"helper.sh\"}",
                  "url = ssh://git@example.test:22/", "alias t=task-runner-with-a-long-long-name",
                  "Never print a password: it is a secret.");
         *text; text++)
        if (secret_suspected("/h/file", *text, strlen(*text)))
            fail_msg("%s", *text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_version_with_a_checked_root_filesystem_is_picked),
        cmocka_unit_test(a_catalogue_of_the_wrong_shape_has_no_images),
        cmocka_unit_test(literal_credentials_are_suspected),
        cmocka_unit_test(ordinary_settings_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
