/* Templates: the requests, and what building them needs of the host. */
#include "server/feature.h"
#include "base/file.h"
#include "base/finding.h"
#include "base/text.h"
#include "builder/build.h"
#include "builder/collect.h"
#include "builder/debian.h"
#include "builder/origin_oci.h"
#include "builder/save.h"
#include "server/events.h"
#include "template/details.h"
#include "template/image.h"
#include "template/library.h"
#include "template/tidy.h"

static struct platform platform_for(struct request *request, const struct template_request *args)
{
    return platform_choose(request->core, args->host, args->vm, &request->error);
}

/* Also makes dashboards read the definitions again. */
static void list(struct request *request)
{
    PARSED(template_request, args, request->args);
    events_forget_projects(request->core);
    core_changed(request->core);
    struct platform platform = platform_for(request, &args);
    if (platform.engine)
        request_reply(request,
                      json_pack("{so}", "templates", library_describe(platform, args.folder)));
}

static void show(struct request *request)
{
    PARSED(template_request, args, request->args);
    struct platform platform = platform_for(request, &args);
    json_t *details = platform.engine ? details_of_template(platform, text_or(args.template, ""),
                                                            args.folder, &request->error)
                                      : NULL;
    if (details)
        request_reply(request, details);
}

static void preview(struct request *request)
{
    PARSED(template_request, args, request->args);
    json_t *result = build_preview(request->core, &args, &request->error);
    if (result)
        request_reply(request, result);
}

static void build(struct request *request)
{
    PARSED(template_request, args, request->args);
    request_follow(request, build_start(request->core, &args, &request->error));
}

static void save(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(template_request, args, json);
    AUTO_FREE char *folder = library_folder_of(branch);
    save_template(job, branch, text_or(args.template, ""), folder);
}

/* Forgets the build, and leaves the definition. */
static void remove_build(struct request *request)
{
    PARSED(template_request, args, request->args);
    AUTO_FREE char *name = mem_strdup(text_or(args.template, ""));
    const char *wanted = tidy_name(&name);
    if (wanted) {
        error_set(&request->error, NULL, "a template's name must be %s", wanted);
        return;
    }
    AUTO_CATALOG struct catalog catalog = library_read(request->core->paths, args.folder);
    AUTO_RECIPE struct recipe recipe = {0};
    recipe_find(&recipe, &catalog, name, NULL, NULL);
    struct platform platform = platform_for(request, &args);
    if (!platform.engine || !image_remove(platform, &recipe, name, args.force, &request->error))
        return;
    collect_everywhere(request->core);
    list(request);
}

static void check_file(json_t *findings, const char *label, const char *const *paths,
                       const char *package, const char *purpose)
{
    while (*paths && !file_exists(*paths))
        paths++;
    AUTO_FREE char *remedy = mem_printf("Install the package %s.", package);
    AUTO_ERROR struct error problem = {0};
    if (!*paths)
        error_set(&problem, remedy, "missing, and needed %s", purpose);
    finding_add(findings, label, *paths, FINDING_WARN, &problem);
}

static bool needs_skopeo(const struct core *core)
{
    AUTO_CATALOG struct catalog catalog = library_read(core->paths, NULL);
    EACH (one, catalog.all, catalog.count)
        if ((*one)->kind == DEFINITION_TEMPLATE && !(*one)->diagnostics.errors &&
            origin_oci_is(core->paths, *one))
            return true;
    return false;
}

/* Where there is no apt, the base comes from an image server. */
static void check(struct job *job UNUSED, struct core *core, json_t *findings)
{
    AUTO_FREE char *apt = file_find_program("apt-get");
    finding_add_program(findings, "curl", "curl", "for templates' downloads", FINDING_WARN);
    check_file(findings, "certificates",
               LIST("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"),
               "ca-certificates", "for HTTPS");
    finding_add_program(findings, "skopeo", "skopeo",
                        "for bases that are OCI images or Dockerfiles",
                        needs_skopeo(core) ? FINDING_WARN : FINDING_NOTE);
    if (apt) {
        AUTO_ERROR struct error problem = {0};
        debian_check(&problem);
        finding_add(findings, "mmdebstrap", "can build the Debian base", FINDING_WARN, &problem);
    } else {
        finding_add_program(findings, "sqfs2tar", "squashfs-tools-ng",
                            "for bases that come as squashfs", FINDING_NOTE);
    }
}

static bool open_builder(struct core *core, struct error *error UNUSED)
{
    /* Noted before any template can be removed. A build reports it if this fails. */
    debian_release_find(core->paths, "debian", NULL);
    collect_everywhere(core);
    return true;
}

static void on_littered(struct core *core, struct engine *engine)
{
    if (!core->stopping)
        collect_on(core, engine);
}

static void describe_project(struct core *core, const char *folder, json_t *state)
{
    json_object_set_new(state, "templates", library_describe(platform_usual(core), folder));
}

const struct feature builder_feature = {
    REQUESTS({"template.list", list}, {"template.show", show}, {"template.preview", preview},
             {"template.build", build}, {"template.save", .in_queue = save, "save"},
             {"template.remove", remove_build}),
    CONFIG_KEYS({"base-image"}, {"searchPaths"}),
    SETTINGS(&library_setting),
    .check = check,
    .open = open_builder,
    .littered = on_littered,
    .describe_project = describe_project,
};
