#include "server/tell.h"

#include "base/record.h"
#include "base/text.h"
#include "link/run.h"
#include "review/sync.h"
#include "server/agents.h"

struct telling {
    struct server *server;
    int pane;
    struct branch *branch;
    char *text;
    bool submits;
};

static void free_telling(void *state)
{
    free(((struct telling *)state)->text);
}

/* A shell would run the text, also what a headless agent leaves unread, and Enter answers a
 * question. */
static bool takes_messages(const struct server *server, const struct pane *pane,
                           struct error *error)
{
    json_auto_t *look = agents_explain(server, pane);
    if (!pane->agent.running || !record_text(look, "sign"))
        return error_set(error, "Nothing was sent.", "no agent is running in pane %d", pane->id);
    if (text_equal(record_text(look, "rule"), "headless"))
        return error_set(error, "Nothing was sent. Resume it once it has ended.",
                         "%s in pane %d takes no input", pane->agent.name, pane->id);
    if (text_equal(record_text(look, "sign"), agent_state_name(AGENT_NEEDS_YOU)))
        return error_set(error, "Nothing was sent. Answer it first.",
                         "%s in pane %d is asking a question", pane->agent.name, pane->id);
    return pane_takes_input(pane, error);
}

/* Before a guest answers for a command, it says what is in each pane's foreground. */
static void ask_guest(struct job *job, void *state)
{
    const struct telling *telling = state;
    if (!telling->branch || !branch_is(telling->branch, BRANCH_USABLE))
        return;
    sync_mark(job, telling->branch, SYNC_ASKED); /* so that a guest that hangs holds up no stop */
    link_run(job, telling->branch->link, &(struct command){LIST("true"), .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){"cannot reach the agent"});
}

static void paste(struct job *job, void *state)
{
    const struct telling *telling = state;
    struct pane *pane = panes_find(telling->server->panes, telling->pane, job_error(job));
    if (!pane)
        return;
    agents_examine(telling->server, pane);
    if (!takes_messages(telling->server, pane, job_error(job)))
        return;
    pane_client_input(pane->client, &(struct input_event){INPUT_PASTE, .paste = telling->text,
                                                          .paste_length = strlen(telling->text)});
    struct input_event enter = {INPUT_KEY};
    if (telling->submits && key_parse("Enter", &enter.key))
        pane_client_input(pane->client, &enter);
}

struct job *tell_job(struct server *server, const struct pane *pane, const json_t *args,
                     struct error *error)
{
    static const struct step steps[] = {{NULL, ask_guest}, {NULL, paste}, {0}};
    static const struct routine routine = {sizeof(struct telling), steps,
                                           .free_state = free_telling};
    struct branch *branch = pane_branch(pane);
    if (branch && branch_is_paused(branch)) {
        error_set(error, "Nothing was sent. Resume it first.", "%s is paused", branch->name);
        return NULL;
    }
    struct job *job =
        branch ? branch_job(branch, NULL) : job_new(server->core.jobs, NULL, NULL, NULL);
    *(struct telling *)job_call(job, &routine) =
        (struct telling){server, pane->id, branch, mem_strdup(record_text_or(args, "text", "")),
                         record_bool(args, "submit")};
    return job;
}
