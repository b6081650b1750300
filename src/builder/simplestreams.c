#include "builder/simplestreams.h"

#include "base/nearest.h"
#include "base/record.h"
#include "base/text.h"

void simplestreams_catalogues(const json_t *index, struct strv *paths)
{
    EACH_MEMBER (name, entry, json_object_get(index, "index"))
        if (text_equal(record_text(entry, "datatype"), "image-downloads") &&
            record_text(entry, "path"))
            strv_add(paths, record_text(entry, "path"));
}

static bool is_for(const json_t *product, const char *arch)
{
    const char *theirs = record_text(product, "arch");
    return text_equal(theirs, arch) ||
           (text_equal(theirs, "amd64") && text_equal(arch, "x86_64")) ||
           (text_equal(theirs, "arm64") && text_equal(arch, "aarch64"));
}

/* The checksum becomes a file's name. */
static bool is_usable(const json_t *item)
{
    const char *sum = record_text_or(item, "sha256", "");
    return record_text(item, "path") && strlen(sum) == 64 && strspn(sum, "0123456789abcdef") == 64;
}

static const json_t *find_root(const json_t *version)
{
    static const char *const preferred[] = {"root.tar.xz", "incus_combined.tar.gz",
                                            "lxd_combined.tar.gz", "squashfs"};
    const char *name;
    json_t *item;
    for (size_t i = 0; i < COUNT(preferred); i++)
        json_object_foreach (json_object_get(version, "items"), name, item)
            if (text_equal(record_text(item, "ftype"), preferred[i]) && is_usable(item))
                return item;
    return NULL;
}

static void take_newest(const json_t *product, struct stream_image *image)
{
    EACH_MEMBER (name, version, json_object_get(product, "versions")) {
        const json_t *item = find_root(version);
        if (item && (!image->version || strverscmp(name, image->version) > 0))
            *image =
                (struct stream_image){name, record_text(item, "path"), record_text(item, "sha256"),
                                      text_equal(record_text(item, "ftype"), "squashfs")};
    }
}

bool simplestreams_pick(const json_t *catalogue, const char *alias, const char *arch,
                        struct stream_image *image, struct error *error)
{
    *image = (struct stream_image){0};
    AUTO_STRV struct strv known = {0};
    EACH_MEMBER (name, product, json_object_get(catalogue, "products")) {
        AUTO_STRV struct strv aliases = {0};
        if (is_for(product, arch))
            strv_split(&aliases, record_text_or(product, "aliases", ""), ", ");
        if (strv_contains(&aliases, alias))
            take_newest(product, image);
        else
            strv_extend(&known, strv_list(&aliases));
    }
    AUTO_FREE char *hint = image->path ? NULL : nearest_hint(alias, strv_list(&known));
    return image->path ||
           error_set(error, NULL, "the image server has no container image %s for %s%s", alias,
                     arch, hint);
}
