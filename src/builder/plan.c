#include "builder/plan.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "builder/mcp_servers.h"
#include "builder/origin.h"
#include "template/agent_file.h"
#include "template/host_file.h"

#include <sys/stat.h>

#define PACKAGES_SH "src/builder/packages.sh"
#define PLACE_SH "src/builder/place.sh"
#define CLONE_SH "src/builder/clone.sh"
#define MCP_SH "src/builder/mcp_servers.sh"
#define SYSTEM_SH "src/builder/system.sh"
#define TOOL_SH "src/builder/tool.sh"

struct planner {
    struct plan *plan;
    const struct paths *paths;
    const struct recipe *recipe;
    const struct template_def *tpl;
    ARRAY_OF(const struct install *) installs; /* this layer's */
    struct error *error;
};

/* The result lasts until the next is added. */
static PRINTF(2, 3) struct plan_step *add(struct planner *planner, const char *format, ...)
{
    AUTO_BUF struct buf label = {0};
    BUF_ADD_FORMATTED(&label, format);
    struct plan_step *step = &ARRAY_PUSH(planner->plan->steps.items, planner->plan->steps.count);
    step->label = buf_take(&label);
    return step;
}

static struct plan_step *with_asset(struct plan_step *step, const char *asset,
                                    const char *const *args)
{
    STRV_ADD(&step->argv, "sh", "-c", asset_text(asset), basename(asset));
    strv_extend(&step->argv, args);
    return step;
}

static void with_script(struct plan_step *step, const char *script, bool as_user)
{
    STRV_ADD(&step->argv, "bash", "-c", script);
    step->as_user = as_user;
}

static bool add_sources(struct planner *planner, const struct package_repo *repos, size_t count,
                        enum package_family family)
{
    if (count && family != FAMILY_DNF)
        return yaml_error(repos->node, planner->error,
                          "Put `base-image: fedora` in config.yaml, and build with --with-parents.",
                          "the copr repository %s is for Fedora, and this base uses apt",
                          repos->name);
    EACH (repo, repos, count)
        with_asset(add(planner, "Enabling %s", repo->name), PACKAGES_SH, LIST("copr", repo->name));
    return true;
}

static void add_package_step(struct planner *planner, enum plan_step_kind kind, const char *label,
                             const char *verb, const struct strv *names)
{
    if (!names->count)
        return;
    struct plan_step *step = with_asset(add(planner, "%s", label), PACKAGES_SH, LIST(verb));
    strv_extend(&step->argv, strv_list(names));
    step->kind = kind;
}

/* The template's and its tools' go in one transaction. */
static bool add_packages(struct planner *planner, enum package_family family)
{
    const struct template_def *tpl = planner->tpl;
    AUTO_STRV struct strv unwanted = {0};
    AUTO_STRV struct strv wanted = {0};
    definition_packages(&tpl->remove_packages, family, &unwanted);
    definition_packages(&tpl->packages, family, &wanted);
    add_package_step(planner, PLAN_RUN, "Removing packages", "remove", &unwanted);
    bool ok = add_sources(planner, tpl->package_repos.items, tpl->package_repos.count, family);
    for (size_t i = 0; ok && i < planner->installs.count; i++) {
        if (planner->installs.items[i]->reconfigures)
            continue;
        const struct tool_def *tool = &planner->installs.items[i]->definition->tool;
        definition_packages(&tool->packages, family, &wanted);
        ok = add_sources(planner, tool->package_repos.items, tool->package_repos.count, family);
    }
    add_package_step(planner, PLAN_FIND_PACKAGES, "Finding packages", "find", &wanted);
    add_package_step(planner, PLAN_RUN, "Installing packages", "install", &wanted);
    return ok;
}

/* Symlinks inside are sent as they are. */
static bool send_host_files(struct planner *planner, struct plan_step *step, const char *source)
{
    AUTO_FREE char *inside = mem_printf("%s/.", source);
    if (file_exists(inside))
        STRV_ADD(&step->host_argv, "tar", "--create", "--file=-", "--exclude=.git/config",
                 "--exclude=.git/modules/*/config", "--directory", inside, ".");
    else
        STRV_ADD(&step->host_argv, "cat", "--", source);
    return host_file_check(planner->paths, source, true, planner->error);
}

static bool add_copy(struct planner *planner, const struct host_resource *resource)
{
    if (definition_is_url(resource->source)) {
        with_asset(add(planner, "Copying %s", resource->source), PLACE_SH,
                   LIST("file", resource->path, "", ""))
            ->url = mem_strdup(resource->source);
        return true;
    }
    AUTO_FREE char *source = host_file_resolve(planner->paths, planner->recipe->definition,
                                               resource->source, planner->error);
    struct stat status;
    if (!source || stat(source, &status) < 0) {
        strv_printf(&planner->plan->notes, "%s does not exist, so it was not copied",
                    resource->source);
        return source;
    }
    struct plan_step *step = add(planner, "Copying %s", resource->source);
    with_asset(step, PLACE_SH,
               LIST(S_ISDIR(status.st_mode) ? "extract" : "file", resource->path, "",
                    status.st_mode & S_IXUSR ? "755" : "644"));
    return send_host_files(planner, step, source);
}

static void add_download(struct planner *planner, const char *tool,
                         const struct tool_download *download)
{
    if (download->arch && !text_equal(download->arch, origin_arch()))
        return;
    const char *const uses[][2] = {{"file", download->destination_file},
                                   {"extract", download->extract}};
    for (size_t i = 0; i < COUNT(uses); i++) {
        if (!uses[i][1])
            continue;
        struct plan_step *step = add(planner, "%s: downloading %s", tool, basename(download->url));
        with_asset(step, PLACE_SH, LIST(uses[i][0], uses[i][1], "", ""));
        step->url = mem_strdup(download->url);
        step->sha256 = mem_strdup(download->sha256);
    }
    if (!download->sha256)
        strv_printf(&planner->plan->notes, "%s has no sha256, so it was not verified",
                    download->url);
    EACH (link, download->links.items, download->links.count)
        with_asset(add(planner, "%s: linking %s", tool, link->value), PLACE_SH,
                   LIST("link", link->value, link->key));
}

static void with_file(struct plan_step *step, const struct tool_file *file)
{
    with_asset(step, PLACE_SH, LIST("file", file->path, text_or(file->owner, ""), ""));
    step->input = mem_strdup(file->content);
    if (file->merge == MERGE_JSON) {
        step->kind = PLAN_MERGE_JSON;
        step->merged = mem_strdup(file->path);
    }
}

static void add_tool(struct planner *planner, const struct install *install)
{
    const struct tool_def *tool = &install->definition->tool;
    for (size_t i = 0; !install->reconfigures && i < tool->downloads.count; i++)
        add_download(planner, tool->name, &tool->downloads.items[i]);
    for (size_t i = 0; i < install->run.count; i++)
        with_script(add(planner, "%s: run %zu", tool->name, i + 1), install->run.items[i], false);
    for (size_t i = 0; i < install->run_as_user.count; i++)
        with_script(add(planner, "%s: run_as_user %zu", tool->name, i + 1),
                    install->run_as_user.items[i], true);
    EACH (file, install->files.items, install->files.count)
        with_file(add(planner, "%s: writing %s", tool->name, file->path), file);
    if (install->ready)
        with_asset(add(planner, "%s: joining the boot", tool->name), SYSTEM_SH,
                   LIST("add-check", tool->name, install->ready));
}

/* After a restart, so that services start as they will in a branch. */
static void add_checks(struct planner *planner)
{
    if (planner->installs.count)
        add(planner, "Restarting")->kind = PLAN_RESTART;
    for (size_t i = 0; i < planner->installs.count; i++) {
        const struct install *install = planner->installs.items[i];
        const struct tool_def *tool = &install->definition->tool;
        if (install->ready)
            with_asset(add(planner, "%s: ready", tool->name), SYSTEM_SH, LIST("check", tool->name));
        if (install->verify)
            with_script(add(planner, "%s: verify", tool->name), install->verify,
                        !tool->verify_as_root);
    }
}

static bool add_repo(struct planner *planner, const struct repo *repo)
{
    AUTO_FREE char *depth = repo->depth ? mem_printf("%ld", repo->depth) : mem_strdup("");
    struct plan_step *step = add(planner, "Cloning %s", basename(repo->path));
    with_asset(step, CLONE_SH,
               LIST(repo->url ? "url" : "bundle", repo->path, text_or(repo->branch, ""),
                    text_or(repo->url, ""), depth));
    step->as_user = true;
    if (repo->url)
        return true;
    AUTO_FREE char *source = host_file_resolve(planner->paths, planner->recipe->definition,
                                               repo->host_source, planner->error);
    STRV_ADD(&step->host_argv, "git", "-C", source, "bundle", "create", "--quiet", "-", "HEAD",
             "--branches", "--tags");
    return source;
}

static void add_prime(struct planner *planner, const struct repo *repo)
{
    EACH (command, repo->prime.items, repo->prime.count)
        with_asset(add(planner, "Priming %s: %.*s", basename(repo->path),
                       (int)MIN(strcspn(*command, "\n"), 60), *command),
                   CLONE_SH, LIST("prime", repo->path, "", *command))
            ->as_user = true;
}

/* A bare name is in `repo`. The others are SOURCE or SOURCE@NAME. */
static bool add_skill(struct planner *planner, const struct definition *definition,
                      const struct skills *skills, const char *entry)
{
    bool bare = !strchr(entry, '/') && entry[0] != '.';
    if (bare && !skills->repo)
        return yaml_error(skills->node, planner->error, "Write OWNER/REPO@NAME, or add a `repo`.",
                          "the skill %s names no repository", entry);
    const char *at = bare ? NULL : strchr(basename(entry), '@');
    AUTO_FREE char *source = bare ? mem_strdup(skills->repo)
                                  : mem_strndup(entry, at ? (size_t)(at - entry) : strlen(entry));
    const char *name = bare ? entry : at ? at + 1 : "";
    bool pinned = text_equal(source, skills->repo);
    const char *within = pinned ? text_or(skills->path, "") : "";
    struct plan_step *step = add(planner, "Adding the skill %s", entry);
    step->as_user = true;
    if (definition_is_host_path(source)) {
        AUTO_FREE char *folder =
            host_file_resolve(planner->paths, definition, source, planner->error);
        with_asset(step, CLONE_SH, LIST("skills", within, name, basename(source)));
        return folder && send_host_files(planner, step, folder);
    }
    AUTO_FREE char *url =
        strchr(source, ':') ? mem_strdup(source) : mem_printf("https://github.com/%s", source);
    const char *revision = !pinned ? NULL : text_or(skills->commit, skills->ref);
    with_asset(step, CLONE_SH,
               LIST("skills", within, name, basename(source), url, text_or(revision, "HEAD")));
    return true;
}

static bool add_skills(struct planner *planner, const struct definition *definition,
                       const struct skills *skills)
{
    EACH (skill, skills->list.items, skills->list.count)
        if (!add_skill(planner, definition, skills, *skill))
            return false;
    return true;
}

static void add_agent_notes(struct planner *planner)
{
    const struct recipe *recipe = planner->recipe;
    AUTO_BUF struct buf notes = {0};
    for (size_t i = 0; i < recipe->chain.count; i++)
        if (recipe->chain.items[i]->tpl.agent_note)
            buf_printf(&notes, "\n%s\n", recipe->chain.items[i]->tpl.agent_note);
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct tool_def *tool = &install->definition->tool;
        if (tool->agent_note && !install->reconfigures)
            buf_printf(&notes, "\n%s: %s\n", tool->name, tool->agent_note);
    }
    if (!notes.length)
        return;
    struct plan_step *step =
        with_asset(add(planner, "Writing notes for agents"), SYSTEM_SH, LIST("notes"));
    step->input = buf_take(&notes);
    AUTO_AGENT_FILES struct agent_files agents = agent_files_load(planner->paths->config);
    EACH (agent, agents.items, agents.count) {
        AUTO_FREE char *place = agent_file_guest_path(agent_file_get_kept(agent, "notes"));
        if (place)
            strv_add(&step->argv, place);
    }
}

/* Those of the whole chain, since this layer may add an agent or a repository. */
static void add_mcp_servers(struct planner *planner)
{
    json_auto_t *servers = mcp_servers_list(planner->paths, planner->recipe, &planner->plan->notes);
    AUTO_AGENT_FILES struct agent_files agents = agent_files_load(planner->paths->config);
    AUTO_STRV struct strv written = {0};
    EACH (agent, agents.items, json_object_size(servers) ? agents.count : 0) {
        const struct yaml_node *format = agent_file_get_kept(agent, "mcp-servers");
        AUTO_FREE char *path = agent_file_guest_path(yaml_get(format, "path"));
        if (!path || !recipe_installs(planner->recipe, agent->tool) ||
            strv_contains(&written, path))
            continue;
        strv_add(&written, path);
        AUTO_FREE char *text = mcp_servers_format(servers, format);
        struct plan_step *step = add(planner, "%s: adding MCP servers", agent->tool);
        if (text_ends(path, ".json"))
            with_file(step, &(struct tool_file){NULL, path, text, .merge = MERGE_JSON});
        else
            with_asset(step, MCP_SH, LIST("toml", path, yaml_get(format, "key")->text))->input =
                mem_strdup(text);
        step->as_user = step->kind != PLAN_MERGE_JSON;
    }
    EACH_MEMBER (name, server, servers) {
        const char *command = record_text(server, "command");
        if (command)
            with_asset(add(planner, "Finding the MCP server %s", name), MCP_SH,
                       LIST("find", command))
                ->as_user = true;
    }
}

static bool mentions(const struct strv *scripts, const char *word)
{
    EACH (script, scripts->items, scripts->count)
        if (strstr(*script, word))
            return true;
    return false;
}

/* isx's command makes a runtime trust its proxy, which here the environment sees to. */
static void add_isx_trust(struct planner *planner)
{
    bool used = false;
    EACH (repo, planner->tpl->repos.items, planner->tpl->repos.count)
        used |= mentions(&repo->prime, "isx-trust");
    for (size_t i = 0; i < planner->installs.count; i++)
        used |= mentions(&planner->installs.items[i]->run, "isx-trust") ||
                mentions(&planner->installs.items[i]->run_as_user, "isx-trust");
    if (used)
        with_asset(add(planner, "Standing in for isx-trust"), PLACE_SH,
                   LIST("link", "/usr/local/bin/isx-trust", "/bin/true"));
}

static bool add_all(struct planner *planner, enum package_family family)
{
    const struct template_def *tpl = planner->tpl;
    if (!add_packages(planner, family))
        return false;
    with_asset(add(planner, "Setting the environment"), PLACE_SH,
               LIST("file", "/etc/profile.d/coppice-template.sh", "", ""))
        ->input = mem_strdup(text_or(planner->recipe->env_script, ""));
    EACH (resource, tpl->host_resources.items, tpl->host_resources.count)
        if (resource->mode == RESOURCE_COPY && !add_copy(planner, resource))
            return false;
    add_isx_trust(planner);
    if (planner->installs.count)
        with_asset(add(planner, "Preparing for tools"), SYSTEM_SH,
                   LIST("add-helpers", asset_text(TOOL_SH), asset_text(PACKAGES_SH)));
    for (size_t i = 0; i < planner->installs.count; i++) {
        const struct install *install = planner->installs.items[i];
        add_tool(planner, install);
        if (!install->reconfigures &&
            !add_skills(planner, install->definition, &install->definition->tool.skills))
            return false;
    }
    if (tpl->mask_services.count)
        strv_extend(&with_asset(add(planner, "Masking services"), SYSTEM_SH, LIST("mask"))->argv,
                    strv_list(&tpl->mask_services));
    add_agent_notes(planner);
    add_checks(planner);
    EACH (repo, tpl->repos.items, tpl->repos.count)
        if (!add_repo(planner, repo))
            return false;
    EACH (repo, tpl->repos.items, tpl->repos.count)
        add_prime(planner, repo);
    add_mcp_servers(planner);
    return add_skills(planner, planner->recipe->definition, &tpl->skills);
}

bool plan_make(struct plan *plan, const struct paths *paths, const struct recipe *recipe,
               enum package_family family, struct error *error)
{
    struct planner planner = {plan, paths, recipe, &recipe->definition->tpl, .error = error};
    EACH (install, recipe->installs.items, recipe->installs.count)
        if (install->layer == recipe->definition)
            ARRAY_PUSH(planner.installs.items, planner.installs.count) = install;
    bool ok = add_all(&planner, family);
    free(planner.installs.items);
    return ok;
}

void plan_free(struct plan *plan)
{
    EACH (step, plan->steps.items, plan->steps.count) {
        free(step->label);
        free(step->input);
        free(step->url);
        free(step->sha256);
        free(step->merged);
        strv_free(&step->argv);
        strv_free(&step->host_argv);
    }
    free(plan->steps.items);
    strv_free(&plan->notes);
    *plan = (struct plan){0};
}
