#include "oci/source.h"

#include "base/file.h"
#include "base/text.h"
#include "oci/name.h"

static const struct {
    const char *prefix, *before, *after;
} places[] = {
    [OCI_REGISTRY] = {"docker://", "the image ", ", with your login to its registry"},
    [OCI_PODMAN] = {"containers-storage:", "your Podman's image ", ""},
    [OCI_DOCKER] = {"docker-daemon:", "your Docker's image ", ""},
    [OCI_ARCHIVE] = {"oci-archive:", "the image in ", ""},
    [OCI_DOCKER_ARCHIVE] = {"docker-archive:", "the image in ", ""},
};

struct oci_source oci_source_parse(const char *text)
{
    for (size_t place = OCI_REGISTRY; place < COUNT(places); place++)
        if (text_starts(text, places[place].prefix))
            return (struct oci_source){place, text + strlen(places[place].prefix)};
    return (struct oci_source){text_starts(text, "localhost/") ? OCI_PODMAN : OCI_REGISTRY, text};
}

struct oci_source oci_source_of_base(const char *image, const char *folder)
{
    struct oci_source none = {OCI_NONE};
    if (text_starts(image, "images:"))
        return none;
    struct oci_source source = oci_source_parse(image);
    if (source.name != image)
        return source;
    AUTO_OCI_NAME struct oci_name name = {0};
    if (!strchr(basename(image), ':') || !oci_name_parse(&name, image, NULL))
        return none;
    AUTO_FREE char *path = folder ? mem_printf("%s/%s", folder, image) : NULL;
    return path && strchr(image, '/') && file_exists(path) ? none : source;
}

const char *oci_source_prefix(struct oci_source source)
{
    return places[source.place].prefix;
}

/* Podman's names may start with options for its storage, such as a program to run. */
bool oci_source_check(struct oci_source source, struct error *error)
{
    AUTO_OCI_NAME struct oci_name name = {0};
    if (source.place != OCI_ARCHIVE && source.place != OCI_DOCKER_ARCHIVE)
        return oci_name_parse(&name, source.name, error);
    return strcspn(source.name, ":") ||
           error_set(error, NULL, "%s needs a path after it", oci_source_prefix(source));
}

char *oci_source_describe(struct oci_source source)
{
    return mem_printf("%s%s%s", places[source.place].before, source.name,
                      places[source.place].after);
}
