/* The layers are read twice: once for their names, and then for the files that are left. */
#include "oci/flatten.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "link/protocol.h"
#include "oci/name.h"
#include "oci/settings.h"
#include "oci/tree.h"

#include <archive.h>
#include <pwd.h>
#include <stdio.h>
#include <time.h>

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"
#define OTHER_BASE "Use a variant that is based on Debian, Ubuntu or Fedora."

enum { CONFIG_LIMIT = 8 << 20, PASSWD_LIMIT = 1 << 20, MOST_ENTRIES = 5000000, LAST_ID = 65534 };
enum { USER_ID = 1000 };

struct flattening {
    struct tree_node root;
    struct tree_file **files; /* one for each entry of each layer, in order */
    size_t count, next;
    int64_t size;
    int layer; /* counted from 1 */
    struct buf passwd;
    struct archive *reader, *writer;
    struct error *error;
};

static bool fail(struct flattening *all, struct archive *archive)
{
    const char *reason = text_or(archive_error_string(archive), "it is damaged");
    if (archive == all->writer)
        return error_set(all->error, error_remedy_for(strerror(archive_errno(archive))),
                         "cannot write its files: %s", reason);
    return error_set(all->error, NULL, "cannot read its layer %d: %s", all->layer, reason);
}

static bool read_layers(struct flattening *all, const char *const *layers,
                        bool (*take)(struct flattening *all, struct archive_entry *entry))
{
    bool ok = true;
    for (all->layer = 1; ok && *layers; layers++, all->layer++) {
        struct archive *reader = all->reader = archive_read_new();
        archive_read_support_filter_gzip(reader);
        archive_read_support_filter_zstd(reader);
        archive_read_support_filter_xz(reader);
        archive_read_support_filter_bzip2(reader);
        archive_read_support_format_tar(reader);
        archive_read_support_format_empty(reader);
        int status = archive_read_open_filename(reader, *layers, 1 << 18);
        struct archive_entry *entry;
        while (ok && status >= ARCHIVE_WARN &&
               (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF)
            if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
                ok = take(all, entry);
            else
                break;
        ok = ok && (status == ARCHIVE_EOF || fail(all, reader));
        archive_read_free(reader);
    }
    return ok;
}

static struct tree_file *new_file(struct flattening *all)
{
    return ARRAY_PUSH(all->files, all->count) = mem_alloc(sizeof(struct tree_file));
}

static void keep_passwd(struct flattening *all)
{
    buf_truncate(&all->passwd, 0);
    la_ssize_t got =
        archive_read_data(all->reader, buf_reserve(&all->passwd, PASSWD_LIMIT), PASSWD_LIMIT);
    buf_commit(&all->passwd, MAX(got, 0));
}

static bool add_hard_link(struct flattening *all, struct tree_node *folder, const char *name,
                          const char *target)
{
    const struct tree_node *other = tree_find(&all->root, target, false);
    if (!other || other->is_folder)
        return error_set(all->error, NULL,
                         "in its layer %d, %s is a hard link to %s, which is no file", all->layer,
                         name, target);
    struct tree_file *file = other->file;
    tree_put(folder, name, false, all->layer)->file = file;
    return true;
}

static bool add_named(struct flattening *all, struct archive_entry *entry, struct tree_file *file,
                      struct tree_node *folder, const char *name)
{
    mode_t type = archive_entry_filetype(entry);
    if (text_equal(name, OPAQUE)) {
        tree_hide_all(folder, all->layer);
    } else if (text_starts(name, WHITEOUT)) {
        tree_hide(folder, name + strlen(WHITEOUT), all->layer);
    } else if (archive_entry_hardlink(entry)) {
        return add_hard_link(all, folder, name, archive_entry_hardlink(entry));
    } else {
        tree_put(folder, name, type == AE_IFDIR, all->layer)->file = file;
        if (type == AE_IFDIR)
            file->header = archive_entry_clone(entry);
        else if (type == AE_IFLNK)
            file->target = mem_strdup(text_or(archive_entry_symlink(entry), "."));
        else if (text_equal(name, "passwd") && folder == tree_find(&all->root, "etc", true))
            keep_passwd(all);
    }
    return true;
}

static bool add_entry(struct flattening *all, struct archive_entry *entry)
{
    struct tree_file *file = new_file(all);
    all->size += CLAMP(archive_entry_size(entry), 0, FLATTEN_SIZE_LIMIT + 1);
    if (all->count > MOST_ENTRIES || all->size > FLATTEN_SIZE_LIMIT)
        return error_set(all->error, NULL, "its layers hold more than %d files or %s", MOST_ENTRIES,
                         text_format_size(FLATTEN_SIZE_LIMIT).text);
    AUTO_FREE char *path = mem_printf("/%s", text_or(archive_entry_pathname(entry), ""));
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        path[--length] = '\0';
    char *name = strrchr(path, '/');
    *name++ = '\0';
    if (!*name || text_equal(name, ".") || text_equal(name, ".."))
        return true;
    const char *symlink = text_or(archive_entry_symlink(entry), "");
    struct tree_node *folder = length < PATH_MAX && strlen(symlink) < PATH_MAX
                                   ? tree_make_folder(&all->root, path, all->layer)
                                   : NULL;
    if (!folder)
        return error_set(all->error, NULL,
                         "in its layer %d, the path of %.100s is too long or has a loop",
                         all->layer, name);
    return add_named(all, entry, file, folder, name);
}

static bool has_any(struct flattening *all, const char *const *paths)
{
    while (*paths && !tree_find(&all->root, *paths, true))
        paths++;
    return *paths;
}

static bool check_platform(const json_t *config, struct error *error)
{
    const char *ours = oci_architecture();
    const char *system = record_text(config, "os"), *arch = record_text(config, "architecture");
    if (!system || !arch)
        return error_set(error, NULL, "it is not the image of a container");
    return (text_equal(system, "linux") && text_equal(arch, ours)) ||
           error_set(error, "Use an image that is built for this machine too.",
                     "it is for %.40s/%.40s, and this machine is linux/%s", system, arch, ours);
}

static bool check_system(struct flattening *all)
{
    const char *reason;
    if (has_any(all, LIST("etc/alpine-release")))
        reason = "it is Alpine Linux, which has no systemd to run a branch with";
    else if (!has_any(all, LIST("bin/sh")))
        reason = "it has no shell, like a distroless image, so nothing can be added to it";
    else if (has_any(all, LIST("usr/bin/apt-get", "bin/apt-get", "usr/bin/dnf", "bin/dnf")))
        return true;
    else if (has_any(all, LIST("usr/bin/microdnf")))
        return error_set(all->error, "Add `RUN microdnf -y install dnf` in a Dockerfile.",
                         "it has only microdnf, and Coppice needs apt or dnf");
    else
        reason = "it has neither apt nor dnf, with which to add systemd";
    return error_set(all->error, OTHER_BASE, "%s", reason);
}

static bool write_header(struct flattening *all, struct archive_entry *entry,
                         const struct tree_node *node)
{
    AUTO_FREE char *path = tree_path(node);
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_uname(entry, NULL);
    archive_entry_set_gname(entry, NULL);
    /* A branch has no such ids. */
    if ((uint64_t)archive_entry_uid(entry) > LAST_ID)
        archive_entry_set_uid(entry, LAST_ID);
    if ((uint64_t)archive_entry_gid(entry) > LAST_ID)
        archive_entry_set_gid(entry, LAST_ID);
    return archive_write_header(all->writer, entry) >= ARCHIVE_WARN || fail(all, all->writer);
}

/* The files become a layer of an overlay, which would take its own attributes as orders. */
static struct archive_entry *copy_header(struct archive_entry *entry)
{
    struct archive_entry *copy = archive_entry_clone(entry);
    archive_entry_xattr_clear(copy);
    archive_entry_xattr_reset(entry);
    const char *name;
    const void *value;
    size_t size;
    while (archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK)
        if (text_equal(name, "security.capability") || text_starts(name, "system.posix_acl_") ||
            (text_starts(name, "user.") && !text_starts(name, "user.overlay.")))
            archive_entry_xattr_add_entry(copy, name, value, size);
    return copy;
}

static struct archive_entry *new_header(mode_t mode)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_mode(entry, mode);
    archive_entry_set_mtime(entry, time(NULL), 0);
    return entry;
}

static bool write_folder(struct tree_node *node, void *user)
{
    if (!node->is_folder)
        return true;
    struct archive_entry *entry =
        node->file ? copy_header(node->file->header) : new_header(AE_IFDIR | 0755);
    bool ok = write_header(user, entry, node);
    archive_entry_free(entry);
    return ok;
}

static bool copy_content(struct flattening *all)
{
    char bytes[1 << 16];
    for (la_ssize_t got; (got = archive_read_data(all->reader, bytes, sizeof bytes));)
        if (got < 0 || archive_write_data(all->writer, bytes, got) < 0)
            return fail(all, got < 0 ? all->reader : all->writer);
    return true;
}

/* Devices are left out: a branch has a /dev of its own. */
static bool write_entry(struct flattening *all, struct archive_entry *entry)
{
    const struct tree_file *file = all->next < all->count ? all->files[all->next++] : NULL;
    mode_t type = archive_entry_filetype(entry);
    if (!file || !file->name_count || (type != AE_IFREG && type != AE_IFLNK && type != AE_IFIFO))
        return true;
    struct archive_entry *copy = copy_header(entry);
    bool ok = write_header(all, copy, file->names[0]) && (type != AE_IFREG || copy_content(all));
    AUTO_FREE char *first = tree_path(file->names[0]);
    if (type != AE_IFLNK)
        archive_entry_copy_hardlink(copy, first);
    archive_entry_set_size(copy, 0);
    archive_entry_sparse_clear(copy);
    for (size_t i = 1; ok && i < file->name_count; i++)
        ok = write_header(all, copy, file->names[i]);
    archive_entry_free(copy);
    return ok;
}

/* Adds one of our own files, in a layer above the image's. `mode` has its type. */
static bool write_own(struct flattening *all, const char *path, mode_t mode, const char *content,
                      size_t length)
{
    AUTO_FREE char *parent = mem_strndup(path, basename(path) - path);
    struct tree_node *folder = tree_make_folder(&all->root, parent, all->layer);
    if (!folder)
        return error_set(all->error, NULL, "its %s has a loop", parent);
    struct archive_entry *entry = new_header(mode);
    if (S_ISLNK(mode))
        archive_entry_copy_symlink(entry, content);
    archive_entry_set_size(entry, (la_int64_t)length);
    bool ok = write_header(all, entry, &(struct tree_node){basename(path), folder}) &&
              (!length || archive_write_data(all->writer, content, length) >= 0 ||
               fail(all, all->writer));
    archive_entry_free(entry);
    return ok;
}

/* Takes the image's file of that path out of the way of ours. */
static void make_room(struct flattening *all, const char *path)
{
    AUTO_FREE char *parent = mem_strndup(path, basename(path) - path);
    struct tree_node *folder = tree_make_folder(&all->root, parent, all->layer);
    if (folder)
        tree_hide(folder, basename(path), all->layer);
}

/*
 * The home of the image's user becomes ours, which here costs nothing. Returns its old path, which
 * is to be a symlink, or NULL.
 */
static char *move_home(struct flattening *all)
{
    FILE *file = all->passwd.length ? fmemopen(all->passwd.data, all->passwd.length, "r") : NULL;
    const struct passwd *user = NULL;
    while (file && (user = fgetpwent(file)) && user->pw_uid != USER_ID)
        continue;
    struct tree_node *home = user ? tree_find(&all->root, user->pw_dir, false) : NULL;
    if (file)
        fclose(file);
    if (!home || !home->is_folder || !home->parent ||
        home->parent != tree_find(&all->root, "home", true) || tree_child(home->parent, GUEST_USER))
        return NULL;
    char *old = tree_path(home);
    tree_rename(home, GUEST_USER);
    return old;
}

static bool write_all(struct flattening *all, const json_t *config, const char *const *layers,
                      const char *target)
{
    AUTO_FREE char *old_home = move_home(all);
    struct image_settings settings;
    image_settings_make(&settings, config);
    EACH (file, settings.files, settings.count)
        make_room(all, file->path);
    tree_link_names(&all->root);
    all->writer = archive_write_new();
    archive_write_set_format_pax_restricted(all->writer);
    bool ok = (archive_write_open_filename(all->writer, target) == ARCHIVE_OK ||
               fail(all, all->writer)) &&
              tree_walk(&all->root, write_folder, all) && read_layers(all, layers, write_entry) &&
              (!old_home || write_own(all, old_home, AE_IFLNK | 0777, GUEST_USER, 0));
    EACH (file, settings.files, settings.count)
        ok = ok && write_own(all, file->path, AE_IFREG | file->mode, buf_text(&file->content),
                             file->content.length);
    ok = ok && (archive_write_close(all->writer) == ARCHIVE_OK || fail(all, all->writer));
    archive_write_free(all->writer);
    EACH (note, settings.notes.items, ok ? settings.notes.count : 0) {
        AUTO_FREE char *safe = text_safe(*note, TEXT_ONE_LINE);
        puts(safe);
    }
    image_settings_free(&settings);
    return ok;
}

bool flatten_image(const char *config, const char *const *layers, const char *target,
                   struct error *error)
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(config, CONFIG_LIMIT, &text, error))
        return false;
    json_auto_t *parsed = json_loadb(buf_text(&text), text.length, 0, NULL);
    struct flattening all = {{.is_folder = true}, .error = error};
    bool ok = check_platform(parsed, error) && read_layers(&all, layers, add_entry) &&
              check_system(&all) && (!target || write_all(&all, parsed, layers, target));
    tree_clear(&all.root);
    EACH (file, all.files, all.count) {
        archive_entry_free((*file)->header);
        free((*file)->target);
        free((*file)->names);
        free(*file);
    }
    free(all.files);
    buf_free(&all.passwd);
    return ok;
}
