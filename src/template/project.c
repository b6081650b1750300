#include "template/project.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "template/jsonc.h"
#include "template/schema.h"

#include <errno.h>
#include <sys/stat.h>

/* A branch has the whole checkout, under the name of its top folder. */
static char *guest_path_of(const char *root)
{
    AUTO_FREE char *top = mem_strdup(root);
    for (char *end = top + strlen(top); end && end > top; end = strrchr(top, '/')) {
        *end = '\0';
        AUTO_FREE char *marker = mem_printf("%s/.git", top);
        if (file_exists(marker))
            return mem_printf(DEFINITION_HOME "/%s", root + (basename(top) - top));
    }
    return mem_printf(DEFINITION_HOME "/%s", *basename(root) ? basename(root) : "work");
}

struct project *project_of(struct definition *definition)
{
    if (!definition->attached.project) {
        definition->attached.project = mem_alloc(sizeof(struct project));
        definition->attached.project->checkout = guest_path_of(text_or(definition->root, "/"));
    }
    return definition->attached.project;
}

void project_free(struct project *project)
{
    if (!project)
        return;
    free(project->checkout);
    jsonc_free(project->tree);
    free(project->workspace);
    free(project->link);
    free(project->link_target);
    free(project->user);
    strv_free(&project->volumes);
    strv_free(&project->local_names);
    EACH (tree, project->compose_trees.items, project->compose_trees.count)
        yaml_tree_free(*tree);
    free(project->compose_trees.items);
    strv_free(&project->images);
    free(project->services);
    free(project);
}

char *project_join(const char *folder, const char *written)
{
    AUTO_FREE char *whole =
        *written == '/' ? mem_strdup(written) : mem_printf("%s/%s", folder, written);
    AUTO_STRV struct strv parts = strv_pieces(whole, "/");
    AUTO_STRV struct strv kept = {0};
    bool absolute = *whole == '/';
    EACH (part, parts.items, parts.count) {
        bool up = text_equal(*part, "..");
        if (up && kept.count && !text_equal(kept.items[kept.count - 1], ".."))
            mem_replace(&kept.items[--kept.count], NULL);
        else if (!text_equal(*part, ".") && !(up && absolute))
            strv_add(&kept, *part);
    }
    AUTO_FREE char *joined = strv_join(&kept, "/");
    return mem_printf("%s%s", absolute ? "/" : kept.count ? "" : ".", joined);
}

char *project_relative(const struct definition *definition, const char *path)
{
    const char *root = text_or(definition->root, "/nonexistent");
    AUTO_FREE char *whole = project_join(root, path);
    const char *rest = paths_within(whole, root) ? whole + strlen(root) : NULL;
    return rest ? project_join(".", rest + (*rest == '/')) : mem_strdup(whole);
}

char *project_folder_of(const char *path)
{
    return project_join(path, "..");
}

static bool read_inside(const char *root, const char *path, struct buf *content,
                        struct error *error)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat status;
    if (!paths_within(path, root) || (real && !paths_within(real, root)))
        return error_set(error, NULL, "%s leads out of %s", path, root);
    if (!real || stat(real, &status) < 0)
        return error_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, NULL, "%s is not a regular file", path);
    return file_read(real, YAML_MAX_BYTES, content, error) ||
           (errno == EFBIG &&
            error_set(error, NULL, "%s is larger than %d MiB", path, YAML_MAX_BYTES >> 20));
}

char *project_read(struct definition *definition, const char *path, const struct yaml_node *at,
                   struct buf *content)
{
    AUTO_ERROR struct error error = {0};
    const char *root = text_or(definition->root, "/nonexistent");
    AUTO_FREE char *whole = project_join(root, path);
    if (!read_inside(root, whole, content, &error)) {
        diagnostics_error(&definition->diagnostics, at, error.remedy, "%s", error.message);
        return NULL;
    }
    digest_add_text(&definition->attached.approved, whole);
    digest_add_text(&definition->attached.approved,
                    digest_of(buf_text(content), content->length).hex);
    return mem_strdup(whole);
}

void project_request(struct definition *definition, enum approval_kind kind,
                     const struct yaml_node *at, const char *format, ...)
{
    struct buf text = {0};
    BUF_ADD_FORMATTED(&text, format);
    ARRAY_PUSH(definition->attached.requests.items, definition->attached.requests.count) =
        (struct attached_request){kind, at, buf_take(&text)};
}

bool project_has_base(const struct definition *definition)
{
    const struct template_def *tpl = &definition->tpl;
    return tpl->parent || tpl->image_url || tpl->dockerfile.node ||
           schema_given(tpl->node, "image");
}

void project_take_image(struct definition *definition, const struct yaml_node *at, const char *name)
{
    free(definition->tpl.image);
    definition->tpl.image = mem_printf("docker://%s", name);
    project_request(definition, APPROVAL_NETWORK, at, "pulls the image %s", name);
}

void project_rotate(void *items, size_t size, size_t first, size_t count)
{
    if (!first || first == count)
        return;
    AUTO_FREE char *own = memcpy(mem_alloc(first * size), items, first * size);
    memmove(items, (char *)items + first * size, (count - first) * size);
    memcpy((char *)items + (count - first) * size, own, first * size);
}
