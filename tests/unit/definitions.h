/* A scratch folder with every place that definitions come from, for the tests that load them. */
#pragma once

#include "unit.h"

#include "base/file.h"
#include "template/recipe.h"

#include <stdio.h>

struct scene {
    char *folder; /* with isx/, config/, search/ and project/ in it */
    struct catalog catalog;
    struct recipe recipe;
    struct buf report; /* the diagnostics, as printed */
};

#define SCENE(name) \
    __attribute__((cleanup(scene_close))) struct scene name = {.folder = scene_folder()}

#define assert_has(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

static inline char *scene_folder(void)
{
    char folder[] = "/tmp/coppice-definitions-XXXXXX";
    assert_non_null(mkdtemp(folder));
    return realpath(folder, NULL);
}

static inline void scene_write(struct scene *scene, const char *name, const char *content)
{
    AUTO_FREE char *path = mem_printf("%s/%s", scene->folder, name);
    AUTO_FREE char *folder = mem_strndup(path, strrchr(path, '/') - path);
    assert_true(file_make_dirs(folder, 0700, NULL));
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

/* Loads everything afresh, and resolves the template into scene->recipe. */
static inline bool scene_resolve(struct scene *scene, const char *name)
{
    AUTO_FREE char *isx = mem_printf("%s/isx", scene->folder);
    AUTO_FREE char *config = mem_printf("%s/config", scene->folder);
    AUTO_FREE char *search = mem_printf("%s/search", scene->folder);
    AUTO_FREE char *project = mem_printf("%s/project", scene->folder);
    recipe_free(&scene->recipe);
    catalog_free(&scene->catalog);
    catalog_load(&scene->catalog, &(struct catalog_places){isx, config, LIST(search), project});

    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    bool resolved = recipe_find(&scene->recipe, &scene->catalog, name, &found, NULL);
    buf_free(&scene->report);
    diagnostics_format(&found, &scene->report);
    return resolved;
}

static inline void scene_close(struct scene *scene)
{
    recipe_free(&scene->recipe);
    catalog_free(&scene->catalog);
    buf_free(&scene->report);
    file_remove_tree(scene->folder, NULL);
    free(scene->folder);
}

/* Appends what the script prints under the shell. */
static inline void run_script(const char *shell, const char *script, struct buf *output)
{
    AUTO_FREE char *command = mem_printf("exec %s -c \"$SCRIPT\" 2>&1", shell);
    setenv("SCRIPT", script, 1);
    FILE *pipe = popen(command, "r");
    assert_true(pipe && file_read_fd(fileno(pipe), 1 << 20, output) && pclose(pipe) >= 0);
}
