#include "personal/personal.h"

#include "base/asset.h"
#include "base/config.h"
#include "base/file.h"
#include "base/text.h"
#include "link/run.h"
#include "template/host_file.h"
#include "template/secret.h"
#include "template/tidy.h"

#include <archive.h>
#include <archive_entry.h>

/* They are read on the server's loop, for every branch. */
enum { MOST_BYTES = 4 << 20, MOST_FILES = 1000, MAX_DEPTH = 16 };

struct tar_packer {
    struct personal *personal;
    const struct paths *paths;
    struct archive *writer;
    size_t files, bytes;
    struct error *error;
};

static la_ssize_t append(struct archive *writer UNUSED, void *out, const void *bytes, size_t length)
{
    buf_add(out, bytes, length);
    return (la_ssize_t)length;
}

static bool too_much(struct tar_packer *packer, const char *source)
{
    return error_set(packer->error, "Give a large folder to a template, as a host resource.",
                     "with %s, the personal files in config.yaml are more than %d, or %s", source,
                     MOST_FILES, text_format_size(MOST_BYTES).text);
}

static bool pack_file(struct tar_packer *packer, const char *source, const char *target,
                      const struct stat *status)
{
    AUTO_BUF struct buf content = {0};
    AUTO_FREE char *real = realpath(source, NULL);
    if ((packer->bytes += status->st_size) > MOST_BYTES)
        return too_much(packer, source);
    if (!file_read(source, MOST_BYTES, &content, packer->error))
        return false;
    if (!real || secret_suspected(source, "", 0) ||
        secret_suspected(real, buf_text(&content), content.length)) {
        strv_printf(&packer->personal->notes, "%s stays on the host: it seems to hold a secret",
                    source);
        return true;
    }
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, target + strlen(GUEST_HOME "/"));
    archive_entry_set_mode(entry, S_IFREG | (status->st_mode & 0755) | S_IWUSR);
    archive_entry_set_mtime(entry, status->st_mtime, 0);
    archive_entry_set_size(entry, (la_int64_t)content.length);
    archive_write_header(packer->writer, entry);
    archive_write_data(packer->writer, buf_text(&content), content.length);
    archive_entry_free(entry);
    return true;
}

/* Follows symlinks, of which dotfile managers make many. */
static bool pack(struct tar_packer *packer, const char *source, const char *target, int depth)
{
    struct stat status;
    if (stat(source, &status) < 0) {
        strv_printf(&packer->personal->notes, "the personal file %s does not exist", source);
        return true;
    }
    if (++packer->files > MOST_FILES || depth > MAX_DEPTH)
        return too_much(packer, source);
    if (!host_file_check(packer->paths, source, true, packer->error))
        return false;
    if (S_ISREG(status.st_mode))
        return pack_file(packer, source, target, &status);
    AUTO_STRV struct strv names = file_names(source);
    strv_remove(&names, ".git");
    EACH (name, names.items, names.count) {
        AUTO_FREE char *from = mem_printf("%s/%s", source, *name);
        AUTO_FREE char *to = mem_printf("%s/%s", target, *name);
        if (!pack(packer, from, to, depth + 1))
            return false;
    }
    return true;
}

static bool check_keys(const struct yaml_node *map, const char *const *known, struct error *error)
{
    return yaml_expect(map, YAML_MAP, error) && yaml_only_keys(map, known, error);
}

/* A path, or a map of `source` and `path`. */
static bool pack_entry(struct tar_packer *packer, const struct yaml_node *entry)
{
    const char *written = "", *path = NULL;
    bool is_map = entry->kind == YAML_MAP;
    if ((is_map && !check_keys(entry, LIST("source", "path"), packer->error)) ||
        !yaml_read_text(is_map ? yaml_get(entry, "source") : entry, &written, packer->error) ||
        !yaml_read_text(yaml_get(entry, "path"), &path, packer->error))
        return false;
    AUTO_FREE char *target = mem_strdup(path ? path : written);
    if (!*written || tidy_guest_path(&target) || !text_starts(target, GUEST_HOME "/"))
        return yaml_error(entry, packer->error,
                          "Write it as ~/FILE, or as {source: FILE, path: ~/FILE}.",
                          "a personal file must go into the home folder");
    AUTO_FREE char *source =
        *written == '/'
            ? mem_strdup(written)
            : mem_printf("%s/%s", paths_home(), written + (text_starts(written, "~/") ? 2 : 0));
    return pack(packer, source, target, 0);
}

bool personal_read(struct personal *personal, const struct paths *paths,
                   const struct create_request *args UNUSED, const struct recipe *recipe,
                   struct error *error)
{
    personal->shell_command = mem_strdup(recipe->shell_command);
    const struct yaml_node *settings;
    if (!config_read(paths, "personal", &settings, error))
        return false;
    const struct yaml_node *git = yaml_get(settings, "git"), *files = yaml_get(settings, "files");
    const char *name = NULL, *email = NULL;
    if (!check_keys(settings, LIST("git", "files"), error) ||
        !check_keys(git, LIST("name", "email"), error) ||
        !yaml_read_text(yaml_get(git, "name"), &name, error) ||
        !yaml_read_text(yaml_get(git, "email"), &email, error) ||
        !yaml_expect(files, YAML_LIST, error))
        return false;
    personal->git_name = mem_strdup(name);
    personal->git_email = mem_strdup(email);
    if (!files || !files->count)
        return true;
    struct tar_packer packer = {personal, paths, archive_write_new(), .error = error};
    archive_write_set_format_gnutar(packer.writer);
    archive_write_open(packer.writer, &personal->archive, NULL, append, NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < files->count; i++)
        ok = pack_entry(&packer, files->items[i]);
    archive_write_free(packer.writer);
    return ok;
}

bool personal_is_empty(const struct personal *personal)
{
    return !personal->git_name && !personal->git_email && !personal->shell_command &&
           !personal->archive.length;
}

void personal_send(struct job *job, struct branch *branch, const struct personal *personal)
{
    AUTO_STRV struct strv argv =
        STRV_OF("sh", "-c", asset_text("src/personal/personal.sh"), "personal.sh",
                personal->archive.length ? "files" : "", text_or(personal->git_name, ""),
                text_or(personal->git_email, ""), text_or(personal->shell_command, ""));
    EACH (note, personal->notes.items, personal->notes.count)
        job_note(job, "%s", *note);
    link_run(job, branch->link, &(struct command){strv_list(&argv)},
             (struct run_input){personal->archive.data, personal->archive.length},
             (struct job_capture){"cannot apply the personal settings"});
}

void personal_free(struct personal *personal)
{
    free(personal->git_name);
    free(personal->git_email);
    free(personal->shell_command);
    buf_free(&personal->archive);
    strv_free(&personal->notes);
}
