#include "oci/name.h"

#include "base/text.h"

#define HOST "([a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?|\\[[0-9a-fA-F:]+])(:[0-9]+)?"
#define WORD "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"

enum { NAME_LIMIT = 512 };

/* Ends the text at `mark`, and returns a copy of what follows. */
static char *cut(char *mark)
{
    if (!mark)
        return NULL;
    *mark = '\0';
    return mem_strdup(mark + 1);
}

bool oci_name_parse(struct oci_name *name, const char *text, struct error *error)
{
    *name = (struct oci_name){0};
    if (strlen(text) > NAME_LIMIT)
        return error_set(error, NULL, "an image's name has at most %d characters", NAME_LIMIT);
    AUTO_FREE char *rest = mem_strdup(text);
    name->digest = cut(strchr(rest, '@'));
    char *last = strrchr(rest, '/');
    name->tag = cut(strchr(last ? last : rest, ':'));
    bool hosted =
        last && (strcspn(rest, ".:") < strcspn(rest, "/") || text_starts(rest, "localhost/"));
    AUTO_FREE char *path = hosted ? cut(strchr(rest, '/')) : mem_strdup(rest);
    bool hub = !hosted || text_equal(rest, "docker.io") || text_equal(rest, "index.docker.io");
    name->registry = mem_strdup(hub ? "docker.io" : rest);
    name->path = mem_printf("%s%s", hub && !strchr(path, '/') ? "library/" : "", path);
    if (text_matches(name->registry, "^" HOST "$") &&
        text_matches(name->path, "^" WORD "(/" WORD ")*$") &&
        (!name->tag || text_matches(name->tag, "^[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127}$")) &&
        (!name->digest || text_matches(name->digest, "^sha256:[0-9a-f]{64}$")))
        return true;
    AUTO_FREE char *safe = text_safe(text, TEXT_ONE_LINE);
    return error_set(error, "Write [REGISTRY/]NAME[:TAG][@sha256:DIGEST], with NAME in lower case.",
                     "\"%s\" is not the name of an image", safe);
}

void oci_name_free(struct oci_name *name)
{
    free(name->registry);
    free(name->path);
    free(name->tag);
    free(name->digest);
    *name = (struct oci_name){0};
}

char *oci_name_full(const struct oci_name *name)
{
    return mem_printf("%s/%s%c%s", name->registry, name->path, name->digest ? '@' : ':',
                      text_or(name->digest, text_or(name->tag, "latest")));
}

char *oci_name_of_copy(const struct oci_name *name)
{
    return name->digest ? mem_printf("%s/%s:sha256-%s", name->registry, name->path,
                                     strchr(name->digest, ':') + 1)
                        : oci_name_full(name);
}

bool oci_name_is_loopback(const struct oci_name *name)
{
    return text_matches(name->registry, "^(localhost|127(\\.[0-9]+){3}|\\[::1])(:[0-9]+)?$");
}

const char *oci_architecture(void)
{
#if defined(__x86_64__)
    return "amd64";
#elif defined(__aarch64__)
    return "arm64";
#else
    return "unknown";
#endif
}
