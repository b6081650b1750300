#include "agent/resume.h"

#include "agent/watch.h"
#include "base/text.h"

/* The last screen goes to history first, or the rules would take it for the new one. */
#define RESUME_SCRIPT "printf '\\033[H\\033[2J'; trap : INT; \"$@\"; exec \"${SHELL:-sh}\" -l"
/* Runs the command in the first $0 arguments, and if that gives status 1, the one in the rest. */
#define EITHER_SCRIPT "\"${@:1:$0}\"; [ $? != 1 ] || exec \"${@:$0+1}\""

static const struct agent *find_agent(struct core *core, const char *name, struct error *error)
{
    const struct agent *agent = roster_named(agents_roster(core), name);
    if (!agent)
        error_set(error, "`coppice agent rules` shows the agents.",
                  "the agent %s is no longer defined", name);
    return agent;
}

/* Without an id it is the folder's latest conversation, which may be another agent's. */
static enum agent_command choose_command(const struct agent *agent,
                                         const struct agent_session *session, bool forks)
{
    if (session->fresh || (text_equal(session->conversation, CONVERSATION_NONE) &&
                           agent->commands[AGENT_START].count))
        return AGENT_START;
    if (!agent_is_conversation_id(session->conversation))
        return AGENT_RESUME;
    return forks && agent->commands[AGENT_FORK].count ? AGENT_FORK
           : agent->commands[AGENT_RESUME_ID].count   ? AGENT_RESUME_ID
                                                      : AGENT_RESUME;
}

/* `doubtful`: it may have no conversation and refuse to resume, and is then started afresh. */
static bool make_command(const struct agent *agent, const struct agent_session *session,
                         enum agent_command command, bool doubtful, struct strv *argv,
                         struct error *error)
{
    AUTO_STRV struct strv flags = {0};
    AUTO_STRV struct strv first = {0};
    AUTO_STRV struct strv start = {0};
    agent_carried_flags(agent, session->line, &flags);
    if (!agent_command(agent, command, command >= AGENT_RESUME_ID ? session->conversation : NULL,
                       &flags, &first, error))
        return false;
    STRV_ADD(argv, "sh", "-c", RESUME_SCRIPT, "sh");
    if (doubtful && command != AGENT_START &&
        agent_command(agent, AGENT_START, NULL, &flags, &start, NULL)) {
        STRV_ADD(argv, "bash", "-c", EITHER_SCRIPT);
        strv_printf(argv, "%zu", first.count);
    }
    strv_extend(argv, strv_list(&first));
    strv_extend(argv, strv_list(&start));
    return true;
}

/* Until the agent says otherwise, it is in the conversation that it was given. */
static void expect(struct pane *pane, const struct agent_session *session,
                   enum agent_command command)
{
    struct conversation *conversation = &agent_of(pane)->conversation;
    mem_replace(&conversation->id, command >= AGENT_RESUME_ID ? session->conversation : NULL);
    mem_replace(&conversation->expected, conversation->id);
    conversation->run++;
    mem_replace(&agent_of(pane)->resumable, NULL);
    mem_replace(&agent_of(pane)->resuming, session->name);
    mem_replace(&agent_of(pane)->line, session->line);
    mem_replace(&pane->cwd, text_or(session->cwd, pane->cwd));
}

bool agents_resume(struct pane *pane, struct error *error)
{
    agents_roster(pane->panes->core); /* which can change `resumable` */
    struct pane_agent *own = agent_of(pane);
    if (!own->resumable)
        return error_set(error, "`coppice agent list` shows which can be resumed.",
                         "pane %d has no agent to resume", pane->id);
    const struct agent *agent = find_agent(pane->panes->core, own->resumable, error);
    if (!agent)
        return false;
    if (!pane_has_only_a_shell(pane))
        return error_set(error, "End that first: resuming replaces the pane's shell.",
                         "%s is running in pane %d", pane->command, pane->id);
    AUTO_STRUCT(agent_session) session = agents_session(pane);
    AUTO_STRV struct strv argv = {0};
    enum agent_command command = choose_command(agent, &session, false);
    if (!make_command(agent, &session, command, !own->track.turns && !own->unfinished, &argv,
                      error))
        return false;
    own->was_unseen = own->track.state == AGENT_DONE;
    expect(pane, &session, command);
    pane_restart(pane, &argv);
    return true;
}

/* A turn makes a conversation, and may have begun since the agent was last asked. */
struct agent_session agents_session(const struct pane *pane)
{
    const struct pane_agent *own = agent_of(pane);
    const char *id = own->conversation.id;
    bool is_stale = text_equal(id, CONVERSATION_NONE) && (own->track.mid_turn || own->was_working);
    return (struct agent_session){mem_strdup(text_or(own->track.name, own->resumable)),
                                  mem_strdup(own->line),
                                  mem_strdup(own->cwd),
                                  pane->id,
                                  pane->cols,
                                  pane->rows,
                                  .conversation = is_stale ? NULL : mem_strdup(id)};
}

struct pane *agents_reopen(struct branch *branch, const struct agent_session *session, bool forks,
                           struct error *error)
{
    struct panes *panes = panes_of(branch->core);
    const struct agent *agent = find_agent(branch->core, session->name, error);
    enum agent_command command = agent ? choose_command(agent, session, forks) : AGENT_START;
    AUTO_STRV struct strv argv = {0};
    if (!agent || !make_command(agent, session, command, false, &argv, error))
        return NULL;
    struct pane *pane = panes_find(panes, session->pane, NULL);
    bool is_own = pane && text_equal(pane->branch_id, branch->id);
    if (!is_own)
        pane = pane_create(panes,
                           &(struct pane){.branch_id = branch->id,
                                          .argv = argv,
                                          .cwd = session->cwd,
                                          .cols = pane_size(session->cols, 100),
                                          .rows = pane_size(session->rows, 30)},
                           error);
    if (pane)
        expect(pane, session, command);
    if (is_own)
        pane_restart(pane, &argv);
    return pane;
}
