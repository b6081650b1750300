#include "oci/fetch.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "oci/name.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MANIFEST_LIMIT = 4 << 20, MOST_LAYERS = 500 };

struct fetch {
    enum oci_place place;
    char *name, *target;
    char *file; /* the archive that it comes from, if any */
    bool to_folder;
    char *what;
    int status;
};

static char *find_program(const struct fetch *fetch, const char *name, const char *remedy,
                          struct error *error)
{
    char *program = file_find_program(name);
    if (!program)
        error_set(error, remedy, "%s: %s is not installed", fetch->what, name);
    return program;
}

static void begin(struct job *job, struct fetch *fetch)
{
    fetch->what = mem_printf("cannot fetch %s", fetch->name);
    if (!oci_source_check((struct oci_source){fetch->place, fetch->name}, job_error(job)))
        return;
    job_label(job, "Fetching %s", fetch->name);
    if (!fetch->to_folder)
        unlink(fetch->target);
}

/* Docker's own client knows its contexts, and newer daemons refuse an older skopeo. */
static void ask_docker(struct job *job, struct fetch *fetch)
{
    if (fetch->place != OCI_DOCKER)
        return;
    AUTO_FREE char *docker = find_program(fetch, "docker", NULL, job_error(job));
    /* Without a tag, it would save the images of every tag. */
    AUTO_OCI_NAME struct oci_name parts = {0};
    oci_name_parse(&parts, fetch->name, NULL);
    bool is_id = strlen(fetch->name) >= 12 && !fetch->name[strspn(fetch->name, "0123456789abcdef")];
    AUTO_FREE char *name =
        mem_printf("%s%s", fetch->name, parts.tag || parts.digest || is_id ? "" : ":latest");
    fetch->file = mem_printf("%s.docker.tar", fetch->target);
    if (docker)
        job_spawn(job, &(struct proc_spec){LIST(docker, "save", "--output", fetch->file, name)},
                  (struct job_capture){fetch->what, .log = true});
}

/* A path goes by its descriptor, since skopeo would end it at a colon. Returns that, or -1. */
static int add_source(const struct fetch *fetch, struct strv *argv, struct error *error)
{
    struct oci_source source = {fetch->place == OCI_DOCKER ? OCI_DOCKER_ARCHIVE : fetch->place};
    if (fetch->file) {
        AUTO_FD int fd = open(fetch->file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) < 0)
            error_errno(error, "cannot read %s", fetch->file);
        else if (!S_ISREG(status.st_mode))
            error_set(error, NULL, "%s is not a file", fetch->file);
        strv_printf(argv, "%s/dev/fd/3%s", oci_source_prefix(source),
                    fetch->place == OCI_DOCKER ? "" : strchrnul(fetch->name, ':'));
        return file_take(&fd);
    }
    AUTO_OCI_NAME struct oci_name name = {0};
    oci_name_parse(&name, fetch->name, NULL);
    AUTO_FREE char *full = oci_name_full(&name);
    /* As in Docker, a registry on this machine needs no certificate. */
    if (fetch->place == OCI_REGISTRY && oci_name_is_loopback(&name))
        strv_add(argv, "--src-tls-verify=false");
    strv_printf(argv, "%s%s", oci_source_prefix(source),
                fetch->place == OCI_REGISTRY ? full : fetch->name);
    return -1;
}

static void add_target(const struct fetch *fetch, struct strv *argv)
{
    if (fetch->to_folder) {
        strv_printf(argv, "dir:%s", basename(fetch->target));
        return;
    }
    AUTO_OCI_NAME struct oci_name name = {0};
    oci_name_parse(&name, fetch->name, NULL);
    AUTO_FREE char *tag = oci_name_of_copy(&name);
    strv_printf(argv, "docker-archive:%s:%s", basename(fetch->target), tag);
}

/* Without a session, skopeo looks for logins in a folder that may be root's alone, and gives up. */
static bool cannot_look_for_logins(void)
{
    AUTO_FREE char *path = mem_printf("/run/containers/%u/auth.json", getuid());
    return !getenv("XDG_RUNTIME_DIR") && access(path, R_OK) < 0 && errno == EACCES;
}

static void copy(struct job *job, struct fetch *fetch)
{
    AUTO_FREE char *skopeo =
        find_program(fetch, "skopeo", "Install the package skopeo.", job_error(job));
    if (!skopeo)
        return;
    AUTO_STRV struct strv argv = STRV_OF(skopeo, "copy", "--remove-signatures");
    AUTO_FD int fd = add_source(fetch, &argv, job_error(job));
    add_target(fetch, &argv);
    AUTO_FREE char *folder = mem_strndup(fetch->target, basename(fetch->target) - fetch->target);
    AUTO_STRV struct strv env = {0};
    if (fetch->place != OCI_PODMAN && cannot_look_for_logins())
        strv_printf(&env, "XDG_RUNTIME_DIR=%s", folder);
    if (!job_error(job)->message)
        job_spawn(job,
                  &(struct proc_spec){strv_list(&argv), strv_list(&env), .cwd = folder,
                                      .fd3 = MAX(fd, 0)},
                  (struct job_capture){fetch->what, .status = &fetch->status, .log = true});
}

/* skopeo ends with: time="..." level=fatal msg="MESSAGE" */
static void explain(struct job *job, struct fetch *fetch)
{
    static const char mark[] = "level=fatal msg=";
    if (!fetch->status)
        return;
    const char *log = buf_text(&job_info(job)->log), *quoted = NULL;
    for (const char *at = log; (at = strstr(at, mark));)
        quoted = at += strlen(mark);
    json_auto_t *message =
        quoted ? json_loads(quoted, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    AUTO_FREE char *reason = text_safe(
        text_or(json_string_value(message), text_or(quoted, "skopeo failed")), TEXT_ONE_LINE);
    bool refused = strcasestr(reason, "unauthorized") || strstr(reason, "access to the resource") ||
                   strstr(reason, "authentication required");
    error_set(job_error(job),
              refused ? "Check its name. If it is private, log in with `skopeo login`, `podman "
                        "login` or `docker login`."
                      : error_remedy_for(reason),
              "%s: %s", fetch->what, reason);
}

static void remove_saved(struct job *job UNUSED, struct fetch *fetch)
{
    if (fetch->place == OCI_DOCKER && fetch->file)
        unlink(fetch->file);
}

ROUTINE(fetch_steps, struct fetch,
        .steps = {{NULL, begin}, {NULL, ask_docker}, {NULL, copy}, {NULL, explain}},
        .finally = {{NULL, remove_saved}},
        .owns = {FIELD(name), FIELD(target), FIELD(file), FIELD(what)});

void oci_fetch(struct job *job, const char *name, const char *archive)
{
    fetch_steps(job, (struct fetch){OCI_REGISTRY, mem_strdup(name), paths_absolute(archive)});
}

void oci_fetch_folder(struct job *job, struct oci_source source, const char *file,
                      const char *folder)
{
    fetch_steps(job, (struct fetch){source.place, mem_strdup(source.name), paths_absolute(folder),
                                    mem_strdup(file), .to_folder = true});
}

static bool add_blob(const char *folder, const json_t *descriptor, struct strv *files)
{
    const char *hex = strchr(record_text_or(descriptor, "digest", ""), ':');
    if (!hex || !*++hex || hex[strspn(hex, "0123456789abcdef")])
        return false;
    strv_printf(files, "%s/%s", folder, hex);
    return true;
}

bool oci_fetch_list(const char *folder, struct strv *files, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/manifest.json", folder);
    AUTO_BUF struct buf text = {0};
    if (!file_read(path, MANIFEST_LIMIT, &text, error))
        return false;
    json_auto_t *manifest = json_loadb(buf_text(&text), text.length, 0, NULL);
    const json_t *layers = json_object_get(manifest, "layers");
    if (json_array_size(layers) > MOST_LAYERS)
        return error_set(error, NULL, "it has more than %d layers", MOST_LAYERS);
    bool ok = add_blob(folder, json_object_get(manifest, "config"), files);
    EACH_ITEM (layer, layers)
        ok = ok && add_blob(folder, layer, files);
    return ok || error_set(error, "Build or push it again with a current Docker or Podman.",
                           "its manifest is in a format that is no longer in use");
}
