#include "branch/branch.h"

#include "base/loop.h"
#include "base/nearest.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/isolation.h"

#include <ctype.h>
#include <time.h>

enum { NAME_LIMIT = 63 };

static const char *const network_names[NETWORK_MODES] = {"allowlist", "proxy-only", "airgap",
                                                         "open"};

/* A name is also a host name, a git remote and part of a URL. */
bool branch_check_name(const char *name, struct error *error)
{
    size_t length = strlen(name);
    bool valid = length && length <= NAME_LIMIT && name[0] != '-' && name[length - 1] != '-';
    for (size_t i = 0; valid && i < length; i++)
        valid = isascii(name[i]) && (isalnum((unsigned char)name[i]) || name[i] == '-');
    return valid ||
           error_set(error,
                     "Use 1 to 63 letters, digits and hyphens, with no hyphen at either end, such "
                     "as fix-auth.",
                     "\"%.80s\" is not a valid branch name", name);
}

const char *network_mode_name(enum network_mode mode)
{
    return network_names[mode];
}

bool network_mode_parse(const char *name, enum network_mode *mode)
{
    for (*mode = 0; *mode < NETWORK_MODES; ++*mode)
        if (text_equal(name, network_names[*mode]))
            return true;
    return false;
}

struct branch *branch_new_unlisted(struct core *core, const char *id, const char *name)
{
    struct branch *branch = mem_alloc(sizeof *branch);
    branch->core = core;
    branch->engine = core->local;
    branch->id = id ? mem_strdup(id) : record_new_id();
    branch->name = mem_strdup(name);
    branch->created = time(NULL);
    branch->network = NETWORK_AIRGAP;
    branch->settings = json_object();
    branch->details = json_object();
    branch->relink = loop_timer(core->loop, branch);
    return branch;
}

struct branch *branch_new(struct core *core, const char *id, const char *name)
{
    struct branch *branch = branch_new_unlisted(core, id, name);
    return ARRAY_PUSH(core->branches, core->branch_count) = branch;
}

static bool is_younger(const struct branch *one, const struct branch *other)
{
    return one->created == other->created ? strverscmp(one->name, other->name) > 0
                                          : one->created > other->created;
}

void branch_enlist(struct branch *branch)
{
    struct core *core = branch->core;
    size_t at = core->branch_count;
    ARRAY_PUSH(core->branches, core->branch_count) = branch;
    for (; at && is_younger(core->branches[at - 1], branch); at--)
        core->branches[at] = core->branches[at - 1];
    core->branches[at] = branch;
}

void branch_repo_free(struct branch_repo *repo)
{
    free(repo->path);
    free(repo->checkout);
    free(repo->store);
    free(repo->key);
    free(repo->base);
    *repo = (struct branch_repo){0};
}

void branch_free(struct branch *branch)
{
    struct core *core = branch->core;
    struct link *link = branch->link;
    branch->link = NULL;
    link_free(link);
    for (size_t i = core->branch_count; i-- > 0;)
        if (core->branches[i] == branch)
            ARRAY_REMOVE(core->branches, core->branch_count, i);
    loop_drop(branch->relink);
    for (size_t i = 0; i < branch->repo_count; i++)
        branch_repo_free(&branch->repos[i]);
    for (size_t i = 0; i < branch->mount_count; i++) {
        free(branch->mounts[i].source);
        free(branch->mounts[i].target);
    }
    if (branch->trashed)
        free(branch->trashed->saved);
    free(branch->trashed);
    json_decref(branch->settings);
    json_decref(branch->details);
    json_decref(branch->work);
    free(branch->mounts);
    free(branch->repos);
    free(branch->waiters);
    free(branch->id);
    free(branch->name);
    free(branch->parent);
    free(branch->image);
    free(branch->workdir);
    free(branch);
}

struct branch *branch_by_id(const struct core *core, const char *id)
{
    for (size_t i = 0; i < core->branch_count; i++)
        if (text_equal(core->branches[i]->id, id))
            return core->branches[i];
    return NULL;
}

struct branch *branch_by_name(const struct core *core, const char *name, struct error *error)
{
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; i < core->branch_count; i++) {
        if (core->branches[i]->internal)
            continue;
        if (text_equal(core->branches[i]->name, name))
            return core->branches[i];
        strv_add(&names, core->branches[i]->name);
    }
    const char *near = name ? nearest_word(name, strv_list(&names)) : NULL;
    AUTO_FREE char *remedy = near ? mem_printf("Did you mean %s?", near) : NULL;
    error_set(error, near ? remedy : "`coppice list` shows the branches.",
              "there is no branch named \"%s\"", name ? name : "");
    return NULL;
}

bool branch_is_running(const struct branch *branch)
{
    return branch->engine->ops->is_running(branch->engine, branch->id);
}

bool branch_is_paused(const struct branch *branch)
{
    return branch->engine->ops->is_paused(branch->engine, branch->id);
}

struct obstacle branch_obstacle(const struct branch *branch)
{
    struct engine *engine = branch->engine;
    return engine->ops->obstacle ? engine->ops->obstacle(engine, branch->id) : (struct obstacle){0};
}

const char *branch_status(const struct branch *branch)
{
    static const char *const activities[] = {NULL, "creating", "starting", "stopping",
                                             "destroying"};
    if (branch->activity)
        return activities[branch->activity];
    struct obstacle obstacle = branch_obstacle(branch);
    if (obstacle.reason)
        return obstacle.status;
    if (!branch_is_running(branch) || branch->bare)
        return "stopped";
    return branch_is_paused(branch) ? "paused" : "running";
}

bool branch_is_stopped(const struct branch *branch)
{
    return !branch_obstacle(branch).passing && text_equal(branch_status(branch), "stopped");
}

static json_t *known(double figure)
{
    return figure < 0 ? json_null() : json_integer((json_int_t)(figure + 0.5));
}

static json_t *describe_limits(const struct limits *limits)
{
    return json_pack("{so so so so}", "cpu",
                     limits->millicpus ? json_real(limits->millicpus / 1000.0) : json_null(),
                     "memory", known(limits->memory ? (double)limits->memory : -1), "processes",
                     known(limits->processes ? limits->processes : -1), "disk",
                     known(limits->disk ? (double)limits->disk : -1));
}

json_t *branch_describe(const struct branch *branch)
{
    struct engine *engine = branch->engine;
    bool has_address = branch->network == NETWORK_OPEN && !branch->bare;
    json_t *repos = json_array();
    for (size_t i = 0; i < branch->repo_count; i++) {
        const struct branch_repo *repo = &branch->repos[i];
        json_array_append_new(repos, json_pack("{so so ss?}", "path", record_pack_bytes(repo->path),
                                               "checkout", record_pack_bytes(repo->checkout),
                                               "base", repo->base));
    }
    const struct usage *usage = branch->history.total ? &branch->history.last : NULL;
    json_t *description = json_pack(
        "{ss ss ss? ss? ss ss ss ss ss sb so so so so so so sO?}", "name", branch->name, "status",
        branch_status(branch), "ipv4",
        has_address ? engine->ops->address(engine, branch->id) : NULL, "parent", branch->parent,
        "runtime", branch->vm ? "virtual-machine" : "container", "created",
        text_format_time(branch->created).text, "host", engine->host, "network",
        network_mode_name(branch->network), "id", branch->id, "ready",
        branch_is(branch, BRANCH_USABLE), "cpu", known(history_latest(&branch->history).cpu),
        "memory", known(usage ? (double)usage->memory : -1), "disk",
        known(usage ? (double)usage->disk : -1), "processes",
        known(usage ? (double)usage->processes : -1), "limits", describe_limits(&branch->limits),
        "repos", repos, "work", branch->work);
    isolation_describe(branch, description);
    if (engine->ops->describe)
        engine->ops->describe(engine, branch->id, description);
    json_object_update_missing(description, branch->details);
    return description;
}

struct job *branch_job(struct branch *branch, const char *verb)
{
    AUTO_FREE char *title = verb ? mem_printf("%s %s", verb, branch->name) : NULL;
    return job_new(branch->core->jobs, branch->id, branch->name, title);
}
