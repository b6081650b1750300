/* Lists what a recipe asks of the host. Every key that reaches outside a branch belongs here. */
#include "template/approval.h"

#include "base/text.h"
#include "template/debian_release.h"
#include "template/image_inputs.h"
#include "template/schema.h"

struct approval_scan {
    struct approval *approval;
    const struct definition *definition;
    struct buf content;
    enum egress_mode mode; /* as inherited so far */
    bool in_vm;
};

static PRINTF(4, 5) void ask(struct approval_scan *scan, enum approval_kind kind,
                             const struct yaml_node *at, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    BUF_ADD_FORMATTED(&text, format);
    digest_add_text(&scan->content, text.data);
    ARRAY_PUSH(scan->approval->requests.items, scan->approval->requests.count) =
        (struct approval_request){kind, scan->definition, at->file, at->line,
                                  text_safe(text.data, TEXT_ONE_LINE)};
}

/* Starts on a definition. */
static void enter(struct approval_scan *scan, const struct definition *definition)
{
    scan->definition = definition;
    if (definition->origin != ORIGIN_PROJECT)
        return;
    digest_add_text(&scan->content, definition->file);
    digest_add_text(&scan->content, definition->content.hex);
    const struct attached *attached = &definition->attached;
    if (attached->approved.length)
        digest_add_text(&scan->content, attached->approved.data);
    EACH (request, attached->requests.items, attached->requests.count) {
        ask(scan, request->kind, request->node, "%s", request->text);
        scan->approval->requests.items[scan->approval->requests.count - 1].own_path =
            request->own_path;
    }
    const struct definition *trusted = definition->replaces;
    while (trusted && trusted->origin == ORIGIN_PROJECT)
        trusted = trusted->replaces;
    if (trusted)
        ask(scan, APPROVAL_NAME, yaml_get(yaml_root(definition->tree), "name"),
            "replaces the %s %s from %s", definition_kind_name(definition->kind), definition->name,
            trusted->origin == ORIGIN_BUILT_IN ? "Coppice" : trusted->file);
}

static void scan_sources(struct approval_scan *scan, const struct package_repo *repos, size_t count,
                         const struct skills *skills)
{
    EACH (repo, repos, count)
        ask(scan, APPROVAL_NETWORK, repo->node, "adds the package repository %s", repo->name);
    const char *from = text_or(skills->repo, "");
    for (size_t i = 0; i < skills->list.count; i++) {
        const char *skill = skills->list.items[i];
        bool local = definition_is_host_path(skill) || definition_is_host_path(from);
        ask(scan, local ? APPROVAL_HOST_FILES : APPROVAL_NETWORK, skills->node,
            "fetches the skill %s%s%s", skill, *from ? " from " : "", from);
    }
}

static bool is_named_image(const char *image)
{
    return debian_release_is_image(image) || text_starts(image, "images:");
}

/* A trusted template's base needs no approval, just as its packages need none. */
static void scan_base(struct approval_scan *scan, const struct template_def *tpl)
{
    if (tpl->parent || scan->definition->origin != ORIGIN_PROJECT)
        return;
    struct oci_source oci = image_inputs_source(scan->definition, NULL);
    AUTO_FREE char *described = oci.place ? oci_source_describe(oci) : NULL;
    if (described && schema_given(tpl->node, "image"))
        ask(scan, oci.place == OCI_REGISTRY ? APPROVAL_NETWORK : APPROVAL_HOST_FILES,
            yaml_get(tpl->node, "image"), "takes its base system from %s", described);
    const char *const keys[] = {"image", "image_url", "vm_image_url"};
    const char *const sources[] = {described || is_named_image(tpl->image) ? NULL : tpl->image,
                                   tpl->image_url, tpl->vm_image_url};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (sources[i] && schema_given(tpl->node, keys[i])) /* else an attached file asks */
            ask(scan, definition_is_url(sources[i]) ? APPROVAL_NETWORK : APPROVAL_HOST_FILES,
                yaml_get(tpl->node, keys[i]), "takes its base system from %s%s%s", sources[i],
                tpl->image_tag ? ", tag " : "", text_or(tpl->image_tag, ""));
}

static void scan_files(struct approval_scan *scan, const struct template_def *tpl)
{
    EACH (resource, tpl->host_resources.items, tpl->host_resources.count)
        ask(scan, definition_is_url(resource->source) ? APPROVAL_NETWORK : APPROVAL_HOST_FILES,
            resource->node, resource->mode == RESOURCE_COPY ? "copies %s to %s" : "mounts %s at %s",
            resource->source, resource->path);
    EACH (repo, tpl->repos.items, tpl->repos.count) {
        const char *source = text_or(repo->url, repo->host_source);
        bool remote = repo->url && strchr(source, ':') && !text_starts(source, "file:");
        ask(scan, remote ? APPROVAL_NETWORK : APPROVAL_HOST_FILES, repo->node, "clones %s", source);
    }
}

static void scan_network(struct approval_scan *scan, const struct template_network *network)
{
    if (schema_given(network->node, "mode")) {
        if (network->mode > scan->mode)
            ask(scan, APPROVAL_NETWORK, network->node, "widens the network to \"%s\"",
                yaml_get(network->node, "mode")->text);
        scan->mode = network->mode;
    }
    EACH (rule, network->allow.items, network->allow.count)
        ask(scan, APPROVAL_NETWORK, network->node, "allows connections to %s", *rule);
    EACH (rule, network->ask.items, network->ask.count)
        if (!text_equal(*rule, "github-writes")) /* which only narrows */
            ask(scan, APPROVAL_NETWORK, network->node, "lets its branches ask you to reach %s",
                *rule);
}

static void scan_isolation(struct approval_scan *scan, const struct template_def *tpl)
{
    const struct yaml_node *type = yaml_get(tpl->node, "type");
    if (tpl->gui)
        ask(scan, APPROVAL_ISOLATION, yaml_get(tpl->node, "gui"), "uses your display and sound");
    if (tpl->type == TEMPLATE_KVM)
        ask(scan, APPROVAL_ISOLATION, type, "uses /dev/kvm");
    if (!tpl->vm && yaml_is_absent(type))
        return;
    if (scan->in_vm && tpl->type != TEMPLATE_VM)
        ask(scan, APPROVAL_ISOLATION, type, "runs in a container, where its parent has a VM");
    scan->in_vm = tpl->type == TEMPLATE_VM;
}

static void scan_template(struct approval_scan *scan, const struct template_def *tpl)
{
    scan_base(scan, tpl);
    scan_files(scan, tpl);
    scan_sources(scan, tpl->package_repos.items, tpl->package_repos.count, &tpl->skills);
    scan_network(scan, &tpl->network);
    scan_isolation(scan, tpl);
    EACH (account, tpl->accounts.items, tpl->accounts.count)
        ask(scan, APPROVAL_CREDENTIALS, account->node, "uses your %s account \"%s\"", account->key,
            account->value);
}

static void scan_proxy(struct approval_scan *scan, const struct tool_proxy *proxy)
{
    const char *space = proxy->config_namespace;
    if (space)
        ask(scan, APPROVAL_CREDENTIALS, proxy->node, "uses your %s credentials", space);
    EACH (setting, proxy->configuration.items, proxy->configuration.count)
        if (setting->config_path && !space)
            ask(scan, APPROVAL_CREDENTIALS, setting->node, "uses your credential %s",
                setting->config_path);
    EACH (auth, proxy->auth.items, proxy->auth.count) {
        AUTO_FREE char *domains = strv_join(&auth->domains, ", ");
        ask(scan, APPROVAL_CREDENTIALS, auth->node, "sends credentials to %s", domains);
    }
}

static void scan_tool(struct approval_scan *scan, const struct tool_def *tool)
{
    scan_sources(scan, tool->package_repos.items, tool->package_repos.count, &tool->skills);
    scan_proxy(scan, &tool->proxy);
    EACH (download, tool->downloads.items, tool->downloads.count)
        ask(scan, APPROVAL_NETWORK, download->node, "downloads %s", download->url);
    EACH (server, tool->mcp.items, tool->mcp.count)
        if (server->url)
            ask(scan, APPROVAL_NETWORK, server->node, "connects agents to the MCP server %s",
                server->url);
    EACH (action, tool->actions.items, tool->actions.count) {
        if (action->type == TOOL_ACTION_COMMAND)
            ask(scan, APPROVAL_HOST_ACTION, action->node, "can run on the host: %s",
                action->command);
        else if (action->type == TOOL_ACTION_URL)
            ask(scan, APPROVAL_HOST_ACTION, action->node, "can open %s", action->url);
        else if (action->type == TOOL_ACTION_COPY)
            ask(scan, APPROVAL_HOST_ACTION, action->node, "can put on the clipboard: %s",
                action->text);
    }
}

void approval_list(struct approval *approval, const struct recipe *recipe)
{
    *approval = (struct approval){0};
    if (!recipe->from_project)
        return;
    struct approval_scan scan = {.approval = approval, .mode = EGRESS_ALLOWLIST};
    for (size_t i = 0; i < recipe->chain.count; i++) {
        enter(&scan, recipe->chain.items[i]);
        scan_template(&scan, &recipe->chain.items[i]->tpl);
    }
    EACH (install, recipe->installs.items, recipe->installs.count) {
        if (install->reconfigures)
            continue;
        enter(&scan, install->definition);
        scan_tool(&scan, &install->definition->tool);
    }
    approval->digest = digest_of(buf_text(&scan.content), scan.content.length);
    buf_free(&scan.content);
}

void approval_free(struct approval *approval)
{
    EACH (request, approval->requests.items, approval->requests.count)
        free(request->text);
    free(approval->requests.items);
    *approval = (struct approval){0};
}
