/* Images' names, Dockerfiles and .dockerignore. */
#include "unit.h"

#include "base/text.h"
#include "oci/dockerfile.h"
#include "oci/ignore.h"
#include "oci/name.h"
#include "oci/source.h"

#define HEX "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void expect_name(const char *text, const char *full, bool loopback)
{
    AUTO_OCI_NAME struct oci_name name = {0};
    assert_int_equal(oci_name_parse(&name, text, NULL), full != NULL);
    if (!full)
        return;
    AUTO_FREE char *found = oci_name_full(&name);
    assert_string_equal(found, full);
    assert_int_equal(oci_name_is_loopback(&name), loopback);
}

TEST(names_mean_what_they_do_in_docker)
{
    expect_name("node", "docker.io/library/node:latest", false);
    expect_name("docker.io/node:22", "docker.io/library/node:22", false);
    expect_name("acme/app.web:1.0", "docker.io/acme/app.web:1.0", false);
    expect_name("node:22@sha256:" HEX, "docker.io/library/node@sha256:" HEX, false);
    expect_name("localhost:5000/a/b", "localhost:5000/a/b:latest", true);
    expect_name("[::1]:5000/a", "[::1]:5000/a:latest", true);
    expect_name("127.0.0.1.example.test/a", "127.0.0.1.example.test/a:latest", false);
    EACH_OF (bad, "", "Node", "-x", "a b", "a:", "a:1\n", "a//b", "a@sha256:12", "[vfs@/x]a")
        expect_name(*bad, NULL, false);
}

TEST(only_a_prefix_a_tag_or_a_digest_makes_a_base_an_image)
{
    EACH_OF (other, "debian", "debain", "images:debian/13", "images:alpine", "bases/root.tar",
             "./root:1", "/root:1", "~/root:1", "https://example.test:8443/root", "file:///a:1",
             "example.test:8443/root")
        assert_int_equal(oci_source_of_base(*other, NULL).place, OCI_NONE);
    EACH_OF (image, "debian:13", "docker://debian", "ghcr.io/a/b:1", ("a@sha256:" HEX))
        assert_int_equal(oci_source_of_base(*image, NULL).place, OCI_REGISTRY);
    assert_int_equal(oci_source_of_base("localhost/mine:1", NULL).place, OCI_PODMAN);
}

/* `images` has a + after them if it uses the context, or else is the start of the error. */
static void expect_images(const char *text, const char *target, const char *images)
{
    struct dockerfile_plan plan;
    AUTO_ERROR struct error error = {0};
    struct buf content = {(char *)text, strlen(text)};
    bool ok = dockerfile_read(&plan, &content, LIST("GIVEN=given"), target, &error);
    if (plan.uses_context)
        strv_add(&plan.images, "+");
    AUTO_FREE char *found =
        ok ? strv_join(&plan.images, " ") : mem_strndup(error.message, strlen(images));
    assert_string_equal(found, images);
    dockerfile_free(&plan);
}

TEST(arguments_are_filled_into_a_from)
{
    expect_images("ARG A=\"a\" GIVEN=no\nARG B=${A}b\nFROM $B:$GIVEN", NULL, "ab:given");
    expect_images("ARG A\nFROM ${A:-x}${A:+y}${GIVEN}:${A-${TARGETOS:+z}}", NULL, "x:z");
    expect_images("ARG A=a\nFROM x\nARG A=b\nFROM $A", NULL, "a");
    expect_images("ARG A\n\nFROM $A", NULL, "line 3: the name of the image is empty");
}

TEST(only_the_images_that_the_target_needs_are_named)
{
    const char *text = "from a as One\nFROM b AS two\nCOPY x y\nFROM --platform=$BUILDPLATFORM c\n"
                       "COPY --link --from=one x y\nRUN --mount=type=cache,target=/c true\n"
                       "RUN --mount=from=d,target=/d --mount=type=bind,from=c,target=/c true";
    expect_images(text, NULL, "a c d");
    expect_images(text, "two", "b +");
    expect_images(text, "three", "it has no stage named three");
    expect_images("FROM a\nFROM scratch\nCOPY --from=0 x y\nRUN --mount=target=/s x", NULL, "a +");
    expect_images("FROM a AS a\nFROM a", NULL, "a");
    expect_images("# FROM a\n", NULL, "it has no FROM");
}

TEST(text_that_only_looks_like_a_from_is_passed_over)
{
    expect_images("FROM a\nRUN echo \\ \n# note\n\nFROM b\n", NULL, "a");
    expect_images("FROM a\nRUN cat <<A <<-'B'\nFROM b\nA\nFROM c\n\tB\nADD x y", NULL, "a +");
    expect_images("FROM a\nRUN echo '<<A' --from=b <<<A\nFROM c", NULL, "c");
    expect_images("# escape=`\nFROM a\nRUN dir c:\\\nFROM `\n b", NULL, "b");
}

TEST(copies_take_the_images_places_on_the_same_lines)
{
    char text[] = "\xef\xbb\xbf"
                  "FROM \\\r\n a AS x\r\nCOPY --from=b <<E y\r\nz\r\nE\r\nRUN a \\\r\n b";
    struct dockerfile_plan plan;
    assert_true(dockerfile_read(&plan, &(struct buf){text, strlen(text)}, LIST(NULL), NULL, NULL));
    assert_string_equal(plan.text.data, "FROM  localhost/coppice-image-0 AS x\n\n"
                                        "COPY --from=localhost/coppice-image-1 <<E y\nz\nE\n"
                                        "RUN a \\\n b");
    dockerfile_free(&plan);
}

static void expect_ignored(const char *text, const char *ignored, const char *kept)
{
    AUTO_STRV struct strv patterns = {0};
    ignore_parse(text, &patterns);
    for (int side = 0; side < 2; side++) {
        AUTO_STRV struct strv paths = strv_pieces(side ? kept : ignored, " ");
        EACH (path, paths.items, paths.count)
            if (ignore_matches(&patterns, *path) == side)
                fail_msg("%s is wrong under %s", *path, text);
    }
}

TEST(patterns_ignore_what_docker_s_do)
{
    expect_ignored("\xef\xbb\xbf.env\r\n# a\r\n", ".env .env/x", "a/.env a");
    expect_ignored("*/temp*\ntemp?", "a/temporary a/temp/x tempa", "temporary a/b/temp");
    expect_ignored("**/*.go", "a.go .a.go a/b/c.go a.go/x", "a.gone");
    expect_ignored("**.log", "a.log a/b.log", "log");
    expect_ignored(" /a/./b/ \n./c/../d", "a/b a/b/c d", "a c");
    expect_ignored("*.md\n!README*.md\nREADME-secret.md", "a.md README-secret.md", "README.md");
    expect_ignored("*\n!src\nsrc/**/key", "a .git src/key src/a/b/key", "src src/a");
    expect_ignored("a/**\n[^x]y", "a/b a/b/c zy", "a xy");
}

TEST(an_ignored_folder_is_entered_only_for_an_exception)
{
    AUTO_STRV struct strv patterns = {0};
    ignore_parse("*\n!a/*/kept\n!b/**/kept", &patterns);
    EACH_OF (folder, "a", "a/x", "b", "b/x/y")
        assert_true(ignore_has_exception_in(&patterns, *folder));
    EACH_OF (folder, "c", "a/x/y")
        assert_false(ignore_has_exception_in(&patterns, *folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_mean_what_they_do_in_docker),
        cmocka_unit_test(only_a_prefix_a_tag_or_a_digest_makes_a_base_an_image),
        cmocka_unit_test(arguments_are_filled_into_a_from),
        cmocka_unit_test(only_the_images_that_the_target_needs_are_named),
        cmocka_unit_test(text_that_only_looks_like_a_from_is_passed_over),
        cmocka_unit_test(copies_take_the_images_places_on_the_same_lines),
        cmocka_unit_test(patterns_ignore_what_docker_s_do),
        cmocka_unit_test(an_ignored_folder_is_entered_only_for_an_exception),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
