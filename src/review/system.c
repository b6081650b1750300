#include "review/system.h"

#include "base/record.h"
#include "base/text.h"
#include "preload/move.h"
#include "review/messages.h"

#include <inttypes.h>

#define DPKG_STATUS "/var/lib/dpkg/status"

/* Paths that any boot, or Coppice itself, changes. They are not listed. */
static const char *const noise[] = {
    "/tmp",
    "/run",
    "/var/tmp",
    "/var/log",
    "/var/cache",
    "/var/lib/apt",
    "/var/lib/systemd",
    "/var/lib/dpkg/info",
    "/var/lib/dpkg/status-old",
    "/var/lib/coppice",
    "/etc/systemd/system/coppice-start.service",
    "/etc/systemd/system/multi-user.target.wants/coppice-start.service",
    "/var/lib/containers",
    "/var/lib/containerd",
    "/var/lib/docker",
    "/var/lib/private",
    "/etc/hostname",
    "/etc/localtime",
    "/etc/timezone",
    "/usr/lib/locale",
    "/usr/share/zoneinfo",
    "/etc/profile.d/00-coppice-personal.sh",
    "/etc/hosts",
    "/etc/resolv.conf",
    "/etc/machine-id",
    "/var/lib/dbus/machine-id",
    "/etc/ssl/coppice.jks",
    "/etc/sudoers.d/coppice-trust",
    "/etc/ca-certificates/update.d/coppice",
    MOVE_LIBRARY,
    NULL,
};

struct system_diff {
    struct branch *branch;
    char *id, *against;
    json_t *found;
};

static void add(struct job *job, const char *group, const char *change, const char *name,
                const char *detail)
{
    job_result_add(job, "changes", PACK(system_change, group, change, name, detail));
}

/* The installed packages' versions, by name. */
static json_t *read_packages(const json_t *status)
{
    json_t *versions = json_object();
    AUTO_FREE char *text = mem_printf("%s\n", text_or(json_string_value(status), ""));
    const char *name = NULL, *version = "";
    bool installed = false;
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (text_starts(line, "Package: "))
            name = line + strlen("Package: ");
        else if (text_starts(line, "Version: "))
            version = line + strlen("Version: ");
        else if (text_starts(line, "Status: "))
            installed = !text_ends(line, " not-installed") && !text_ends(line, " config-files");
        if (!*line && name && installed)
            json_object_set_new(versions, name, json_string(version));
        name = *line ? name : NULL;
    }
    return versions;
}

static void add_packages(struct job *job, const json_t *versions)
{
    json_auto_t *before = read_packages(json_array_get(versions, 0));
    json_auto_t *now = read_packages(json_array_get(versions, 1));
    EACH_MEMBER (name, version, now) {
        const char *old = record_text(before, name), *new = json_string_value(version);
        AUTO_FREE char *detail = mem_printf("%s%s%s", text_or(old, ""), old ? " to " : "", new);
        if (!text_equal(old, new))
            add(job, "package", old ? "modified" : "added", name, detail);
    }
    json_object_foreach (before, name, version) {
        if (!json_object_get(now, name))
            add(job, "package", "removed", name, json_string_value(version));
    }
}

static void add_service(struct job *job, const json_t *file)
{
    const char *path = record_text_or(file, "path", ""),
               *change = record_text_or(file, "change", "");
    bool unit = false;
    EACH_OF (kind, ".service", ".socket", ".timer", ".path", ".mount")
        unit |= text_ends(path, *kind);
    if (!(strstr(path, "/systemd/system/") || strstr(path, "/systemd/user/")))
        return;
    if (unit && (strstr(path, ".wants/") || strstr(path, ".requires/")))
        add(job, "service", text_equal(change, "removed") ? "disabled" : "enabled", basename(path),
            path);
    else if (unit || strstr(path, ".d/"))
        add(job, "service", change, basename(path), path);
}

static void add_file(struct job *job, const json_t *file)
{
    const char *kind = record_text_or(file, "kind", ""),
               *change = record_text_or(file, "change", "");
    int64_t files = record_int(file, "files");
    struct text_size size = text_format_size(record_int(file, "size"));
    AUTO_FREE char *detail =
        files ? mem_printf("folder, %" PRId64 " file%s, %s", files, text_plural(files), size.text)
              : mem_strdup(text_equal(kind, "file") ? size.text : kind);
    add(job, "file", change, record_text_or(file, "path", ""), detail);
}

static void compare(struct job *job, struct system_diff *diff)
{
    const struct branch *branch = diff->branch;
    AUTO_STRV struct strv skip = strv_copy(noise);
    EACH (repo, branch->repos, branch->repo_count)
        strv_add(&skip, repo->path);
    json_auto_t *request = json_pack("{so s[s] ss*}", "skip", record_pack_list(strv_list(&skip)),
                                     "read", DPKG_STATUS, "against", diff->against);
    branch->engine->ops->compare(branch->engine, job, diff->id, request, &diff->found);
}

static void report(struct job *job, struct system_diff *diff)
{
    const json_t *found = diff->found;
    const json_t *files = json_object_get(found, "changes");
    job_result(job, "changes", json_array());
    add_packages(job, json_object_get(json_object_get(found, "texts"), DPKG_STATUS));
    for (size_t i = 0; i < json_array_size(files); i++)
        add_service(job, json_array_get(files, i));
    for (size_t i = 0; i < json_array_size(files); i++)
        add_file(job, json_array_get(files, i));
    if (record_int(found, "more"))
        job_note(job, "%" PRId64 " more changed files are not listed", record_int(found, "more"));
}

ROUTINE(system_diff_steps, struct system_diff,
        .steps = {{"Comparing the files", compare}, {NULL, report}},
        .owns = {FIELD(id), FIELD(against), FIELD(found)});

void system_diff(struct job *job, struct branch *branch, const char *id, const char *against)
{
    system_diff_steps(job, (struct system_diff){branch, mem_strdup(id), mem_strdup(against)});
}
