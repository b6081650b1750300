#include "engine/local/vm/kernel.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "guest/modules.h"
#include "guest/vm.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

enum { FILE_LIMIT = 256 << 20 };

static const char other_kernel[] = "Set `vm.kernel` in config.yaml to a folder that has one.";

static char *fetched_root(const char *store)
{
    return mem_printf("%s/kernel", store);
}

char *kernel_usual_root(const char *store)
{
    return file_exists("/etc/debian_version") ? fetched_root(store) : mem_strdup("/");
}

bool kernel_needs_fetch(const char *root, const char *store)
{
    AUTO_FREE char *fetched = fetched_root(store);
    return text_equal(root, fetched) && !file_exists(root);
}

void kernel_fetch(struct job *job, const char *root)
{
    job_label(job, "Downloading a kernel, once");
    job_spawn(job,
              &(struct proc_spec){
                  LIST("sh", "-c", asset_text("src/engine/local/vm/kernel.sh"), "kernel.sh", root),
                  .cwd = "/"},
              (struct job_capture){"cannot download a kernel", .log = true});
}

void kernel_free(struct kernel *kernel)
{
    free(kernel->version);
    free(kernel->image);
    free(kernel->modules);
    *kernel = (struct kernel){0};
}

/* QEMU reads it under an id that is not the user's. */
static bool is_public(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IROTH;
}

static void consider(const char *root, const char *version, struct kernel *best)
{
    AUTO_FREE char *modules = mem_printf("%s/lib/modules/%s", root, version);
    AUTO_FREE char *table = mem_printf("%s/modules.dep", modules);
    AUTO_FREE char *beside = mem_printf("%s/vmlinuz", modules);
    AUTO_FREE char *in_boot = mem_printf("%s/boot/vmlinuz-%s", root, version);
    const char *image = is_public(beside) ? beside : in_boot;
    if (!is_public(image) || !is_public(table) ||
        (best->version && strverscmp(version, best->version) < 0))
        return;
    kernel_free(best);
    *best = (struct kernel){mem_strdup(version), mem_strdup(image), mem_strdup(modules)};
}

bool kernel_find(const char *root, struct kernel *kernel, struct error *error)
{
    *kernel = (struct kernel){0};
    AUTO_FREE char *folder = mem_printf("%s/lib/modules", root);
    AUTO_STRV struct strv versions = file_names(folder);
    EACH (version, versions.items, versions.count)
        consider(root, *version, kernel);
    return kernel->version ||
           error_set(error, other_kernel,
                     "there is no kernel under %s: it needs boot/vmlinuz-VERSION and "
                     "lib/modules/VERSION/modules.dep, which everyone may read",
                     root);
}

static bool add_entry(struct archive *disk, const char *name, mode_t mode,
                      const struct buf *content)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name + 1);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_size(entry, (la_int64_t)content->length);
    archive_entry_set_nlink(entry, 1);
    bool ok = archive_write_header(disk, entry) == ARCHIVE_OK &&
              (!content->length || archive_write_data(disk, content->data, content->length) ==
                                       (la_ssize_t)content->length);
    archive_entry_free(entry);
    return ok;
}

static bool add_file(struct archive *disk, const char *name, const char *path, struct error *error)
{
    AUTO_BUF struct buf content = {0};
    return file_read(path, FILE_LIMIT, &content, error) &&
           add_entry(disk, name, S_IFREG | 0755, &content);
}

static bool add_modules(struct archive *disk, const char *modules, bool network,
                        struct error *error)
{
    AUTO_STRV struct strv files = {0};
    EACH_OF (name, "virtio_mmio", "virtiofs", "virtio_console", "virtio_balloon",
             network ? "virtio_net" : NULL)
        if (!modules_find(modules, *name, &files))
            return error_set(error, other_kernel, "the kernel of %s has no driver %s", modules,
                             *name);
    bool ok = add_entry(disk, VM_BOOT_MODULES, S_IFDIR | 0755, &(struct buf){0});
    for (size_t i = 0; ok && i < files.count; i++) {
        AUTO_FREE char *path = mem_printf("%s/%s", modules, files.items[i]);
        AUTO_FREE char *name = mem_printf(VM_BOOT_MODULES "/%03zu-%s", i, basename(path));
        ok = add_file(disk, name, path, error);
    }
    return ok;
}

bool kernel_write_ram_disk(const char *modules, const char *helper, bool network, const char *path,
                           struct error *error)
{
    struct archive *disk = archive_write_new();
    bool ok = archive_write_set_format_cpio_newc(disk) == ARCHIVE_OK &&
              archive_write_open_filename(disk, path) == ARCHIVE_OK &&
              add_file(disk, "/init", helper, error) &&
              add_modules(disk, modules, network, error) && archive_write_close(disk) == ARCHIVE_OK;
    if (!ok && archive_error_string(disk))
        error_set(error, NULL, "cannot write the initial RAM disk: %s", archive_error_string(disk));
    archive_write_free(disk);
    return ok;
}
