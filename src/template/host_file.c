#include "template/host_file.h"

#include "base/file.h"
#include "base/text.h"

static bool is_within(const char *path, const char *folder)
{
    AUTO_FREE char *inner = realpath(path, NULL);
    AUTO_FREE char *outer = realpath(folder, NULL);
    return inner && outer && paths_within(inner, outer);
}

char *host_file_resolve(const struct paths *paths, const struct definition *definition,
                        const char *written, struct error *error)
{
    written += text_starts(written, "file://") ? 7 : 0;
    const char *root = text_or(definition->root, paths->config);
    bool at_home = written[0] == '~' && strchr("/", written[1]);
    char *path = written[0] == '/' ? mem_strdup(written)
                 : at_home         ? mem_printf("%s%s", paths_home(), written + 1)
                                   : mem_printf("%s/%s", root, written);
    AUTO_FREE char *inside = mem_printf("%s/", root);
    if (definition->origin != ORIGIN_PROJECT || !text_starts(path, inside) || !file_exists(path) ||
        is_within(path, root))
        return path;
    free(path);
    error_set(error, "Name where it leads, which an approval then shows.",
              "%s in %s leads out of the project", written, definition->file);
    return NULL;
}

bool host_file_check(const struct paths *paths, const char *path, bool copied, struct error *error)
{
    if (is_within(paths_home(), path))
        return error_set(error, "Name a folder inside it.",
                         "%s holds your whole home folder, with its credentials", path);
    const char *ours[] = {paths->data, paths->state, paths->cache, paths->run, paths->config};
    for (size_t i = 0; i < COUNT(ours); i++) {
        /* A user's definitions may keep files to copy in subfolders beside them. */
        AUTO_FREE char *parent = mem_printf("%.*s", (int)(basename(path) - path), path);
        bool beside = copied && ours[i] == paths->config && !is_within(ours[i], parent);
        if ((is_within(path, ours[i]) && !beside) || (copied && is_within(ours[i], path)))
            return error_set(error, "Name another folder.",
                             "%s would show a branch Coppice's own files in %s", path, ours[i]);
    }
    return true;
}

bool host_file_mount(struct branch *machine, const char *source, const char *target, bool overlay,
                     struct error *error)
{
    if (!host_file_check(machine->core->paths, source, false, error))
        return false;
    /* Resolved once, so that a symlink that changes later leads nowhere new. */
    struct machine_mount mount = {realpath(source, NULL), NULL, overlay};
    if (!mount.source)
        return error_errno(error, "cannot mount %s", source);
    mount.target = mem_strdup(target);
    size_t at = machine->mount_count;
    while (at && strcmp(machine->mounts[at - 1].target, target) > 0)
        at--;
    if (at && text_equal(machine->mounts[at - 1].target, target)) {
        free(machine->mounts[at - 1].source);
        free(machine->mounts[at - 1].target);
        machine->mounts[at - 1] = mount;
        return true;
    }
    /* Sorted, so that one inside another comes after it. */
    ARRAY_PUSH(machine->mounts, machine->mount_count) = mount;
    memmove(machine->mounts + at + 1, machine->mounts + at,
            (machine->mount_count - 1 - at) * sizeof mount);
    machine->mounts[at] = mount;
    return true;
}

static const struct definition *owner_of(const struct recipe *recipe,
                                         const struct host_resource *resource)
{
    for (size_t i = 0; i < recipe->chain.count; i++) {
        const struct template_def *tpl = &recipe->chain.items[i]->tpl;
        for (size_t k = 0; k < tpl->host_resources.count; k++)
            if (&tpl->host_resources.items[k] == resource)
                return recipe->chain.items[i];
    }
    return recipe->definition;
}

bool host_file_mount_all(struct branch *machine, const struct recipe *recipe, struct strv *notes,
                         struct error *error)
{
    for (size_t i = 0; i < recipe->host_resources.count; i++) {
        const struct host_resource *resource = recipe->host_resources.items[i];
        if (resource->mode == RESOURCE_COPY)
            continue;
        AUTO_FREE char *source = host_file_resolve(machine->core->paths, owner_of(recipe, resource),
                                                   resource->source, error);
        if (!source)
            return false;
        AUTO_FREE char *inside = mem_printf("%s/.", source);
        bool overlay = resource->mode == RESOURCE_OVERLAY;
        if (!file_exists(source))
            strv_printf(notes, "%s does not exist, so it is not mounted", source);
        else if (!host_file_mount(machine, source, resource->path, overlay, error))
            return false;
        else if (overlay && !file_exists(inside))
            strv_printf(notes, "%s is read-only: only a folder can be overlaid", resource->path);
    }
    return true;
}
