/* The template format: its keys, their defaults, and the checks that need only the one file. */
#include "template/format.h"

#include "base/text.h"
#include "template/tidy.h"

/* What isx takes for a template with neither a parent nor an image. */
#define DEFAULT_IMAGE "images:fedora/44"

#define RECORD struct repo
static const struct schema_field repo_fields[] = {
    FIELD("url", url, TEXT, 0, tidy_git_url),
    FIELD("host-source", host_source, TEXT, 0, tidy_line),
    FIELD("path", path, TEXT, 0, tidy_guest_path),
    FIELD("branch", branch, TEXT, 0, tidy_argument),
    FIELD("depth", depth, NUMBER, FIELD_POSITIVE),
    FIELD("prime", prime, TEXTS, FIELD_VERBATIM),
    {0},
};

/* The folder that git would clone it into, or NULL. */
static char *default_repo_path(const char *source)
{
    AUTO_STRV struct strv parts = strv_pieces(source, "/:");
    for (size_t i = parts.count; i-- > 0;) {
        const char *name = parts.items[i];
        int length = (int)strlen(name) - (text_ends(name, ".git") ? 4 : 0);
        if (text_equal(name, "~") || (length && strspn(name, ".") >= (size_t)length))
            return NULL;
        if (length)
            return mem_printf(DEFINITION_HOME "/%.*s", length, name);
    }
    return NULL;
}

static void finish_repo(void *record, struct diagnostics *found)
{
    struct repo *repo = record;
    if (!repo->url == !repo->host_source) {
        diagnostics_error(found, repo->node, NULL,
                          "a repository needs either \"url\" or \"host-source\"");
        return;
    }
    if (repo->host_source && repo->host_source[0] != '/' && !text_starts(repo->host_source, "~/"))
        diagnostics_error(found, yaml_get(repo->node, "host-source"), NULL,
                          "\"host-source\" must start with \"/\" or \"~/\"");
    if (repo->host_source && repo->depth)
        diagnostics_error(found, yaml_get(repo->node, "depth"), NULL,
                          "\"depth\" cannot be used with \"host-source\"");
    if (!repo->path)
        repo->path = default_repo_path(text_or(repo->url, repo->host_source));
    if (!repo->path)
        diagnostics_error(found, repo->node, NULL, "this repository needs a \"path\"");
}

static const struct schema repo_schema = {sizeof(RECORD), repo_fields, .finish = finish_repo};
#undef RECORD

#define RECORD struct host_resource
static const struct schema_field resource_fields[] = {
    FIELD("source", source, TEXT, FIELD_REQUIRED, tidy_line),
    FIELD("path", path, TEXT, 0, tidy_guest_path),
    FIELD("mode", mode, CHOICE, .choices = LIST("readonly", "overlay", "copy")),
    {0},
};

static bool is_system_path(const char *path)
{
    static const char *const folders[] = {"bin", "boot", "dev", "etc", "lib", "lib64", "proc",
                                          "run", "sbin", "sys", "tmp", "usr", "var"};
    AUTO_FREE char *top = mem_strndup(path + 1, strcspn(path + 1, "/"));
    for (size_t i = 0; i < COUNT(folders); i++)
        if (text_equal(top, folders[i]))
            return true;
    return !*top;
}

static void finish_resource(void *record, struct diagnostics *found)
{
    struct host_resource *resource = record;
    bool mounted = resource->mode != RESOURCE_COPY;
    if (definition_is_url(resource->source) && (mounted || !resource->path)) {
        diagnostics_error(found, resource->node, NULL, "a URL needs \"mode: copy\" and a \"path\"");
        return;
    }
    if (!resource->path) {
        resource->path = mem_strdup(resource->source);
        tidy_guest_path(&resource->path);
    }
    if (mounted && is_system_path(resource->path))
        diagnostics_error(found, resource->node,
                          "Give a \"path\" under ~, /opt, /srv or /mnt, or use \"mode: copy\".",
                          "cannot mount at %s, which belongs to the system", resource->path);
}

static const struct schema resource_schema = {sizeof(RECORD), resource_fields,
                                              .finish = finish_resource};
#undef RECORD

#define RECORD struct template_network
static const struct schema_field network_fields[] = {
    FIELD("mode", mode, CHOICE, .choices = LIST("airgap", "proxy-only", "allowlist", "open")),
    FIELD("allow", allow, TEXTS, 0, tidy_argument),
    FIELD("ask", ask, TEXTS, 0, tidy_argument),
    {0},
};

static const struct schema network_schema = {sizeof(RECORD), network_fields};
#undef RECORD

#define RECORD struct template_limits
static const struct schema_field limit_fields[] = {
    FIELD("cpu", millicpus, THOUSANDTHS, 0),
    FIELD("memory", memory, SIZE, 0),
    FIELD("disk", disk, SIZE, 0),
    FIELD("processes", processes, NUMBER, FIELD_POSITIVE),
    {0},
};

static const struct schema limits_schema = {sizeof(RECORD), limit_fields};
#undef RECORD

#define RECORD struct coordinator
static const struct schema_field coordinator_fields[] = {
    FIELD("control-over", control_over, TEXTS, 0),
    FIELD("isx-control-capability", capability, BOOL, 0),
    {0},
};

static const struct schema coordinator_schema = {sizeof(RECORD), coordinator_fields};
#undef RECORD

#define RECORD struct template_def
static const struct schema_field template_fields[] = {
    FIELD("name", name, TEXT, FIELD_REQUIRED | FIELD_UNBUILT, tidy_name),
    FIELD("description", description, TEXT, FIELD_UNBUILT),
    FIELD("deprecated", deprecated, TEXT, FIELD_UNBUILT),
    FIELD("parent", parent, TEXT, 0, tidy_name),
    FIELD("image", image, TEXT, 0, tidy_argument),
    FIELD("image_url", image_url, TEXT, 0, tidy_argument),
    FIELD("image_tag", image_tag, TEXT, 0, tidy_argument),
    FIELD("image_sha256", image_sha256, PAIRS, 0, tidy_sha256, .choices = LIST("*")),
    FIELD("dockerfile", dockerfile, RECORD, .schema = &format_dockerfile),
    FIELD("features", features, RECORD, FIELD_HIDDEN, .schema = &format_features),
    FIELD("compose", compose, RECORD, .schema = &format_compose),
    FIELD("devcontainer", devcontainer, RECORD, FIELD_UNBUILT, .schema = &format_devcontainer),
    FIELD("pinned", pinned, BOOL, FIELD_UNBUILT),
    FIELD("vm_image_url", vm_image_url, TEXT, 0, tidy_argument),
    FIELD("vm_image_sha256", vm_image_sha256, PAIRS, 0, tidy_sha256, .choices = LIST("*")),
    FIELD("type", type, CHOICE, .choices = LIST("container", "vm", "kvm")),
    FIELD("vm", vm, BOOL, FIELD_UNBUILT),
    FIELD("gui", gui, BOOL, FIELD_UNBUILT),
    FIELD("packages", packages, RECORD, .schema = &format_packages),
    FIELD("remove_packages", remove_packages, RECORD, .schema = &format_packages),
    FIELD("package_repos", package_repos, LIST, .schema = &format_package_repo),
    /* The fingerprint takes the tools as they are resolved, not as they are named. */
    FIELD("tools", tools, LIST, FIELD_UNBUILT, .schema = &format_tool_ref),
    FIELD("repos", repos, LIST, .schema = &repo_schema),
    FIELD("host-resources", host_resources, LIST, .schema = &resource_schema),
    FIELD("env", env, LIST, .schema = &format_env),
    FIELD("mask_services", mask_services, TEXTS, FIELD_UNORDERED, tidy_argument),
    FIELD("skills", skills, RECORD, .schema = &format_skills),
    FIELD("agent_note", agent_note, TEXT, 0),
    FIELD("workdir", workdir, TEXT, FIELD_UNBUILT, tidy_guest_path),
    FIELD("shell-command", shell_command, TEXT, FIELD_UNBUILT),
    FIELD("default-action", default_action, TEXT, FIELD_UNBUILT, tidy_line),
    FIELD("setup", setup, LIST, FIELD_UNBUILT, .schema = &format_setup_step),
    FIELD("start", start, TEXTS, FIELD_UNBUILT),
    FIELD("test", test, TEXT, FIELD_UNBUILT),
    FIELD("panes", panes, LIST, FIELD_UNBUILT, .schema = &format_pane),
    FIELD("ports", ports, TEXTS, FIELD_UNBUILT, tidy_argument),
    FIELD("accounts", accounts, PAIRS, FIELD_UNBUILT, tidy_line),
    FIELD("network", network, RECORD, FIELD_UNBUILT, .schema = &network_schema),
    FIELD("limits", limits, RECORD, FIELD_UNBUILT, .schema = &limits_schema),
    FIELD("coordinator", coordinator, RECORD, FIELD_UNBUILT, .schema = &coordinator_schema),
    {0},
};

static void finish_image(struct template_def *tpl, struct diagnostics *found)
{
    for (const struct schema_field *field = template_fields; tpl->parent && field->key; field++)
        if ((strstr(field->key, "image") || text_equal(field->key, "pinned") ||
             text_equal(field->key, "dockerfile")) &&
            schema_given(tpl->node, field->key))
            diagnostics_warn(found, yaml_get(tpl->node, field->key), NULL,
                             "\"%s\" has no effect in a template with a parent", field->key);
    if (tpl->parent)
        return;
    if (!tpl->image)
        tpl->image = mem_strdup(DEFAULT_IMAGE);
    if (tpl->image_url && strstr(tpl->image_url, "{tag}") && !tpl->image_tag)
        diagnostics_error(found, yaml_get(tpl->node, "image_url"), NULL,
                          "{tag} needs an \"image_tag\"");

    /* A checksum under a name that is never looked up would verify nothing. */
    struct pairs *tables[] = {&tpl->image_sha256, &tpl->vm_image_sha256};
    for (size_t i = 0; i < COUNT(tables); i++) {
        for (size_t j = 0; j < tables[i]->count; j++) {
            struct pair *sum = &tables[i]->items[j];
            const char *wanted = text_equal(sum->key, "*") ? NULL : tidy_arch(&sum->key);
            if (wanted)
                diagnostics_warn(found, sum->node, NULL, "\"%s\" is not %s", sum->key, wanted);
        }
    }
}

static void finish_template(void *record, struct diagnostics *found)
{
    struct template_def *tpl = record;
    finish_image(tpl, found);
    if (tpl->vm && !schema_given(tpl->node, "type"))
        tpl->type = TEMPLATE_VM;
    if (!schema_given(tpl->network.node, "mode"))
        tpl->network.mode = EGRESS_ALLOWLIST;
    bool deprecated = false;
    if (tpl->deprecated && yaml_read_bool(yaml_get(tpl->node, "deprecated"), &deprecated, NULL))
        mem_replace(&tpl->deprecated, deprecated ? "" : NULL);
}

const struct schema format_template = {sizeof(RECORD), template_fields, .finish = finish_template};
#undef RECORD
