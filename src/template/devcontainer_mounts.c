/* Where a devcontainer.json wants the checkout, and what else it mounts. */
#include "base/paths.h"
#include "base/text.h"
#include "template/devcontainer_reader.h"

enum { LONGEST_PATH = 1024 };

/* With the variables still in the text. */
struct mount {
    char *type, *source, *target;
    bool readonly;
};

#define AUTO_MOUNT __attribute__((cleanup(mount_free)))

static void mount_free(struct mount *mount)
{
    free(mount->type);
    free(mount->source);
    free(mount->target);
}

static void set_option(struct mount *mount, const char *key, const char *value)
{
    if (text_equal(key, "type"))
        mem_replace(&mount->type, value);
    else if (text_equal(key, "source") || text_equal(key, "src"))
        mem_replace(&mount->source, value);
    else if (text_equal(key, "target") || text_equal(key, "dst") || text_equal(key, "destination"))
        mem_replace(&mount->target, value);
    else if (text_equal(key, "readonly") || text_equal(key, "ro"))
        mount->readonly = !text_equal(value, "false") && !text_equal(value, "0");
}

/* As for `docker run --mount`. */
static struct mount parse_options(const char *text)
{
    struct mount mount = {0};
    AUTO_STRV struct strv options = strv_pieces(text, ",");
    EACH (option, options.items, options.count) {
        char *value = *option + strspn(*option, " ");
        const char *key = strsep(&value, "=");
        set_option(&mount, key, value);
    }
    return mount;
}

/* As for `docker run --volume`. A colon inside ${...} parts nothing. */
static struct mount parse_volume(const char *text)
{
    AUTO_STRV struct strv parts = {0};
    AUTO_BUF struct buf part = {0};
    for (bool inside = false;; text++) {
        inside = *text == '{' || (inside && *text != '}');
        if (*text && (inside || *text != ':')) {
            buf_add_char(&part, *text);
            continue;
        }
        strv_add(&parts, buf_text(&part));
        buf_truncate(&part, 0);
        if (!*text)
            break;
    }
    bool bind = parts.count > 1 && strspn(parts.items[0], "/.~$");
    return (struct mount){mem_strdup(bind ? "bind" : "volume"), mem_strdup(parts.items[0]),
                          mem_strdup(parts.items[parts.count > 1]),
                          parts.count > 2 && text_starts(parts.items[2], "ro")};
}

static struct mount parse_node(struct reader *reader, const struct yaml_node *node)
{
    struct mount mount = {0};
    if (!node || node->kind != YAML_MAP)
        return node && reader_has(reader, node, YAML_SCALAR) ? parse_options(node->text) : mount;
    for (size_t i = 0; i < node->count; i++)
        set_option(&mount, node->keys[i]->text, node->items[i]->text);
    return mount;
}

/* NULL, with a warning, for one that cannot be used. */
static char *guest_path(struct reader *reader, const struct yaml_node *at, const char *written)
{
    AUTO_FREE char *path = reader_expand(reader, at, text_or(written, ""), USE_BUILD);
    if (*path == '/' && strlen(path) <= LONGEST_PATH && !strchr(path, '\n'))
        return project_join("/", path);
    diagnostics_warn(reader->found, at, NULL, "this has no effect: \"%.80s\" is no absolute path",
                     path);
    return NULL;
}

void reader_workspace(struct reader *reader)
{
    struct project *project = reader->project;
    const struct yaml_node *node = yaml_get(reader->root, "workspaceMount");
    const struct yaml_node *folder = yaml_get(reader->root, "workspaceFolder");
    AUTO_MOUNT struct mount mount = parse_node(reader, node);
    if (reader_has(reader, folder, YAML_SCALAR))
        project->workspace = guest_path(reader, folder, folder->text);

    /* The specification mounts the whole checkout, also for a project in a subfolder. */
    const char *inside = project->checkout + strlen(DEFINITION_HOME "/");
    int top = (int)strcspn(inside, "/");
    project->link = mem_printf("/workspaces/%.*s", top, inside);
    project->link_target = mem_printf(DEFINITION_HOME "/%.*s", top, inside);
    if (!project->workspace)
        project->workspace = mem_printf("/workspaces/%s", inside);

    AUTO_FREE char *target = mount.target ? guest_path(reader, node, mount.target) : NULL;
    AUTO_FREE char *source = reader_expand(reader, node, text_or(mount.source, ""), USE_BUILD);
    AUTO_FREE char *shown = project_join("/", source);
    if (target && paths_within(shown, project->link_target)) {
        mem_replace(&project->link, target);
        mem_replace(&project->link_target, shown);
    } else if (target) {
        diagnostics_warn(reader->found, node, NULL,
                         "\"workspaceMount\" has no effect: a branch has only its checkout");
    }
    if (!folder && !paths_within(project->workspace, project->link))
        mem_replace(&project->workspace, project->link);
    if (!paths_within(project->workspace, project->link)) {
        mem_replace(&project->link, project->workspace);
        mem_replace(&project->link_target, project->checkout);
    }
}

/* Whoever the image's user was, a branch's is agentuser. */
static char *move_home(const char *path)
{
    const char *rest = paths_within(path, "/root")   ? path + strlen("/root")
                       : text_starts(path, "/home/") ? strchrnul(path + strlen("/home/"), '/')
                                                     : NULL;
    return rest ? mem_printf(DEFINITION_HOME "%s", rest) : mem_strdup(path);
}

static const char *why_not_bind(const struct reader *reader, const char *source, const char *target)
{
    if (text_ends(source, ".sock"))
        return "no socket of the host reaches a branch";
    if (!strspn(source, "/~."))
        return "its source is no path";
    if (paths_within(target, reader->project->link) ||
        paths_within(reader->project->checkout, target))
        return "it would hide files of the checkout";
    EACH_OF (folder, "/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin",
             "/sys", "/tmp", "/usr", "/var")
        if (paths_within(target, *folder))
            return "its target belongs to the system";
    return NULL;
}

static void add_mount(struct reader *reader, const struct yaml_node *at, const struct mount *mount)
{
    struct template_def *tpl = reader->tpl;
    AUTO_FREE char *written = guest_path(reader, at, mount->target);
    if (!written)
        return;
    if (!text_equal(mount->type, "bind")) {
        strv_add(&reader->project->volumes, written);
        diagnostics_warn(reader->found, at, NULL,
                         "this mount has no effect: %s is an ordinary folder of each branch",
                         written);
        return;
    }
    AUTO_FREE char *source = reader_expand(reader, at, text_or(mount->source, ""), USE_HOST_PATH);
    AUTO_FREE char *target =
        paths_within(written, reader->project->link) ? mem_strdup(written) : move_home(written);
    const char *why = why_not_bind(reader, source, target);
    if (why)
        diagnostics_warn(reader->found, at, NULL, "this mount has no effect: %s", why);
    if (why || !reader_may_use_host(reader, at, "this mount"))
        return;
    EACH (own, tpl->host_resources.items, tpl->host_resources.count)
        if (text_equal(own->path, target))
            return;
    ARRAY_PUSH(tpl->host_resources.items, tpl->host_resources.count) =
        (struct host_resource){at, mem_strdup(source), mem_strdup(target),
                               mount->readonly ? RESOURCE_READONLY : RESOURCE_OVERLAY};
}

static void read_run_option(struct reader *reader, const struct yaml_node *at, const char *name,
                            const char *value)
{
    bool is_volume = text_equal(name, "-v") || text_equal(name, "--volume");
    if (value && (is_volume || text_equal(name, "--mount"))) {
        AUTO_MOUNT struct mount mount = is_volume ? parse_volume(value) : parse_options(value);
        add_mount(reader, at, &mount);
    } else if (!value || (!text_equal(name, "-e") && !text_equal(name, "--env"))) {
        diagnostics_warn(reader->found, at, NULL, "\"%.80s\" in \"runArgs\" has no effect", name);
    } else if (reader_may_use_host(reader, at, "this variable in \"runArgs\"")) {
        AUTO_FREE char *key = mem_strndup(value, strcspn(value, "="));
        AUTO_FREE char *local = mem_printf("${localEnv:%s}", key);
        pairs_set(&reader->run_env, at, key, value[strlen(key)] ? value + strlen(key) + 1 : local);
    }
}

static void read_run_args(struct reader *reader, const struct yaml_node *list)
{
    for (size_t i = 0; reader_has(reader, list, YAML_LIST) && i < list->count; i++) {
        const struct yaml_node *at = list->items[i];
        if (!reader_has(reader, at, YAML_SCALAR))
            continue;
        AUTO_FREE char *name = mem_strndup(at->text, strcspn(at->text, "= "));
        const char *value = at->text[strlen(name)] ? at->text + strlen(name) + 1 : NULL;
        const char *next = i + 1 < list->count ? list->items[i + 1]->text : NULL;
        if (!value && next && *next != '-')
            value = list->items[++i]->text;
        read_run_option(reader, at, name, value);
    }
}

void reader_mounts(struct reader *reader)
{
    const struct yaml_node *list = yaml_get(reader->root, "mounts");
    for (size_t i = 0; reader_has(reader, list, YAML_LIST) && i < list->count; i++) {
        AUTO_MOUNT struct mount mount = parse_node(reader, list->items[i]);
        add_mount(reader, list->items[i], &mount);
    }
    read_run_args(reader, yaml_get(reader->root, "runArgs"));
}
