#include "template/compose_file.h"

#include "base/nearest.h"
#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "base/yaml_text.h"
#include "oci/name.h"
#include "template/interpolate.h"
#include "template/jsonc.h"
#include "template/port_spec.h"
#include "template/project.h"
#include "template/project_programs.h"
#include "template/schema.h"
#include "template/tidy.h"

#include <jansson.h>

enum { MOST_FILES = 16, MOST_SERVICES = 100, MOST_EXTENDS = 8 };

/* One file's say about a service. */
struct part {
    const struct yaml_node *node;
    const char *folder; /* that its paths start from */
};

struct service {
    const char *name;
    ARRAY_OF(struct part) parts; /* the last counts most */
    bool runs;
};

struct model {
    struct definition *definition;
    struct template_def *tpl;
    struct project *project;
    struct diagnostics *found;
    struct strv folders; /* owns the parts' */
    ARRAY_OF(struct service) services;
    size_t files_added;
    json_t *copies; /* the text of each file, by its path */
};

/* The tags that steer Compose's merging are blanked: here a later file wins anyway. */
static void blank_tags(struct buf *text)
{
    EACH_OF (tag, ": !reset", ": !override")
        for (char *at = text->data; at && (at = strstr(at, *tag));)
            memset(++at, ' ', strlen(*tag) - 1);
}

static const struct yaml_node *load(struct model *model, const char *path,
                                    const struct yaml_node *at)
{
    struct project *project = model->project;
    AUTO_FREE char *wanted = project_join(model->definition->root, path);
    EACH (tree, project->compose_trees.items, project->compose_trees.count)
        if (text_equal(yaml_root(*tree)->file, wanted))
            return yaml_root(*tree);
    if (model->found->errors)
        return NULL;
    if (project->compose_trees.count == MOST_FILES) {
        diagnostics_error(model->found, at, NULL, "more than %d Compose files", MOST_FILES);
        return NULL;
    }
    AUTO_BUF struct buf content = {0};
    AUTO_BUF struct buf text = {0};
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *whole = project_read(model->definition, path, at, &content);
    if (!whole)
        return NULL;
    struct yaml_tree *tree = NULL;
    if (yaml_text_clean(whole, buf_text(&content), content.length, &text, &error)) {
        AUTO_FREE char *inside = project_relative(model->definition, path);
        json_object_set_new(model->copies, inside, json_string(buf_text(&text)));
        blank_tags(&text);
        tree = yaml_parse(whole, buf_text(&text), text.length, &error);
    }
    if (tree)
        ARRAY_PUSH(project->compose_trees.items, project->compose_trees.count) = tree;
    if (tree && yaml_expect(yaml_root(tree), YAML_MAP, &error))
        return yaml_root(tree);
    diagnostics_add_error(model->found, whole, &error);
    return NULL;
}

static const char *keep_folder_of(struct model *model, const char *path)
{
    AUTO_FREE char *folder = project_folder_of(path);
    strv_add(&model->folders, folder);
    return model->folders.items[model->folders.count - 1];
}

static struct service *find(const struct model *model, const char *name)
{
    EACH (service, model->services.items, model->services.count)
        if (text_equal(service->name, name))
            return service;
    return NULL;
}

/* With its variables at their defaults. NULL unless it is text; the caller frees it. */
static char *text_of(const struct yaml_node *node)
{
    return node && node->kind == YAML_SCALAR ? interpolate(node->text, NULL) : NULL;
}

static void add_part(struct model *model, struct service *service, const struct yaml_node *root,
                     struct part part, int depth)
{
    const struct yaml_node *extends = yaml_get(part.node, "extends");
    AUTO_FREE char *file = text_of(yaml_get(extends, "file"));
    AUTO_FREE char *name =
        text_of(extends && extends->text ? extends : yaml_get(extends, "service"));
    AUTO_FREE char *path = file ? project_join(part.folder, file) : NULL;
    if (name && depth == MOST_EXTENDS) {
        diagnostics_error(model->found, extends, NULL, "\"extends\" goes more than %d deep", depth);
    } else if (name && (!path || (root = load(model, path, extends)))) {
        add_part(model, service, root,
                 (struct part){yaml_get(yaml_get(root, "services"), name),
                               path ? keep_folder_of(model, path) : part.folder},
                 depth + 1);
    }
    if (part.node && part.node->kind == YAML_MAP)
        ARRAY_PUSH(service->parts.items, service->parts.count) = part;
}

static void add_file(struct model *model, const char *path, const char *folder,
                     const struct yaml_node *at)
{
    if (model->files_added++ == MOST_FILES)
        diagnostics_error(model->found, at, NULL, "more than %d Compose files", MOST_FILES);
    const struct yaml_node *root = model->found->errors ? NULL : load(model, path, at);
    const struct yaml_node *includes = yaml_get(root, "include"), *all = yaml_get(root, "services");
    for (size_t i = 0; includes && i < includes->count && !model->found->errors; i++) {
        const struct yaml_node *item = includes->items[i];
        AUTO_FREE char *written = text_of(item->text ? item : yaml_get(item, "path"));
        AUTO_FREE char *included = written ? project_join(folder, written) : NULL;
        if (included)
            add_file(model, included, keep_folder_of(model, included), item);
    }
    for (size_t i = 0; all && all->kind == YAML_MAP && i < all->count; i++) {
        struct service *service = find(model, all->keys[i]->text);
        if (!service && model->services.count == MOST_SERVICES) {
            diagnostics_error(model->found, all, NULL, "more than %d services", MOST_SERVICES);
            return;
        }
        if (!service)
            service = &ARRAY_PUSH(model->services.items, model->services.count);
        service->name = all->keys[i]->text;
        add_part(model, service, root, (struct part){all->items[i], folder}, 0);
    }
}

/* The part that has the last word on a key, or on `inner` of that. Its node is then the value. */
static struct part look_up(const struct service *service, const char *key, const char *inner)
{
    for (size_t i = service->parts.count; i-- > 0;) {
        const struct yaml_node *node = yaml_get(service->parts.items[i].node, key);
        if (inner && !(node && node->text && text_equal(inner, "context")))
            node = yaml_get(node, inner);
        if (node)
            return (struct part){yaml_is_absent(node) ? NULL : node,
                                 service->parts.items[i].folder};
    }
    return (struct part){0};
}

static void run_with_needs(struct model *model, const char *name)
{
    struct service *service = find(model, name);
    if (!service || service->runs)
        return;
    service->runs = true;
    EACH (part, service->parts.items, service->parts.count) {
        EACH_OF (key, "depends_on", "links", "volumes_from") {
            const struct yaml_node *needs = yaml_get(part->node, *key);
            for (size_t i = 0; needs && i < needs->count; i++) {
                const char *entry =
                    text_or((needs->keys ? needs->keys : needs->items)[i]->text, "");
                AUTO_FREE char *needed = mem_strndup(entry, strcspn(entry, ":"));
                run_with_needs(model, needed);
            }
        }
    }
    AUTO_FREE char *mode = text_of(look_up(service, "network_mode", NULL).node);
    if (mode && text_starts(mode, "service:"))
        run_with_needs(model, mode + strlen("service:"));
}

static void choose(struct model *model, const char *name)
{
    AUTO_STRV struct strv names = {0};
    EACH (service, model->services.items, model->services.count)
        strv_add(&names, service->name);
    AUTO_FREE char *hint = nearest_hint(name, strv_list(&names));
    if (!find(model, name))
        diagnostics_error(model->found, model->tpl->compose.node, NULL,
                          "Compose's files have no service \"%.80s\"%s", name, hint);
    run_with_needs(model, name);
}

static void choose_services(struct model *model)
{
    const struct compose *compose = &model->tpl->compose;
    if (compose->service)
        choose(model, compose->service);
    EACH (name, compose->services.items, compose->services.count)
        choose(model, *name);
    EACH (service, model->services.items, model->services.count) {
        const struct yaml_node *profiles = look_up(service, "profiles", NULL).node;
        if (!compose->services.count && !(profiles && profiles->count))
            run_with_needs(model, service->name);
    }
}

static void read_build_args(struct model *model, const struct yaml_node *args)
{
    for (size_t i = 0; args && i < args->count; i++) {
        AUTO_FREE char *text = text_of(args->items[i]);
        char *value = text;
        const char *name = args->keys ? args->keys[i]->text : strsep(&value, "=");
        if (value)
            pairs_set(&model->tpl->dockerfile.args, args->items[i], name, value);
    }
}

static void read_build(struct model *model, const struct service *main)
{
    struct part place = look_up(main, "build", "context");
    struct part build = look_up(main, "build", NULL);
    AUTO_FREE char *written = text_of(place.node);
    AUTO_FREE char *file = text_of(look_up(main, "build", "dockerfile").node);
    AUTO_FREE char *target = text_of(look_up(main, "build", "target").node);
    if (look_up(main, "build", "dockerfile_inline").node || (written && strstr(written, "://")))
        diagnostics_error(model->found, build.node, NULL,
                          "the main service's Dockerfile and context must be files of the project");
    char *context =
        project_join(text_or(place.folder, build.folder), written && *written ? written : ".");
    model->tpl->dockerfile = (struct dockerfile){
        build.node, project_join(context, text_or(file, "Dockerfile")), context,
        target && *target && !tidy_argument(&target) ? mem_strdup(target) : NULL};
    EACH (part, main->parts.items, main->parts.count)
        read_build_args(model, yaml_get(yaml_get(part->node, "build"), "args"));
}

/* NULL if the name cannot be known here, with the reason in `error`. */
static char *image_of(const struct yaml_node *node, struct error *error)
{
    bool incomplete = false;
    AUTO_FREE char *text = interpolate(text_or(node->text, ""), &incomplete);
    AUTO_OCI_NAME struct oci_name name = {0};
    if (oci_name_parse(&name, text, error))
        return mem_strdup(text);
    if (incomplete)
        error_set(error,
                  "Give it a default: ${NAME:-VALUE}. Neither your variables nor .env count.",
                  "the image \"%.80s\" depends on a variable", node->text);
    return NULL;
}

static void read_base(struct model *model, const struct service *main)
{
    const struct yaml_node *node = look_up(main, "image", NULL).node;
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *image = node ? image_of(node, &error) : NULL;
    if (look_up(main, "build", NULL).node)
        read_build(model, main);
    else if (image)
        project_take_image(model->definition, node, image);
    else if (node)
        diagnostics_error(model->found, node, error.remedy, "%s", error.message);
    else
        diagnostics_error(model->found, model->tpl->compose.node, NULL,
                          "the service %s has neither \"image\" nor \"build\"", main->name);
}

/* The volume that puts the checkout where devcontainer.json expects its workspace. */
static void find_workspace(struct model *model, const struct yaml_node *volume, const char *folder)
{
    struct project *project = model->project;
    AUTO_FREE char *text = text_of(volume);
    AUTO_FREE char *long_source = text_of(yaml_get(volume, "source"));
    AUTO_FREE char *long_target = text_of(yaml_get(volume, "target"));
    char *rest = text;
    const char *source = text ? strsep(&rest, ":") : long_source;
    const char *target = text ? strsep(&rest, ":") : long_target;
    if (!source || *source != '.' || !target || *target != '/')
        return;
    AUTO_FREE char *start = project_join(project->checkout, folder);
    AUTO_FREE char *shown = project_join(start, source), *place = project_join("/", target);
    if (!schema_given(jsonc_root(project->tree), "workspaceFolder") &&
        text_equal(shown, project->checkout))
        mem_replace(&project->workspace, place);
    if (text_starts(shown, DEFINITION_HOME "/") && paths_within(project->workspace, place)) {
        mem_replace(&project->link, place);
        mem_replace(&project->link_target, shown);
    }
}

static void read_ports(struct model *model, const struct yaml_node *ports)
{
    struct strv *all = &model->tpl->ports;
    for (size_t i = 0; ports && i < ports->count; i++) {
        const struct yaml_node *item = ports->items[i];
        AUTO_FREE char *text = text_of(item->text ? item : yaml_get(item, "target"));
        struct port_spec spec;
        if (text && port_spec_parse(text, &spec) && !spec.service_length &&
            all->count < PORT_SPEC_MOST)
            strv_printf(all, "%d:%d", spec.host_port, spec.port);
        else
            diagnostics_warn(model->found, item, NULL,
                             "this has no effect: it is not one TCP port");
    }
}

static void read_main(struct model *model, const struct service *main)
{
    struct strv used = strv_borrow(LIST(
        "image", "build", "environment", "env_file", "user", "volumes", "depends_on", "links",
        "network_mode", "networks", "extends", "container_name", "hostname", "profiles", "ports"));
    if (!project_has_base(model->definition))
        read_base(model, main);
    if (!model->project->user)
        model->project->user = text_of(look_up(main, "user", NULL).node);
    EACH (part, main->parts.items, main->parts.count) {
        const struct yaml_node *volumes = yaml_get(part->node, "volumes");
        for (size_t i = 0; volumes && model->project->tree && i < volumes->count; i++)
            find_workspace(model, volumes->items[i], part->folder);
        read_ports(model, yaml_get(part->node, "ports"));
        EACH (key, part->node->keys, part->node->count)
            if (!strv_contains(&used, (*key)->text) && !text_starts((*key)->text, "x-"))
                diagnostics_warn(model->found, *key, NULL,
                                 "\"%.80s\" has no effect: the branch takes the place of %s",
                                 (*key)->text, main->name);
    }
}

/* Any other is built or pulled by the set-up, through the branch's network. */
static void add_image(struct model *model, const struct service *service, json_t *loaded)
{
    const struct yaml_node *node = look_up(service, "image", NULL).node;
    AUTO_ERROR struct error error = {0};
    AUTO_OCI_NAME struct oci_name name = {0};
    if (!node || look_up(service, "build", NULL).node)
        return;
    AUTO_FREE char *image = image_of(node, &error);
    if (!image) {
        diagnostics_warn(model->found, node, error.remedy, "%s, so the template will not hold it",
                         error.message);
        return;
    }
    EACH (other, model->services.items, model->services.count) {
        AUTO_FREE char *built = text_of(look_up(other, "image", NULL).node);
        if (text_equal(built, image) && look_up(other, "build", NULL).node)
            return;
    }
    project_request(model->definition, APPROVAL_NETWORK, node,
                    "pulls the image %s for the service %s", image, service->name);
    if (!strv_contains(&model->project->images, image))
        strv_add(&model->project->images, image);
    AUTO_FREE char *copy =
        oci_name_parse(&name, image, NULL) && name.digest ? oci_name_of_copy(&name) : NULL;
    if (copy)
        json_object_set_new(loaded, image, json_string(copy));
}

static json_t *list_forwards(const struct template_def *tpl)
{
    json_t *forwards = json_array();
    EACH (text, tpl->ports.items, tpl->ports.count) {
        struct port_spec spec;
        if (port_spec_parse(*text, &spec) && spec.service_length)
            json_array_append_new(forwards,
                                  json_pack("[s%i]", *text, spec.service_length, spec.port));
    }
    return forwards;
}

/* The set-up starts them too, so that later steps can use them, and what those store is kept. */
static void add_commands(struct model *model, bool has_others)
{
    struct template_def *tpl = model->tpl;
    strv_add(&tpl->packages.apt, "python3-yaml");
    strv_add(&tpl->packages.dnf, "python3-pyyaml");
    bool has_docker = false;
    EACH (tool, tpl->tools.items, tpl->tools.count)
        has_docker |= text_equal(tool->name, "docker");
    if (!has_docker && has_others)
        ARRAY_PUSH(tpl->tools.items, tpl->tools.count) =
            (struct tool_ref){tpl->compose.node, mem_strdup("docker")};
    else if (!has_docker)
        STRV_ADD(&tpl->packages.any, "docker-compose");

    size_t own = tpl->setup.count;
    ARRAY_PUSH(tpl->setup.items, tpl->setup.count) =
        (struct setup_step){tpl->compose.node, mem_strdup(SERVICES_PATH " prepare"),
                            strv_copy(strv_list(&tpl->compose.files))};
    PROJECT_TO_FRONT(tpl->setup, own);
    own = tpl->start.count;
    strv_add(&tpl->start, SERVICES_PATH " up");
    PROJECT_TO_FRONT(tpl->start, own);
}

static void add_services(struct model *model, const struct service *main)
{
    const struct compose *compose = &model->tpl->compose;
    json_t *run = json_array(), *renamed = json_object();
    EACH (service, model->services.items, model->services.count) {
        if (service->runs && service != main) {
            json_array_append_new(run, json_string(service->name));
            add_image(model, service, renamed);
        }
    }
    bool has_others = json_array_size(run);
    json_auto_t *settings = json_pack(
        "{ss so sO ss? so so so}", "checkout", model->project->checkout, "files",
        record_pack_list(strv_list(&compose->files)), "copies", model->copies, "main",
        compose->service, "run", run, "renamed", renamed, "forwards", list_forwards(model->tpl));
    if (!settings) {
        diagnostics_error(model->found, compose->node, NULL, "the project's path is not UTF-8");
    } else if (has_others || (main && (look_up(main, "environment", NULL).node ||
                                       look_up(main, "env_file", NULL).node))) {
        model->project->services = json_dumps(settings, JSON_COMPACT);
        add_commands(model, has_others);
        EACH_MEMBER (path, text, model->copies) {
            struct attached *attached = &model->definition->attached;
            project_request(model->definition, APPROVAL_HOST_FILES, compose->node,
                            "gives branches a copy of %s", path);
            attached->requests.items[attached->requests.count - 1].own_path =
                project_join(model->definition->root, path);
        }
    }
}

void compose_file_attach(struct definition *definition)
{
    struct compose *compose = &definition->tpl.compose;
    struct model model = {definition, &definition->tpl, project_of(definition),
                          &definition->diagnostics, .copies = json_object()};
    EACH (path, compose->files.items, compose->files.count) {
        AUTO_FREE char *inside = project_relative(definition, *path);
        mem_replace(path, inside);
    }
    /* As in Compose, the paths in all of them start from the first one's folder. */
    const char *folder = keep_folder_of(&model, compose->files.items[0]);
    EACH (path, compose->files.items, compose->files.count)
        add_file(&model, *path, folder, compose->node);
    if (!model.found->errors)
        choose_services(&model);
    const struct service *main = find(&model, compose->service);
    if (!model.found->errors && main)
        read_main(&model, main);
    if (!model.found->errors)
        add_services(&model, main);
    EACH (service, model.services.items, model.services.count)
        free(service->parts.items);
    free(model.services.items);
    strv_free(&model.folders);
    json_decref(model.copies);
}
