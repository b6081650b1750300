#include "builder/origin.h"

#include "base/file.h"
#include "base/text.h"
#include "builder/debian.h"
#include "builder/download.h"
#include "builder/origin_oci.h"
#include "builder/simplestreams.h"
#include "template/host_file.h"
#include "template/library.h"

#include <fcntl.h>
#include <unistd.h>

#define DEFAULT_SERVER "https://images.linuxcontainers.org"

enum { CATALOGUE_LIMIT = 64 << 20 };

struct origin {
    struct platform platform;
    const struct recipe *recipe;
    const struct definition *root;
    char *image;
    struct base_setting setting;
    const struct debian_release *debian; /* if the image is one */
    const char *alias;                   /* on the image server */
    struct strv catalogues;
    size_t next;
    bool squashfs;
    char *file;    /* as last fetched; in the end the archive */
    char *scratch; /* for an archive that we make */
};

const char *origin_arch(void)
{
#if defined(__x86_64__)
    return "x86_64";
#elif defined(__aarch64__)
    return "aarch64";
#else
    return "unknown";
#endif
}

static void free_origin(struct origin *origin)
{
    unlink(origin->scratch);
    library_free_base(&origin->setting);
    strv_free(&origin->catalogues);
    free(origin->image);
    free(origin->file);
    free(origin->scratch);
}

static const char *server_of(const struct origin *origin)
{
    return text_or(origin->setting.server, DEFAULT_SERVER);
}

/* What the image server calls it, or NULL if it is not one of the server's. */
static const char *alias_of(const struct origin *origin)
{
    const char *image = origin->root->tpl.image;
    if (origin->debian)
        return origin->debian->alias;
    return text_starts(image, "images:") ? strchr(image, ':') + 1 : NULL;
}

static void fetch_from_server(struct job *job, struct origin *origin, const char *path,
                              const char *sha256)
{
    const char *server = server_of(origin);
    AUTO_FREE char *url = mem_printf("%s%s%s", server, text_ends(server, "/") ? "" : "/", path);
    download_fetch(job, origin->platform.core->paths, url, sha256, &origin->file, NULL);
}

static char *fill_in(const char *url, const char *tag)
{
    AUTO_BUF struct buf filled = {0};
    while (*url) {
        const char *value = text_starts(url, "{arch}")  ? origin_arch()
                            : text_starts(url, "{tag}") ? tag
                                                        : NULL;
        buf_add(&filled, value ? value : url, value ? strlen(value) : 1);
        url = value ? strchr(url, '}') + 1 : url + 1;
    }
    return buf_take(&filled);
}

static void fetch_tarball(struct job *job, struct origin *origin, const char *written)
{
    const struct template_def *tpl = &origin->root->tpl;
    const struct pair *sum = pairs_find(&tpl->image_sha256, origin_arch());
    sum = sum ? sum : pairs_find(&tpl->image_sha256, "*");
    if (!sum && tpl->image_sha256.count) {
        error_set(job_error(job), "Add one to image_sha256.", "%s has no checksum for %s",
                  tpl->name, origin_arch());
        return;
    }
    const char *sha256 = origin->root->origin == ORIGIN_BUILT_IN ? origin->setting.sha256
                         : sum                                   ? sum->value
                                                                 : NULL;
    AUTO_FREE char *filled = fill_in(written, tpl->image_tag);
    AUTO_FREE char *source =
        definition_is_url(filled)
            ? mem_strdup(filled)
            : host_file_resolve(origin->platform.core->paths, origin->root, filled, job_error(job));
    if (!source)
        return;
    if (!sha256 && definition_is_url(source))
        job_note(job, "%s has no checksum, so it was not verified", source);
    job_label(job, "Fetching the base system");
    download_fetch(job, origin->platform.core->paths, source, sha256, &origin->file, NULL);
}

/* Such an image has a kernel and a boot loader, which no root filesystem has. */
static void pull_for_vm(struct job *job, struct origin *origin)
{
    const struct template_def *tpl = &origin->root->tpl;
    struct engine *engine = origin->platform.engine;
    const char *alias = alias_of(origin);
    job_label(job, "Downloading the base system");
    if (tpl->image_url || !alias)
        error_set(job_error(job), "Use debian or images:DISTRO/RELEASE as its image.",
                  "%s starts from a tarball, which a virtual machine on %s cannot boot", tpl->name,
                  engine->host);
    else
        engine->ops->pull(engine, job, origin->image, server_of(origin), alias);
    job_return(job);
}

static void make_from_oci(struct job *job, struct origin *origin)
{
    origin->file = mem_strdup(origin->scratch);
    if (origin->platform.vm)
        error_set(job_error(job), "Use debian or images:DISTRO/RELEASE as its image.",
                  "%s starts from an OCI image, which a virtual machine on %s cannot boot",
                  origin->root->name, origin->platform.engine->host);
    else if (origin->root->origin == ORIGIN_BUILT_IN && origin->setting.sha256)
        error_set(job_error(job), "Write the image as NAME@sha256:DIGEST.",
                  "`sha256` under base-image cannot verify an OCI image");
    else
        origin_oci_make(job, origin->platform, origin->recipe, origin->file);
}

static void choose(struct job *job, struct origin *origin)
{
    const struct template_def *tpl = &origin->root->tpl;
    if (!library_read_base(origin->platform.core->paths, &origin->setting, job_error(job)))
        return;
    if (origin_oci_is(origin->platform.core->paths, origin->root)) {
        make_from_oci(job, origin);
        return;
    }
    if (!tpl->image_url && debian_release_is_image(tpl->image) &&
        !(origin->debian =
              debian_release_find(origin->platform.core->paths, tpl->image, job_error(job))))
        return;
    AUTO_FREE char *apt = file_find_program("apt-get");
    const char *alias = alias_of(origin);
    if (origin->platform.vm) {
        pull_for_vm(job, origin);
    } else if (tpl->image_url || (!alias && strchr(tpl->image, '/'))) {
        fetch_tarball(job, origin, text_or(tpl->image_url, tpl->image));
    } else if (apt && origin->debian) {
        origin->file = mem_strdup(origin->scratch);
        debian_bootstrap(job, origin->debian, origin->file);
    } else if (alias) {
        origin->alias = alias;
        job_label(job, "Looking up %s", origin->alias);
        fetch_from_server(job, origin, "streams/v1/index.json", NULL);
    } else {
        error_set(job_error(job),
                  "Use debian, debian-12, debian-13, images:DISTRO/RELEASE, an OCI image as "
                  "NAME:TAG, or a "
                  "tarball's URL or path.",
                  "\"%s\" names no base system", tpl->image);
    }
}

static json_t *read_catalogue(const struct origin *origin, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(origin->file, CATALOGUE_LIMIT, &text, error))
        return NULL;
    json_t *catalogue = json_loadb(buf_text(&text), text.length, 0, NULL);
    if (!catalogue)
        error_set(error, "Check `server` under base-image in config.yaml.",
                  "the image server's catalogue is not JSON");
    return catalogue;
}

/* Repeats until a catalogue has the image. The first file is the index. */
static void search_server(struct job *job, struct origin *origin)
{
    json_auto_t *catalogue = origin->alias ? read_catalogue(origin, job_error(job)) : NULL;
    if (!catalogue)
        return;
    if (!origin->next)
        simplestreams_catalogues(catalogue, &origin->catalogues);
    bool last = origin->next == origin->catalogues.count;
    struct stream_image image;
    if (simplestreams_pick(catalogue, origin->alias, origin_arch(), &image,
                           last ? job_error(job) : NULL)) {
        origin->squashfs = image.squashfs;
        job_label(job, "Downloading %s", origin->alias);
        fetch_from_server(job, origin, image.path, image.sha256);
    } else if (!last) {
        fetch_from_server(job, origin, origin->catalogues.items[origin->next++], NULL);
        job_repeat(job);
    }
}

static void convert(struct job *job, struct origin *origin)
{
    if (!origin->squashfs)
        return;
    AUTO_FREE char *program = file_find_program("sqfs2tar");
    AUTO_FD int fd = open(origin->scratch, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (!program)
        error_set(job_error(job), "Install the package squashfs-tools-ng.",
                  "%s comes only as squashfs, and sqfs2tar is not installed", origin->alias);
    else if (fd < 0)
        error_errno(job_error(job), "cannot write %s", origin->scratch);
    else
        job_spawn(job, &(struct proc_spec){LIST(program, origin->file), .stdout_fd = fd},
                  (struct job_capture){"cannot read the image"});
    mem_replace(&origin->file, origin->scratch);
}

static void import(struct job *job, struct origin *origin)
{
    origin->platform.engine->ops->import(origin->platform.engine, job, origin->image, origin->file);
}

ROUTINE(origin_import_steps, struct origin,
        .steps = {{NULL, choose}, {NULL, search_server}, {NULL, convert}, {"Unpacking", import}},
        .free_state = free_origin);

void origin_import(struct job *job, struct platform platform, const struct recipe *recipe,
                   const char *image)
{
    origin_import_steps(job,
                        (struct origin){platform, recipe, recipe->definition, mem_strdup(image),
                                        .scratch = mem_printf("%s/scratch/%s.tar",
                                                              platform.core->paths->cache, image)});
}
