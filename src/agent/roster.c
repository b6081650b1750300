#include "agent/roster.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>

static char *stamp_of(const char *config_dir)
{
    AUTO_FREE char *folder = mem_printf("%s/agents", config_dir);
    AUTO_STRV struct strv names = {0};
    struct buf stamp = {0};
    file_list(folder, &names);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *name);
        struct stat status;
        if (stat(path, &status) == 0)
            buf_printf(&stamp, "%s %lld %lld.%ld/", *name, (long long)status.st_size,
                       (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return buf_take(&stamp);
}

static void load(struct roster *roster, const char *config_dir, const char *name)
{
    AUTO_ERROR struct error error = {0};
    struct agent *agent = agent_load(config_dir, name, &error);
    if (!agent) {
        AUTO_FREE char *problem = text_safe(error.message, TEXT_ONE_LINE);
        strv_printf(&roster->problems, "%s%s%s", problem, error.remedy ? ". " : "",
                    text_or(error.remedy, ""));
        agent = agent_load(NULL, name, NULL);
    }
    if (agent)
        ARRAY_PUSH(roster->agents, roster->count) = agent;
}

bool roster_refresh(struct roster *roster, const char *config_dir)
{
    AUTO_FREE char *stamp = stamp_of(config_dir);
    if (text_equal(stamp, roster->stamp))
        return false;
    roster_free(roster);
    roster->stamp = mem_strdup(stamp);
    AUTO_STRV struct strv names = {0};
    AUTO_STRV struct strv built_in = {0};
    agent_names(config_dir, &names);
    agent_names(NULL, &built_in);
    EACH (name, names.items, names.count)
        if (!strv_contains(&built_in, *name))
            load(roster, config_dir, *name);
    roster->own_count = roster->count;
    EACH (name, built_in.items, built_in.count)
        load(roster, config_dir, *name);
    return true;
}

void roster_free(struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++)
        agent_free(roster->agents[i]);
    free(roster->agents);
    strv_free(&roster->problems);
    free(roster->stamp);
    *roster = (struct roster){0};
}

const struct agent *roster_named(const struct roster *roster, const char *name)
{
    for (size_t i = 0; i < roster->count; i++)
        if (text_equal(roster->agents[i]->name, name))
            return roster->agents[i];
    return NULL;
}

/* Line by line, so that an agent is not mistaken for another that it has started. */
const struct agent *roster_recognize(const struct roster *roster, const char *lines,
                                     struct buf *line)
{
    AUTO_STRV struct strv all = strv_pieces(lines, "\n");
    EACH (each, all.items, all.count)
        for (size_t k = 0; k < roster->count; k++)
            if (!patterns_match_any(&roster->agents[k]->not_process, *each, NULL) &&
                patterns_match_any(&roster->agents[k]->process, *each, line))
                return roster->agents[k];
    return NULL;
}
