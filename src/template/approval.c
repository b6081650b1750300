/* Lists what a recipe asks of the host. Every key that reaches outside a branch belongs here. */
#include "template/approval.h"

#include "base/text.h"
#include "template/debian_release.h"
#include "template/schema.h"

struct survey {
    struct approval *approval;
    const struct definition *definition;
    struct buf content;
    enum egress_mode mode; /* as inherited so far */
    bool in_vm;
};

static PRINTF(4, 5) void ask(struct survey *survey, enum approval_kind kind,
                             const struct yaml_node *at, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    digest_add_text(&survey->content, text.data);
    ARRAY_PUSH(survey->approval->requests.items, survey->approval->requests.count) =
        (struct approval_request){kind, survey->definition, at->line,
                                  text_safe(text.data, TEXT_ONE_LINE)};
}

/* Starts on a definition. */
static void enter(struct survey *survey, const struct definition *definition)
{
    survey->definition = definition;
    if (definition->origin != ORIGIN_PROJECT)
        return;
    digest_add_text(&survey->content, definition->file);
    digest_add_text(&survey->content, definition->content.hex);
    const struct definition *trusted = definition->replaces;
    while (trusted && trusted->origin == ORIGIN_PROJECT)
        trusted = trusted->replaces;
    if (trusted)
        ask(survey, APPROVAL_NAME, yaml_get(yaml_root(definition->tree), "name"),
            "replaces the %s %s from %s", definition_kind_name(definition->kind), definition->name,
            trusted->origin == ORIGIN_BUILT_IN ? "Coppice" : trusted->file);
}

static void survey_sources(struct survey *survey, const struct package_repo *repos, size_t count,
                           const struct skills *skills)
{
    for (size_t i = 0; i < count; i++)
        ask(survey, APPROVAL_NETWORK, repos[i].node, "adds the package repository %s",
            repos[i].name);
    const char *from = skills->repo ? skills->repo : "";
    for (size_t i = 0; i < skills->list.count; i++) {
        const char *skill = skills->list.items[i];
        bool local = definition_is_host_path(skill) || definition_is_host_path(from);
        ask(survey, local ? APPROVAL_HOST_FILES : APPROVAL_NETWORK, skills->node,
            "fetches the skill %s%s%s", skill, *from ? " from " : "", from);
    }
}

static bool is_named_image(const char *image)
{
    return debian_release_is_image(image) || text_starts(image, "images:");
}

/* A trusted template's base is no more a request than its packages are. */
static void survey_base(struct survey *survey, const struct template_def *tpl)
{
    if (tpl->parent || survey->definition->origin != ORIGIN_PROJECT)
        return;
    const char *const keys[] = {"image", "image_url", "vm_image_url"};
    const char *const sources[] = {is_named_image(tpl->image) ? NULL : tpl->image, tpl->image_url,
                                   tpl->vm_image_url};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (sources[i])
            ask(survey, definition_is_url(sources[i]) ? APPROVAL_NETWORK : APPROVAL_HOST_FILES,
                yaml_get(tpl->node, keys[i]), "takes its base system from %s%s%s", sources[i],
                tpl->image_tag ? ", tag " : "", tpl->image_tag ? tpl->image_tag : "");
}

static void survey_files(struct survey *survey, const struct template_def *tpl)
{
    for (size_t i = 0; i < tpl->host_resources.count; i++) {
        const struct host_resource *resource = &tpl->host_resources.items[i];
        ask(survey, definition_is_url(resource->source) ? APPROVAL_NETWORK : APPROVAL_HOST_FILES,
            resource->node, resource->mode == RESOURCE_COPY ? "copies %s to %s" : "mounts %s at %s",
            resource->source, resource->path);
    }
    for (size_t i = 0; i < tpl->repos.count; i++) {
        const struct repo *repo = &tpl->repos.items[i];
        const char *source = repo->url ? repo->url : repo->host_source;
        bool remote = repo->url && strchr(source, ':') && !text_starts(source, "file:");
        ask(survey, remote ? APPROVAL_NETWORK : APPROVAL_HOST_FILES, repo->node, "clones %s",
            source);
    }
}

static void survey_network(struct survey *survey, const struct template_network *network)
{
    if (schema_given(network->node, "mode")) {
        if (network->mode > survey->mode)
            ask(survey, APPROVAL_NETWORK, network->node, "widens the network to \"%s\"",
                yaml_get(network->node, "mode")->text);
        survey->mode = network->mode;
    }
    for (size_t i = 0; i < network->allow.count; i++)
        ask(survey, APPROVAL_NETWORK, network->node, "allows connections to %s",
            network->allow.items[i]);
}

static void survey_isolation(struct survey *survey, const struct template_def *tpl)
{
    const struct yaml_node *type = yaml_get(tpl->node, "type");
    if (tpl->gui)
        ask(survey, APPROVAL_ISOLATION, yaml_get(tpl->node, "gui"), "uses your display and sound");
    if (tpl->type == TEMPLATE_KVM)
        ask(survey, APPROVAL_ISOLATION, type, "uses /dev/kvm");
    if (!tpl->vm && yaml_is_absent(type))
        return;
    if (survey->in_vm && tpl->type != TEMPLATE_VM)
        ask(survey, APPROVAL_ISOLATION, type, "runs in a container, where its parent has a VM");
    survey->in_vm = tpl->type == TEMPLATE_VM;
}

static void survey_template(struct survey *survey, const struct template_def *tpl)
{
    survey_base(survey, tpl);
    survey_files(survey, tpl);
    survey_sources(survey, tpl->package_repos.items, tpl->package_repos.count, &tpl->skills);
    survey_network(survey, &tpl->network);
    survey_isolation(survey, tpl);
    for (size_t i = 0; i < tpl->accounts.count; i++) {
        const struct pair *account = &tpl->accounts.items[i];
        ask(survey, APPROVAL_CREDENTIALS, account->node, "uses your %s account \"%s\"",
            account->key, account->value);
    }
}

static void survey_proxy(struct survey *survey, const struct tool_proxy *proxy)
{
    const char *space = proxy->config_namespace;
    if (space)
        ask(survey, APPROVAL_CREDENTIALS, proxy->node, "uses your %s credentials", space);
    for (size_t i = 0; i < proxy->configuration.count; i++) {
        const struct proxy_setting *setting = &proxy->configuration.items[i];
        if (setting->config_path && !space)
            ask(survey, APPROVAL_CREDENTIALS, setting->node, "uses your credential %s",
                setting->config_path);
    }
    for (size_t i = 0; i < proxy->auth.count; i++) {
        AUTO_FREE char *domains = strv_join(&proxy->auth.items[i].domains, ", ");
        ask(survey, APPROVAL_CREDENTIALS, proxy->auth.items[i].node, "sends credentials to %s",
            domains);
    }
}

static void survey_tool(struct survey *survey, const struct tool_def *tool)
{
    survey_sources(survey, tool->package_repos.items, tool->package_repos.count, &tool->skills);
    survey_proxy(survey, &tool->proxy);
    for (size_t i = 0; i < tool->downloads.count; i++)
        ask(survey, APPROVAL_NETWORK, tool->downloads.items[i].node, "downloads %s",
            tool->downloads.items[i].url);
    for (size_t i = 0; i < tool->actions.count; i++) {
        const struct tool_action *action = &tool->actions.items[i];
        if (action->type == TOOL_ACTION_COMMAND)
            ask(survey, APPROVAL_HOST_ACTION, action->node, "can run on the host: %s",
                action->command);
        else if (action->type == TOOL_ACTION_URL)
            ask(survey, APPROVAL_HOST_ACTION, action->node, "can open %s", action->url);
        else if (action->type == TOOL_ACTION_COPY)
            ask(survey, APPROVAL_HOST_ACTION, action->node, "can put on the clipboard: %s",
                action->text);
    }
}

void approval_list(struct approval *approval, const struct recipe *recipe)
{
    *approval = (struct approval){0};
    if (!recipe->from_project)
        return;
    struct survey survey = {.approval = approval, .mode = EGRESS_ALLOWLIST};
    for (size_t i = 0; i < recipe->chain.count; i++) {
        enter(&survey, recipe->chain.items[i]);
        survey_template(&survey, &recipe->chain.items[i]->tpl);
    }
    for (size_t i = 0; i < recipe->installs.count; i++) {
        const struct install *install = &recipe->installs.items[i];
        if (install->reconfigures)
            continue;
        enter(&survey, install->definition);
        survey_tool(&survey, &install->definition->tool);
    }
    approval->digest = digest_of(buf_text(&survey.content), survey.content.length);
    buf_free(&survey.content);
}

void approval_free(struct approval *approval)
{
    for (size_t i = 0; i < approval->requests.count; i++)
        free(approval->requests.items[i].text);
    free(approval->requests.items);
    *approval = (struct approval){0};
}
