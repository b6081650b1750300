#include "builder/origin_oci.h"

#include "base/file.h"
#include "base/text.h"
#include "builder/image_builder.h"
#include "oci/fetch.h"
#include "template/host_file.h"

struct making {
    struct platform platform;
    const struct recipe *recipe;
    char *archive;
    char *folder; /* for all else that it writes: image N is in FOLDER/N */
    struct image_inputs inputs;
    size_t fetched;
    struct strv blobs; /* the configuration and the layers to flatten */
    struct buf said;
    int status;
};

bool origin_oci_is(const struct paths *paths, const struct definition *root)
{
    return image_inputs_are_built(&root->tpl) || image_inputs_source(root, paths->config).place;
}

/* The files are read again, and must still be the ones that were approved. */
static void read_inputs(struct job *job, struct making *making)
{
    const struct definition *root = making->recipe->definition;
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    if (!image_inputs_are_built(&root->tpl))
        strv_add(&making->inputs.plan.images, root->tpl.image);
    else if (!image_inputs_read(&making->inputs, root, &found))
        diagnostics_pass(&found, job_error(job));
    else if (!strstr(buf_text(&root->attached.built), making->inputs.content.hex))
        error_set(job_error(job), "Try again.", "the files of %s changed as it was being built",
                  root->name);
    if (!job_error(job)->message)
        file_make_dirs(making->folder, 0700, job_error(job));
}

static void fetch_next(struct job *job, struct making *making)
{
    if (making->fetched == making->inputs.plan.images.count)
        return;
    struct oci_source source = oci_source_parse(making->inputs.plan.images.items[making->fetched]);
    AUTO_FREE char *folder = mem_printf("%s/%zu", making->folder, making->fetched++);
    AUTO_FREE char *file = NULL;
    if (source.place == OCI_ARCHIVE || source.place == OCI_DOCKER_ARCHIVE) {
        AUTO_FREE char *written = mem_strndup(source.name, strcspn(source.name, ":"));
        file = host_file_resolve(making->platform.core->paths, making->recipe->definition, written,
                                 job_error(job));
        if (!file)
            return;
    }
    oci_fetch_folder(job, source, file, folder);
    job_repeat(job);
}

static void blame_image(const struct making *making, struct error *error)
{
    const struct template_def *tpl = &making->recipe->definition->tpl;
    error_prefix(error, "%s%s cannot be a base", tpl->dockerfile.file ? "the image from " : "",
                 tpl->dockerfile.file ? tpl->dockerfile.file : oci_source_parse(tpl->image).name);
}

static void run_flatten(struct job *job, struct making *making, const char *target)
{
    AUTO_STRV struct strv argv = STRV_OF(PROC_SELF, "__oci", "flatten", target);
    strv_extend(&argv, strv_list(&making->blobs));
    job_label(job, *target ? "Joining the image's layers" : "Checking the image");
    job_spawn(job, &(struct proc_spec){strv_list(&argv)},
              (struct job_capture){"cannot read the image", &making->said, &making->status});
}

/* An image that only gets features is checked before they take their time. */
static void check_image(struct job *job, struct making *making)
{
    if (making->inputs.dockerfile)
        return;
    AUTO_FREE char *folder = mem_printf("%s/0", making->folder);
    if (!oci_fetch_list(folder, &making->blobs, job_error(job)))
        blame_image(making, job_error(job));
    else if (making->inputs.features)
        run_flatten(job, making, "");
}

static void judge(struct job *job, struct making *making)
{
    AUTO_STRV struct strv lines = strv_pieces(buf_text(&making->said), "\n");
    buf_free(&making->said);
    if (making->status) {
        error_set(job_error(job), lines.count ? lines.items[1] : NULL, "%s",
                  lines.count ? lines.items[0] : "reading it was cut short");
        blame_image(making, job_error(job));
        return;
    }
    EACH (note, lines.items, lines.count)
        job_note(job, "%s", *note);
}

static void build(struct job *job, struct making *making)
{
    if (!image_inputs_are_built(&making->recipe->definition->tpl))
        return;
    strv_free(&making->blobs);
    strv_printf(&making->blobs, "%s/" IMAGE_BUILDER_CONFIG, making->folder);
    strv_printf(&making->blobs, "%s/" IMAGE_BUILDER_FILES, making->folder);
    image_builder_run(job, making->platform, making->recipe, &making->inputs, making->folder);
}

static void flatten(struct job *job, struct making *making)
{
    run_flatten(job, making, making->archive);
}

static void remove_in_thread(void *state, struct error *error)
{
    file_remove_tree(((struct making *)state)->folder, error);
}

static void remove_folder(struct job *job, struct making *making)
{
    job_in_thread(job, remove_in_thread, making);
}

static void free_making(struct making *making)
{
    image_inputs_free(&making->inputs);
}

ROUTINE(origin_oci_steps, struct making,
        .steps = {{NULL, read_inputs},
                  {NULL, fetch_next},
                  {NULL, check_image},
                  {NULL, judge},
                  {NULL, build},
                  {NULL, flatten},
                  {NULL, judge}},
        .finally = {{NULL, remove_folder}}, .free_state = free_making,
        .owns = {FIELD(archive), FIELD(folder), FIELD(blobs), FIELD(said)});

void origin_oci_make(struct job *job, struct platform platform, const struct recipe *recipe,
                     const char *archive)
{
    origin_oci_steps(job, (struct making){platform, recipe, mem_strdup(archive),
                                          mem_printf("%s.parts", archive)});
}
