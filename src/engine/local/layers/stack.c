#include "engine/local/layers/stack.h"

#include "base/file.h"
#include "base/proc.h"
#include "base/text.h"
#include "engine/local/layers/index.h"
#include "engine/local/layers/merge.h"
#include "engine/local/layers/overlay.h"
#include "engine/local/layers/size.h"

#include <fcntl.h>
#include <unistd.h>

enum { EMPTY_FOLDERS = 32 << 10 }; /* bytes */

/* An overlay's top folder shows the owner, mode and xattrs of its upper folder alone. */
static bool make_upper_like(const char *model, const char *folder, struct error *error)
{
    AUTO_FREE char *upper = mem_printf("%s/upper", folder);
    if (file_exists(upper) || !file_exists(model))
        return true;
    if (!file_make_dirs(folder, 0700, error))
        return false;
    AUTO_FD int parent = node_open_folder(AT_FDCWD, folder);
    unlinkat(parent, "upper.new", AT_REMOVEDIR);
    return (node_copy(MARKS_OVERLAY, AT_FDCWD, model, parent, "upper.new", &(struct stat){0}) &&
            renameat(parent, "upper.new", parent, "upper") == 0) ||
           error_errno(error, "cannot create %s", upper);
}

static bool make_uppers_like(const char *layer, const char *id, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    AUTO_FREE char *root = mem_printf("%s/root", layer);
    AUTO_FREE char *mounts = mem_printf("%s/mounts", layer);
    AUTO_STRV struct strv names = file_names(mounts);
    bool ok = make_upper_like(root, folder, error);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *model = mem_printf("%s/%s/upper", mounts, *name);
        AUTO_FREE char *own = mem_printf("%s/mounts/%s", folder, *name);
        ok = ok && make_upper_like(model, own, error);
    }
    return ok;
}

bool stack_open(const char *id, const struct machine_record *machine, struct strv *folders,
                struct error *error)
{
    if (!layer_stack(machine, folders, error))
        return false;
    EACH (folder, folders->items, folders->count)
        if (text_starts(*folder, "layers/") &&
            (layer_hold(*folder, error) < 0 || !make_uppers_like(*folder, id, error)))
            return false;
    return true;
}

/* A layer has no root if only host folders were changed, or if a crash cut its making short. */
void stack_list_roots(const struct strv *folders, struct strv *roots)
{
    EACH (folder, folders->items, folders->count) {
        AUTO_FREE char *root = overlay_path(*folder, "root");
        if (!text_starts(*folder, "layers/") || file_exists(root))
            strv_add(roots, root);
    }
}

static bool copy_images_storage(const struct strv *folders, const char *to, struct error *error)
{
    EACH (folder, folders->items, folders->count) {
        AUTO_FREE char *from = mem_printf("%s/storage", *folder);
        if (!text_starts(*folder, "images/") || !file_exists(from))
            continue;
        AUTO_STRUCT(proc_result) result = {0};
        struct proc_spec copy = {LIST("cp", "--archive", "--reflink=auto", "--", from, to)};
        return file_make_dirs(to, 0700, error) &&
               (proc_run(&copy, &result) ||
                proc_error(&result, "cannot copy the template's containers", error));
    }
    return true;
}

/* So that the next capture does not take the copy for a change. */
static void index_storage(const char *id, const char *layer)
{
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    AUTO_FD int machine = node_open_folder(AT_FDCWD, folder);
    AUTO_STRUCT(scanned) scan = {0};
    if (scan_machine(machine, MARKS_STORAGE, &scan, NULL))
        index_save(id, MARKS_STORAGE, layer, &scan);
}

bool stack_fill_storage(const char *id, const struct machine_record *machine,
                        const struct strv *folders, struct error *error)
{
    AUTO_FREE char *storage = mem_printf("machines/%s/storage", id);
    AUTO_FREE char *draft = mem_printf("%s.new", storage);
    AUTO_FREE char *copy = mem_printf("%s/storage", draft);
    AUTO_STRV struct strv chain = {0};
    if (file_exists(storage))
        return true;
    if (!file_remove_tree(draft, error) || !layer_chain(machine->storage, &chain, error) ||
        !(chain.count ? merge_layers(strv_list(&chain), LIST(NULL), LIST("storage"), draft, error)
                      : copy_images_storage(folders, draft, error)))
        return false;
    /* Most have only the helper's empty folders, which are not worth a wait for the disk. */
    AUTO_FD int disk = open(".", O_RDONLY | O_CLOEXEC);
    if (size_of_tree(copy) > EMPTY_FOLDERS && syncfs(disk) < 0)
        return error_errno(error, "cannot write %s", copy);
    if (file_exists(copy) && rename(copy, storage) < 0)
        return error_errno(error, "cannot move %s", copy);
    rmdir(draft);
    if (!chain.count)
        return true;
    index_storage(id, machine->storage);
    return store_save_machine(id, &(struct machine_record){machine->image, machine->layer}, error);
}
