#include "branch/branch.h"

#include "base/loop.h"
#include "base/name.h"
#include "base/nearest.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"

#include <ctype.h>
#include <time.h>

enum { NAME_LIMIT = 63 };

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

void branch_repo_set_key(struct branch_repo *repo, const char *id, size_t index)
{
    free(repo->key);
    repo->key = mem_printf("%s-%zu", id, index);
}

bool network_mode_parse(const char *name, enum network_mode *mode)
{
    for (*mode = 0; *mode < NETWORK_MODES; ++*mode)
        if (text_equal(name, network_mode_names[*mode]))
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
    branch->settings = setting_set_new();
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

void branch_free(struct branch *branch)
{
    struct core *core = branch->core;
    struct link *link = branch->link;
    branch->link = NULL;
    link_free(link);
    ARRAY_REMOVE_VALUE(core->branches, core->branch_count, branch);
    loop_drop(branch->relink);
    setting_set_free(branch->settings);
    branch_free_stored(branch);
    free(branch->pause_reason);
    free(branch->waiters);
    free(branch->id);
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
    AUTO_FREE char *tidy = name_tidy(text_or(name, ""));
    EACH (branch, core->branches, core->branch_count) {
        if ((*branch)->internal)
            continue;
        if (text_equal((*branch)->name, tidy))
            return *branch;
        strv_add(&names, (*branch)->name);
    }
    const char *near = name ? nearest_word(name, strv_list(&names)) : NULL;
    AUTO_FREE char *remedy = near ? mem_printf("Did you mean %s?", near) : NULL;
    error_set(error, near ? remedy : "`coppice list` shows the branches.",
              "there is no branch named \"%s\"", text_or(name, ""));
    return NULL;
}

struct branch *branch_find_again(struct job *job, const struct core *core, const char *id)
{
    struct branch *branch = branch_by_id(core, id);
    if (!branch)
        error_set(job_error(job), NULL, "%s no longer exists", job_info(job)->subject);
    return branch;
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
    return engine->ops->obstacle(engine, branch->id);
}

enum branch_status branch_status(const struct branch *branch)
{
    struct obstacle obstacle = branch_obstacle(branch);
    if (branch->activity)
        return branch->activity;
    if (obstacle.reason)
        return obstacle.missing ? STATUS_MISSING : STATUS_UNREACHABLE;
    if (!branch_is_running(branch) || branch->bare)
        return STATUS_STOPPED;
    return branch_is_paused(branch) ? STATUS_PAUSED : STATUS_RUNNING;
}

const char *branch_status_name(const struct branch *branch)
{
    return branch_status_names[branch_status(branch)];
}

bool branch_is_stopped(const struct branch *branch)
{
    return !branch_obstacle(branch).passing && branch_status(branch) == STATUS_STOPPED;
}

struct job *branch_job(struct branch *branch, const char *verb)
{
    AUTO_FREE char *title = verb ? mem_printf("%s %s", verb, branch->name) : NULL;
    return job_new(branch->core->jobs, branch->id, branch->name, title);
}

void branch_preempt(const struct branch *branch, enum job_priority priority, const char *why)
{
    jobs_preempt(branch->core->jobs, branch->id, priority, why);
}
