/*
 * One text as a Dockerfile, a .dockerignore, an image's label and the entries of its layers. Every
 * image that is fetched has a good name, and no file lies outside the image.
 * Seeds: tests/fuzz/seeds/oci
 */
#include "oci/dockerfile.h"
#include "oci/ignore.h"
#include "oci/settings.h"
#include "oci/source.h"
#include "oci/tree.h"
#include "tests/fuzz/fuzz.h"

static bool is_inside(struct tree_node *node, void *root)
{
    AUTO_FREE char *path = tree_path(node);
    return !strstr(path, "/../") && !text_ends(path, "/..") && tree_find(root, path, false) == node;
}

/* A line is a letter for what happens, and a folder. The next is a symlink's target. */
static void check_tree(const struct strv *lines)
{
    struct tree_node root = {.is_folder = true};
    struct tree_file files[100] = {0};
    for (size_t i = 0, layer = 1; i < MIN(lines->count, COUNT(files)); i++) {
        const char *line = lines->items[i];
        struct tree_node *folder = *line ? tree_make_folder(&root, line + 1, (int)layer) : NULL;
        files[i].target = lines->items[i + 1];
        if (!folder)
            layer++;
        else if (*line == 'l')
            tree_put(folder, "a", false, (int)layer)->file = &files[i];
        else if (*line == 'w')
            tree_hide(folder, "a", (int)layer);
        else if (*line == 'o')
            tree_hide_all(folder, (int)layer);
    }
    REQUIRE(tree_walk(&root, is_inside, &root));
    tree_clear(&root);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf text = {0};
    buf_add(&text, size ? data : (const uint8_t *)"", size);
    struct dockerfile_plan plan;
    if (dockerfile_read(&plan, &text, LIST("A=a"), NULL, NULL))
        EACH (image, plan.images.items, plan.images.count)
            REQUIRE(oci_source_check(oci_source_parse(*image), NULL));
    dockerfile_free(&plan);

    AUTO_STRV struct strv lines = {0};
    AUTO_STRV struct strv patterns = {0};
    fuzz_lines(data, size, 1, &lines);
    ignore_parse(buf_text(&text), &patterns);
    ignore_matches(&patterns, lines.items[0]);
    ignore_has_exception_in(&patterns, lines.items[0]);
    check_tree(&lines);

    json_auto_t *config =
        json_pack("{s{s{ss}}}", "config", "Labels", "devcontainer.metadata", buf_text(&text));
    struct image_settings settings;
    image_settings_make(&settings, config);
    EACH (file, settings.files, settings.count)
        REQUIRE(text_starts(file->path, "/etc/") && !strstr(file->path, ".."));
    image_settings_free(&settings);
    return 0;
}
