/* The keys of a devcontainer.json, and those of them that choose the system. */
#include "template/devcontainer.h"

#include "base/file.h"
#include "base/nearest.h"
#include "base/paths.h"
#include "base/text.h"
#include "oci/name.h"
#include "template/compose_file.h"
#include "template/devcontainer_reader.h"
#include "template/image_attach.h"
#include "template/jsonc.h"
#include "template/port_spec.h"
#include "template/schema.h"
#include "template/tidy.h"

static const char *const used_keys[] = {"$schema",
                                        "name",
                                        "image",
                                        "build",
                                        "dockerFile",
                                        "context",
                                        "features",
                                        "overrideFeatureInstallOrder",
                                        "dockerComposeFile",
                                        "service",
                                        "runServices",
                                        "containerEnv",
                                        "remoteEnv",
                                        "containerUser",
                                        "remoteUser",
                                        "workspaceFolder",
                                        "workspaceMount",
                                        "mounts",
                                        "runArgs",
                                        "forwardPorts",
                                        "appPort",
                                        "initializeCommand",
                                        "onCreateCommand",
                                        "updateContentCommand",
                                        "postCreateCommand",
                                        "postStartCommand",
                                        "postAttachCommand",
                                        NULL};

static const struct {
    const char *const *keys;
    const char *why;
} unused_keys[] = {
    {LIST("customizations", "extensions", "settings", "devPort", "codespaces"),
     "it is for an editor"},
    {LIST("privileged", "capAdd", "securityOpt"), "a project does not choose a branch's isolation"},
    {LIST("init", "overrideCommand", "shutdownAction"),
     "a branch runs systemd until it is stopped"},
    {LIST("updateRemoteUserUID"), "a branch has user ids of its own"},
    {LIST("userEnvProbe"), "commands get the login environment"},
    {LIST("waitFor"), "a branch waits for all of its set-up"},
    {LIST("portsAttributes", "otherPortsAttributes"), "ports are forwarded as they are"},
    {LIST("hostRequirements"), "a template has \"limits\""},
    {LIST("secrets"), "credentials stay on the host"},
};

static const char *why_unused(const char *key)
{
    EACH (group, unused_keys, COUNT(unused_keys)) {
        struct strv keys = strv_borrow(group->keys);
        if (strv_contains(&keys, key))
            return group->why;
    }
    return NULL;
}

static void check_keys(struct reader *reader, const struct yaml_node *map, const char *const *used)
{
    struct strv known = strv_borrow(used);
    EACH (key, map->keys, map->count) {
        const char *name = (*key)->text, *why = why_unused(name);
        if (strv_contains(&known, name))
            continue;
        AUTO_FREE char *hint = why ? mem_printf(": %s", why) : nearest_hint(name, used);
        diagnostics_warn(reader->found, *key, NULL, "\"%.80s\" has no effect%s", name, hint);
    }
}

/* NULL if it is absent, or, with an error, not one line. */
static char *read_argument(struct reader *reader, const struct yaml_node *node)
{
    AUTO_FREE char *text = reader_text(reader, node, USE_BUILD);
    if (!text || !*text)
        return NULL;
    const char *wanted = tidy_argument(&text);
    if (wanted)
        diagnostics_error(reader->found, node, NULL, "\"%.80s\" is not %s", text, wanted);
    return wanted ? NULL : mem_strdup(text);
}

/* From the definition's root. */
static char *read_path(struct reader *reader, const struct yaml_node *node)
{
    AUTO_FREE char *text = read_argument(reader, node);
    const char *checkout = reader->project->checkout;
    if (text && text_starts(text, checkout) && strchr("/", text[strlen(checkout)]))
        return project_join(".", text + strlen(checkout) + (text[strlen(checkout)] == '/'));
    return text ? project_join(reader->folder, text) : NULL;
}

static const struct yaml_node *either(const struct yaml_node *first, const struct yaml_node *second)
{
    return yaml_is_absent(first) ? second : first;
}

static void read_dockerfile(struct reader *reader, const struct yaml_node *file)
{
    const struct yaml_node *build = yaml_get(reader->root, "build"),
                           *args = yaml_get(build, "args");
    struct dockerfile *own = &reader->tpl->dockerfile;
    *own = (struct dockerfile){
        file, read_path(reader, file),
        read_path(reader, either(yaml_get(build, "context"), yaml_get(reader->root, "context"))),
        read_argument(reader, yaml_get(build, "target"))};
    if (!own->file)
        diagnostics_error(reader->found, file, NULL, "expected the path of a Dockerfile");
    else if (!own->context)
        own->context = project_folder_of(own->file);
    for (size_t i = 0; reader_has(reader, args, YAML_MAP) && i < args->count; i++) {
        AUTO_FREE char *value = reader_text(reader, args->items[i], USE_BUILD);
        /* Without one of the host's variables, the Dockerfile's own default is the best guess. */
        if (!value || !reader_is_bare_local(args->items[i]->text))
            pairs_set(&own->args, args->items[i], args->keys[i]->text, text_or(value, ""));
    }
}

/* Where one text may stand for an array of one. */
static void read_list(struct reader *reader, const struct yaml_node *node, struct strv *list,
                      char *(*read)(struct reader *, const struct yaml_node *))
{
    bool several = node && node->kind == YAML_LIST;
    for (size_t i = 0; i < (several ? node->count : 1); i++) {
        AUTO_FREE char *text = read(reader, several ? node->items[i] : node);
        if (text)
            strv_add(list, text);
    }
}

static void read_compose(struct reader *reader, const struct yaml_node *files)
{
    struct compose *own = &reader->tpl->compose;
    if (own->node)
        return;
    own->node = files;
    own->service = read_argument(reader, yaml_get(reader->root, "service"));
    read_list(reader, files, &own->files, read_path);
    read_list(reader, yaml_get(reader->root, "runServices"), &own->services, read_argument);
    if (!own->service || !own->files.count)
        diagnostics_error(reader->found, files, NULL, "this needs a file and a \"service\"");
    else if (schema_given(reader->root, "runServices") && !own->services.count)
        strv_add(&own->services, own->service);
}

static void read_image(struct reader *reader, const struct yaml_node *node)
{
    AUTO_FREE char *text = reader_text(reader, node, USE_BUILD);
    AUTO_OCI_NAME struct oci_name name = {0};
    AUTO_ERROR struct error error = {0};
    if (oci_name_parse(&name, text_or(text, ""), &error))
        project_take_image(reader->definition, node, text);
    else
        diagnostics_error(reader->found, node, error.remedy, "%s", error.message);
}

static void read_system(struct reader *reader)
{
    const struct yaml_node *root = reader->root, *build = yaml_get(root, "build");
    if (reader_has(reader, build, YAML_MAP))
        check_keys(reader, build, LIST("dockerfile", "dockerFile", "context", "target", "args"));
    const struct yaml_node *file =
        either(either(yaml_get(build, "dockerfile"), yaml_get(build, "dockerFile")),
               yaml_get(root, "dockerFile"));
    const struct yaml_node *base = either(file, yaml_get(root, "image"));
    if (schema_given(root, "dockerComposeFile")) {
        read_compose(reader, yaml_get(root, "dockerComposeFile"));
    } else if (project_has_base(reader->definition)) {
        if (!yaml_is_absent(base))
            diagnostics_warn(reader->found, base, NULL,
                             "this has no effect: the template has a base of its own");
    } else if (!yaml_is_absent(file)) {
        read_dockerfile(reader, file);
    } else if (!yaml_is_absent(base)) {
        read_image(reader, base);
    } else {
        diagnostics_warn(reader->found, root, NULL,
                         "no \"image\", \"build\" or \"dockerComposeFile\", so Debian is used");
        mem_replace(&reader->tpl->image, "debian");
    }
}

static json_t *to_json(struct reader *reader, const struct yaml_node *node)
{
    if (node->text && !json_is_string(jsonc_scalar(node)))
        return json_incref(jsonc_scalar(node));
    if (node->text) {
        AUTO_FREE char *text = reader_expand(reader, node, node->text, USE_BUILD);
        return json_string(text);
    }
    json_t *all = node->kind == YAML_MAP ? json_object() : json_array();
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == YAML_MAP)
            json_object_set_new(all, node->keys[i]->text, to_json(reader, node->items[i]));
        else
            json_array_append_new(all, to_json(reader, node->items[i]));
    }
    return all;
}

static void read_features(struct reader *reader)
{
    const struct yaml_node *features = yaml_get(reader->root, "features");
    const struct yaml_node *order = yaml_get(reader->root, "overrideFeatureInstallOrder");
    if (!reader_has(reader, features, YAML_MAP) || !features->count)
        return;
    json_auto_t *all = json_pack("{so}", "features", to_json(reader, features));
    if (reader_has(reader, order, YAML_LIST))
        json_object_set_new(all, "overrideFeatureInstallOrder", to_json(reader, order));
    reader->tpl->features = (struct image_features){features, json_dumps(all, JSON_COMPACT),
                                                    mem_strdup(reader->folder)};
}

static char *read_port(struct reader *reader, const struct yaml_node *node)
{
    AUTO_FREE char *text = reader_text(reader, node, USE_BUILD);
    struct port_spec spec;
    if (!text)
        return NULL;
    const char *why = !port_spec_parse(text, &spec)                       ? "it is not one TCP port"
                      : spec.service_length && !reader->tpl->compose.node ? "there are no services"
                      : reader->tpl->ports.count >= PORT_SPEC_MOST        ? "there are too many"
                                                                          : NULL;
    if (why)
        diagnostics_warn(reader->found, node, NULL, "\"%.80s\" has no effect: %s", text, why);
    return why ? NULL : mem_strdup(text);
}

static void read_config(struct reader *reader)
{
    struct template_def *tpl = reader->tpl;
    const struct yaml_node *root = reader->root;
    check_keys(reader, root, used_keys);
    reader_workspace(reader);
    AUTO_FREE char *name = reader_text(reader, yaml_get(root, "name"), USE_BUILD);
    if (name && !tpl->description)
        tpl->description = text_safe(name, TEXT_ONE_LINE);
    reader->project->user = read_argument(
        reader, either(yaml_get(root, "remoteUser"), yaml_get(root, "containerUser")));
    read_system(reader);
    read_features(reader);
    read_list(reader, yaml_get(root, "forwardPorts"), &tpl->ports, read_port);
    read_list(reader, yaml_get(root, "appPort"), &tpl->ports, read_port);
    reader_mounts(reader);
    reader_env(reader);
    reader_commands(reader);
}

static void read_file(struct definition *definition)
{
    struct template_def *tpl = &definition->tpl;
    struct project *project = project_of(definition);
    AUTO_BUF struct buf content = {0};
    AUTO_FREE char *path =
        project_read(definition, tpl->devcontainer.file, tpl->devcontainer.node, &content);
    if (path)
        project->tree =
            jsonc_parse(path, buf_text(&content), content.length, &definition->diagnostics);
    if (!project->tree)
        return;
    AUTO_FREE char *inside = project_relative(definition, path);
    struct reader reader = {definition,
                            tpl,
                            project,
                            &definition->diagnostics,
                            jsonc_root(project->tree),
                            project_folder_of(inside),
                            digest_of(definition->root, strlen(definition->root))};
    if (reader.root->kind == YAML_MAP)
        read_config(&reader);
    else
        diagnostics_error(reader.found, reader.root, NULL, "expected an object");
    free(reader.folder);
    pairs_free(&reader.run_env);
}

/* A port of the host's loopback is one that the user's own programs may call. */
static void check_ports(struct definition *definition)
{
    const struct template_def *tpl = &definition->tpl;
    const struct project *project = definition->attached.project;
    const struct yaml_node *root = project && project->tree ? jsonc_root(project->tree) : NULL;
    const struct yaml_node *at =
        either(either(yaml_get(tpl->node, "ports"), yaml_get(root, "forwardPorts")),
               either(yaml_get(root, "appPort"), tpl->compose.node));
    struct port_spec spec;
    EACH (text, tpl->ports.items, tpl->ports.count)
        if (!port_spec_parse(*text, &spec))
            diagnostics_error(&definition->diagnostics, at, NULL,
                              "\"%.80s\" is not PORT, HOST-PORT:PORT or SERVICE:PORT", *text);
    if (tpl->ports.count > PORT_SPEC_MOST)
        diagnostics_error(&definition->diagnostics, at, NULL, "more than %d ports", PORT_SPEC_MOST);
    AUTO_FREE char *all = strv_join(&tpl->ports, ", ");
    if (tpl->ports.count)
        project_request(definition, APPROVAL_NETWORK, at, "forwards to your localhost: %s", all);
}

/* What compose_install() puts into a template. */
static void describe(const struct project *project, struct buf *built)
{
    const char *const texts[] = {project->link, project->link_target, project->workspace,
                                 project->user, project->services};
    EACH (text, texts, COUNT(texts))
        digest_add_text(built, *text);
    EACH (volume, project->volumes.items, project->volumes.count)
        digest_add_text(built, *volume);
}

void devcontainer_attach(struct definition *definition)
{
    if (definition->tpl.devcontainer.file)
        read_file(definition);
    if (definition->tpl.compose.node && !definition->diagnostics.errors)
        compose_file_attach(definition);
    check_ports(definition);
    if (definition->attached.project)
        describe(definition->attached.project, &definition->attached.built);
}

bool devcontainer_asks_host(const struct definition *definition)
{
    return definition->attached.project && definition->attached.project->asks_host;
}

struct strv devcontainer_find(const char *root)
{
    AUTO_STRV struct strv places = STRV_OF(".devcontainer/devcontainer.json", ".devcontainer.json");
    AUTO_FREE char *folder = mem_printf("%s/.devcontainer", root);
    AUTO_STRV struct strv names = file_names(folder);
    EACH (name, names.items, names.count)
        strv_printf(&places, ".devcontainer/%s/devcontainer.json", *name);
    struct strv found = {0};
    EACH (place, places.items, places.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", root, *place);
        if (file_exists(path))
            strv_add(&found, *place);
    }
    return found;
}

/* The folder that holds .devcontainer, or else the file's. */
static char *root_of(const char *folder)
{
    EACH_OF (up, ".", "..") {
        AUTO_FREE char *candidate = project_join(folder, *up);
        if (text_equal(basename(candidate), ".devcontainer"))
            return project_folder_of(candidate);
    }
    return mem_strdup(folder);
}

struct definition *devcontainer_load(const char *path)
{
    static const char text[] = "{devcontainer: x, name: devcontainer}";
    AUTO_FREE char *written = mem_printf("%.*s.", (int)(basename(path) - path), path);
    AUTO_FREE char *real = realpath(written, NULL);
    AUTO_FREE char *folder = real ? mem_strdup(real) : paths_absolute(written);
    AUTO_FREE char *file = project_join(folder, basename(path));
    struct definition *definition = definition_parse(DEFINITION_TEMPLATE, file, text, strlen(text));
    definition->root = root_of(folder);
    definition->tpl.devcontainer.node = definition->tpl.node;
    mem_replace(&definition->tpl.devcontainer.file, file);
    devcontainer_attach(definition);
    if (!definition->diagnostics.errors)
        image_attach(definition);
    return definition;
}
