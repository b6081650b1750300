#include "template/image_inputs.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "oci/context.h"

#include <unistd.h>

/* They are read whenever the templates are. */
enum { MOST_FEATURES = 100, MOST_FEATURE_FILES = 2000, FEATURES_LIMIT = 16 << 20 };

struct summing {
    struct buf sums;
    size_t files, bytes;
};

struct oci_source image_inputs_source(const struct definition *definition, const char *config)
{
    const struct template_def *tpl = &definition->tpl;
    if (tpl->parent || tpl->image_url || tpl->dockerfile.file)
        return (struct oci_source){OCI_NONE};
    return oci_source_of_base(tpl->image, text_or(definition->root, config));
}

bool image_inputs_are_built(const struct template_def *tpl)
{
    return !tpl->parent && (tpl->dockerfile.file || tpl->features.json);
}

/* These files are read before any approval, so a project's must be its own. */
static char *resolve(const struct definition *definition, const char *written, struct error *error)
{
    AUTO_FREE char *path = *written == '/' ? mem_strdup(written)
                           : text_starts(written, "~/")
                               ? mem_printf("%s%s", paths_home(), written + 1)
                               : mem_printf("%s/%s", text_or(definition->root, "."), written);
    AUTO_FREE char *root = realpath(text_or(definition->root, "."), NULL);
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        error_errno(error, "cannot read %s", path);
    else if (definition->origin == ORIGIN_PROJECT && (!root || !paths_within(real, root)))
        error_set(error, NULL, "%s leads out of the project", written);
    else if (strstr(real, "/.git/") || text_ends(real, "/.git"))
        error_set(error, NULL, "%s is among git's own files", written);
    else
        return mem_strdup(real);
    return NULL;
}

static void add_sum(struct summing *summing, const struct buf *content)
{
    digest_add_text(&summing->sums, digest_of(buf_text(content), content->length).hex);
}

static bool read_dockerfile(struct image_inputs *inputs, const struct definition *definition,
                            struct summing *summing, struct error *error)
{
    const struct dockerfile *named = &definition->tpl.dockerfile;
    AUTO_BUF struct buf content = {0};
    EACH (arg, named->args.items, named->args.count)
        strv_printf(&inputs->args, "%s=%s", arg->key, arg->value);
    if (!(inputs->dockerfile = resolve(definition, named->file, error)) ||
        !context_read(inputs->dockerfile, DOCKERFILE_LIMIT, &content, error))
        return false;
    add_sum(summing, &content);
    if (!dockerfile_read(&inputs->plan, &content, strv_list(&inputs->args), named->target, error))
        return error_prefix(error, "%s", named->file);
    int folder = (int)(basename(named->file) - named->file);
    if (inputs->plan.uses_context)
        inputs->context = named->context ? mem_strdup(named->context)
                          : folder       ? mem_printf("%.*s", folder, named->file)
                                         : mem_strdup(".");
    return true;
}

static bool sum_file(const struct context_file *file, void *user, struct error *error)
{
    struct summing *summing = user;
    mode_t mode = file->status->st_mode;
    if (++summing->files > MOST_FEATURE_FILES ||
        (summing->bytes += S_ISREG(mode) ? file->status->st_size : 0) > FEATURES_LIMIT)
        return error_set(error, NULL, "the local features have more than %d files or %s",
                         MOST_FEATURE_FILES, text_format_size(FEATURES_LIMIT).text);
    AUTO_BUF struct buf content = {0};
    ssize_t length =
        S_ISLNK(mode) ? readlink(file->path, buf_reserve(&content, PATH_MAX), PATH_MAX) : 0;
    if (length > 0)
        buf_commit(&content, length);
    if (S_ISREG(mode) && !context_read(file->path, FEATURES_LIMIT, &content, error))
        return false;
    buf_printf(&content, " %o", mode & (S_IFMT | S_IXUSR));
    digest_add_text(&summing->sums, file->name);
    add_sum(summing, &content);
    return true;
}

static bool read_local_feature(struct image_inputs *inputs, const struct definition *definition,
                               const char *name, struct summing *summing, struct error *error)
{
    AUTO_FREE char *written =
        mem_printf("%s/%s", text_or(definition->tpl.features.folder, "."), name);
    AUTO_FREE char *folder = resolve(definition, written, error);
    if (!folder)
        return false;
    pairs_set(&inputs->local, definition->tpl.features.node, name, folder);
    AUTO_FREE char *manifest = mem_printf("%s/devcontainer-feature.json", folder);
    if (!file_exists(manifest))
        return error_set(error, NULL, "the feature %s has no devcontainer-feature.json", name);
    return context_walk(folder, &(struct strv){0}, sum_file, summing, error);
}

static bool read_lock_file(struct image_inputs *inputs, const struct definition *definition,
                           struct summing *summing, struct error *error)
{
    AUTO_FREE char *written =
        mem_printf("%s/devcontainer-lock.json", text_or(definition->tpl.features.folder, "."));
    AUTO_FREE char *path = resolve(definition, written, NULL);
    bool ok = !path || context_read(path, DOCKERFILE_LIMIT, &inputs->lock_file, error);
    add_sum(summing, &inputs->lock_file);
    return ok;
}

static bool read_features(struct image_inputs *inputs, const struct definition *definition,
                          struct summing *summing, struct error *error)
{
    const struct template_def *tpl = &definition->tpl;
    json_auto_t *all = json_loads(tpl->features.json, 0, NULL);
    json_t *features = json_object_get(all, "features");
    if (!json_is_object(features) || json_object_size(features) > MOST_FEATURES)
        return error_set(error, NULL, "\"features\" must be an object of at most %d",
                         MOST_FEATURES);
    /* No other key of a devcontainer.json may reach the builder this way. */
    json_auto_t *known = json_pack("{sO sO*}", "features", features, "overrideFeatureInstallOrder",
                                   json_object_get(all, "overrideFeatureInstallOrder"));
    inputs->features = json_dumps(known, JSON_COMPACT);
    if (!tpl->dockerfile.file && !image_inputs_source(definition, NULL).place)
        return error_set(error, NULL, "features need an OCI image or a Dockerfile to go on");
    if (!tpl->dockerfile.file)
        strv_add(&inputs->plan.images, tpl->image);
    EACH_MEMBER (name, options, features)
        if (!text_starts(name, "./") && !text_starts(name, "../"))
            strv_add(&inputs->remote, name);
        else if (!read_local_feature(inputs, definition, name, summing, error))
            return false;
    return read_lock_file(inputs, definition, summing, error);
}

bool image_inputs_read(struct image_inputs *inputs, const struct definition *definition,
                       struct diagnostics *found)
{
    *inputs = (struct image_inputs){0};
    const struct template_def *tpl = &definition->tpl;
    AUTO_ERROR struct error error = {0};
    struct summing summing = {0};
    const struct yaml_node *wrong = NULL;
    if (tpl->dockerfile.file && !read_dockerfile(inputs, definition, &summing, &error))
        wrong = tpl->dockerfile.node;
    else if (tpl->features.json && !read_features(inputs, definition, &summing, &error))
        wrong = tpl->features.node;
    inputs->content = digest_of(buf_text(&summing.sums), summing.sums.length);
    buf_free(&summing.sums);
    return !error.message ||
           diagnostics_error(found, wrong ? wrong : tpl->node, error.remedy, "%s", error.message);
}

void image_inputs_free(struct image_inputs *inputs)
{
    free(inputs->dockerfile);
    free(inputs->context);
    strv_free(&inputs->args);
    dockerfile_free(&inputs->plan);
    free(inputs->features);
    strv_free(&inputs->remote);
    pairs_free(&inputs->local);
    buf_free(&inputs->lock_file);
}
