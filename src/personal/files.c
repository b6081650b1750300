#include "personal/files.h"

#include "base/file.h"
#include "base/layers.h"
#include "base/text.h"
#include "personal/answers.h"
#include "template/host_file.h"
#include "template/secret.h"
#include "template/tidy.h"

#include <archive.h>
#include <archive_entry.h>

/* They are read on the server's loop, for every branch. */
enum { MOST_BYTES = 4 << 20, MOST_FILES = 1000, MAX_DEPTH = 16 };

struct tar_packer {
    struct personal_files *files;
    const struct paths *paths;
    struct archive *writer;
    size_t count, bytes;
    bool is_secret; /* the entry in hand says so */
    struct error *error;
};

const struct settings_rule *personal_files_rule(const struct personal_files *files,
                                                const char *path)
{
    EACH (rule, files->rules.items, files->rules.count)
        if (text_equal(rule->path, path))
            return rule;
    return NULL;
}

bool personal_files_is_git(const char *path)
{
    return text_equal(path, ".gitconfig") || text_equal(path, ".config/git/config");
}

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

static void add_to_archive(struct tar_packer *packer, const char *path, const struct stat *status,
                           const struct buf *content)
{
    if (!packer->writer) {
        packer->writer = archive_write_new();
        archive_write_set_format_gnutar(packer->writer);
        archive_write_open(packer->writer, &packer->files->archive, NULL, append, NULL);
    }
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_mode(entry, S_IFREG | (status->st_mode & 0755) | S_IWUSR);
    archive_entry_set_mtime(entry, status->st_mtime, 0);
    archive_entry_set_size(entry, (la_int64_t)content->length);
    archive_write_header(packer->writer, entry);
    archive_write_data(packer->writer, buf_text(content), content->length);
    archive_entry_free(entry);
}

static bool pack_file(struct tar_packer *packer, struct personal_file *file,
                      const struct stat *status)
{
    struct maybe_bool answer = packer->is_secret ? (struct maybe_bool)KNOWN(true)
                                                 : answers_find(packer->paths, file->source);
    file->state = answer.value ? FATE_APPROVED : FATE_ADAPTED;
    if (personal_files_is_git(file->path) ||
        (!answer.value && personal_files_rule(packer->files, file->path)))
        return true;
    AUTO_BUF struct buf content = {0};
    AUTO_FREE char *real = realpath(file->source, NULL);
    if ((packer->bytes += status->st_size) > MOST_BYTES)
        return too_much(packer, file->source);
    if (!file_read(file->source, MOST_BYTES, &content, packer->error))
        return false;
    if (!answer.value && (!real || secret_suspected(file->source, "", 0) ||
                          secret_suspected(real, buf_text(&content), content.length))) {
        file->state = answer.known ? FATE_DECLINED : FATE_WITHHELD;
        return true;
    }
    file->state = answer.value ? FATE_APPROVED : FATE_COPIED;
    add_to_archive(packer, file->path, status, &content);
    return true;
}

static struct personal_file *list_file(struct personal_listing *list, const char *source,
                                       const char *path, int depth)
{
    struct personal_file *file = &ARRAY_PUSH(list->files, list->count);
    *file = (struct personal_file){mem_strdup(source), mem_strdup(path), FATE_MISSING, !depth};
    return file;
}

static bool is_listed(const struct personal_listing *list, const char *source, const char *path)
{
    EACH (file, list->files, list->count)
        if (text_equal(file->path, path) && (!source || text_equal(file->source, source)))
            return true;
    return false;
}

/* Follows symlinks, of which dotfile managers make many. */
static bool pack(struct tar_packer *packer, const char *source, const char *path, int depth)
{
    struct personal_listing *list = &packer->files->list;
    struct stat status;
    if (is_listed(list, source, path))
        return true;
    if (stat(source, &status) < 0)
        return list_file(list, source, path, depth);
    if (++packer->count > MOST_FILES || depth > MAX_DEPTH)
        return too_much(packer, source);
    if (!host_file_check(packer->paths, source, true, packer->error))
        return false;
    if (S_ISREG(status.st_mode))
        return pack_file(packer, list_file(list, source, path, depth), &status);
    if (packer->is_secret)
        return error_set(packer->error, "Name each file in it that a branch may have.",
                         "`secret: true` is for a file, which %s is not", source);
    AUTO_STRV struct strv names = file_names(source);
    strv_remove(&names, ".git");
    EACH (name, names.items, names.count) {
        AUTO_FREE char *from = mem_printf("%s/%s", source, *name);
        AUTO_FREE char *to = mem_printf("%s/%s", path, *name);
        if (!pack(packer, from, to, depth + 1))
            return false;
    }
    return true;
}

/* A path, or a map of `source`, `path` and `secret`. Only if that last is as `secret` says. */
static bool pack_entry(struct tar_packer *packer, const struct yaml_node *entry, bool secret)
{
    const char *written = "", *path = NULL;
    packer->is_secret = false;
    if (!yaml_only_keys(entry, LIST("source", "path", "secret"), packer->error) ||
        !yaml_read_text(entry->kind == YAML_MAP ? yaml_get(entry, "source") : entry, &written,
                        packer->error) ||
        !yaml_read_text(yaml_get(entry, "path"), &path, packer->error) ||
        !yaml_read_bool(yaml_get(entry, "secret"), &packer->is_secret, packer->error))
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
    return packer->is_secret != secret || pack(packer, source, target + strlen(GUEST_HOME "/"), 0);
}

/* True, or a list of their names. */
static bool pack_agents(struct tar_packer *packer, const struct yaml_node *agents)
{
    const struct settings_rules *rules = &packer->files->rules;
    bool all = false;
    AUTO_STRV struct strv wanted = {0};
    AUTO_STRV struct strv known = {0};
    if (!yaml_read_bool(agents, &all, NULL) && !yaml_read_texts(agents, &wanted, packer->error))
        return false;
    packer->is_secret = false;
    EACH (rule, rules->items, rules->count) {
        AUTO_FREE char *source = mem_printf("%s/%s", paths_home(), rule->path);
        if (!strv_contains(&known, rule->agent))
            strv_add(&known, rule->agent);
        if ((all || strv_contains(&wanted, rule->agent)) && file_exists(source) &&
            !is_listed(&packer->files->list, NULL, rule->path) &&
            !pack(packer, source, rule->path, 0))
            return false;
    }
    EACH (name, wanted.items, wanted.count)
        if (!strv_contains(&known, *name))
            return layers_unknown(agents, "agent", *name, &known, packer->error);
    return true;
}

bool personal_files_read(struct personal_files *files, const struct paths *paths,
                         const struct yaml_node *settings, struct error *error)
{
    const struct yaml_node *list = yaml_get(settings, "files");
    const struct yaml_node *agents = yaml_get(settings, "agents");
    if (yaml_is_absent(list) && yaml_is_absent(agents))
        return true;
    struct tar_packer packer = {files, paths, .error = error};
    bool ok = yaml_expect(list, YAML_LIST, error) &&
              settings_read_rules(&files->rules, paths->config, error);
    /* Secret files first, or a folder that holds one would list it as withheld. */
    for (int secret = 1; secret >= 0; secret--)
        for (size_t i = 0; ok && list && i < list->count; i++)
            ok = pack_entry(&packer, list->items[i], secret);
    ok = ok && pack_agents(&packer, agents);
    archive_write_free(packer.writer);
    return ok;
}

void personal_files_free(struct personal_files *files)
{
    personal_listing_free(&files->list);
    buf_free(&files->archive);
    settings_free_rules(&files->rules);
}
