#include "template/debian_release.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"

#include <errno.h>

enum { FORMAT = 1 };
enum { DEBIAN_12, DEBIAN_13 };

/* Debian signs each release with its own key and with that of the release before. */
static const struct debian_release releases[] = {
    [DEBIAN_12] = {"debian-12", "bookworm", "debian/12", "(11/bullseye)"},
    [DEBIAN_13] = {"debian-13", "trixie", "debian/13", "(12/bookworm)"},
};

const struct debian_release *debian_release_newest(void)
{
    return &releases[COUNT(releases) - 1];
}

static const struct debian_release *by_name(const char *image)
{
    EACH (release, releases, COUNT(releases))
        if (text_equal(image, release->image))
            return release;
    return NULL;
}

bool debian_release_is_image(const char *image)
{
    return text_equal(image, "debian") || by_name(image);
}

static bool has_templates(const char *data)
{
    AUTO_FREE char *local = mem_printf("%s/templates", data);
    AUTO_FREE char *hosts = mem_printf("%s/hosts", data);
    AUTO_STRV struct strv names = file_names(hosts);
    bool found = file_exists(local);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *containers = mem_printf("%s/%s/templates", hosts, *name);
        AUTO_FREE char *vms = mem_printf("%s/%s/vm-templates", hosts, *name);
        found |= file_exists(containers) || file_exists(vms);
    }
    return found;
}

/*
 * Before there was a base.json, `debian` was Debian 12, or on a Debian host that host's release.
 * The host may have been upgraded since, so only the base's own files can tell.
 */
static const struct debian_release *of_older_store(const char *data)
{
    AUTO_FREE char *path = mem_printf("%s/templates/tpl-minimal.json", data);
    json_auto_t *record = record_load(path, 1, NULL);
    AUTO_FREE char *file = mem_printf("%s/local/images/%s/root/etc/debian_version", data,
                                      record_text_or(record, "parent_image", ""));
    AUTO_BUF struct buf version = {0};
    file_read(file, 256, &version, NULL);
    return &releases[text_starts(buf_text(&version), "13.") ? DEBIAN_13 : DEBIAN_12];
}

static const struct debian_release *of_store(const char *data, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/base.json", data);
    AUTO_ERROR struct error problem = {0};
    json_auto_t *record = record_load(path, FORMAT, &problem);
    if (!record && errno == ENOENT) {
        const struct debian_release *release =
            has_templates(data) ? of_older_store(data) : debian_release_newest();
        record = json_pack("{ss}", "debian", release->image);
        return record_save(path, FORMAT, record, error) ? release : NULL;
    }
    const struct debian_release *release = by_name(record_text(record, "debian"));
    if (!record)
        error_copy(error, &problem);
    else if (!release)
        error_set(error, "Name one in config.yaml, as in `base-image: debian-13`.",
                  "%s names no release of Debian that this Coppice knows", path);
    return release;
}

const struct debian_release *debian_release_find(const struct paths *paths, const char *image,
                                                 struct error *error)
{
    return by_name(image) ? by_name(image) : of_store(paths->data, error);
}
