#include "agent/conversation.h"

#include "agent/observer.h"
#include "agent/watch.h"
#include "base/asset.h"
#include "base/text.h"
#include "link/run.h"

/* An agent may note a change a moment after it has shown it. */
enum { ASKS_PER_CHANGE = 2, TICKS_WHILE_UNKNOWN = 3, ASK_SECONDS = 10 };

void conversation_begin(struct conversation *conversation)
{
    mem_replace(&conversation->id, conversation->expected);
    mem_replace(&conversation->expected, NULL);
    conversation->run++;
    conversation->due = ASKS_PER_CHANGE;
}

void conversation_free(struct conversation *conversation)
{
    free(conversation->id);
    free(conversation->expected);
}

struct asking {
    struct core *core;
    int pane, run;
    struct buf answers;
    struct error failure;
};

/* NULL unless its agent can be asked now. */
static const char *script_of(const struct pane *pane)
{
    const struct branch *branch = pane ? pane_branch(pane) : NULL;
    if (!branch || !branch_is(branch, BRANCH_USABLE) || branch_is_paused(branch) ||
        !agent_of(pane)->track.running)
        return NULL;
    const struct agent *agent =
        roster_named(&agents_of(branch->core)->roster, agent_of(pane)->track.name);
    return agent ? agent->conversation : NULL;
}

static void run_script(struct job *job, struct asking *asking)
{
    const struct pane *pane = panes_find(panes_of(asking->core), asking->pane, NULL);
    const char *script = script_of(pane);
    if (!script)
        return;
    AUTO_FREE char *id = mem_printf("%d", pane->id);
    job_set_priority(job, pane->branch_id, JOB_INTERRUPTIBLE);
    link_run(job, pane_branch(pane)->link,
             &(struct command){LIST("sh", "-c", asset_text("src/agent/conversation.sh"),
                                    "conversation", id, script),
                               .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){"cannot ask", &asking->answers});
}

SUBROUTINE(script_steps, struct asking, .steps = {{NULL, run_script}});

static void ask(struct job *job, struct asking *asking)
{
    script_steps(
        job_child(job, (struct child_job){.seconds = ASK_SECONDS, .failure = &asking->failure}),
        asking);
}

/* All that a tmux runs has the variable of the pane that started it, so several may answer. */
static void keep_answer(struct job *job UNUSED, struct asking *asking)
{
    struct pane *pane = panes_find(panes_of(asking->core), asking->pane, NULL);
    struct pane_agent *own = pane ? agent_of(pane) : NULL;
    AUTO_STRV struct strv answers = strv_pieces(buf_text(&asking->answers), "\r\n");
    const char *id = strv_list(&answers)[0];
    if (!own || own->conversation.run != asking->run || asking->failure.message ||
        !(agent_is_conversation_id(id) || text_equal(id, CONVERSATION_NONE)))
        return;
    for (size_t i = 1; own->region.nested && i < answers.count; i++)
        id = text_equal(answers.items[i], id) ? id : NULL;
    if (text_equal(id, own->conversation.id))
        return;
    mem_replace(&own->conversation.id, id);
    panes_save_soon(pane->panes);
    core_changed(asking->core);
}

ROUTINE(asking_steps, struct asking, .steps = {{NULL, ask}, {NULL, keep_answer}},
        .owns = {FIELD(answers), FIELD(failure)});

void conversation_refresh(struct job *job, struct pane *pane)
{
    if (script_of(pane))
        asking_steps(
            job, (struct asking){pane->panes->core, pane->id, agent_of(pane)->conversation.run});
}

/* In a turn the screen always changes, and the conversation hardly can. */
void conversation_tick(struct pane *pane)
{
    struct pane_agent *own = agent_of(pane);
    struct conversation *conversation = &own->conversation;
    struct jobs *jobs = pane->panes->core->jobs;
    if (!script_of(pane) || jobs_find(jobs, conversation->job))
        return;
    bool works = own->track.state == AGENT_WORKING;
    const char *screen = works ? "" : text_or(agents_screen(pane), "");
    uint64_t seen = text_hash(screen, strlen(screen)) + own->track.turns;
    if (seen != conversation->seen)
        conversation->due = ASKS_PER_CHANGE;
    conversation->seen = seen;
    if (conversation->due)
        conversation->due--;
    else if (!works || agent_is_conversation_id(conversation->id) ||
             ++conversation->ticks % TICKS_WHILE_UNKNOWN)
        return;
    struct job *job = job_new(jobs, NULL, NULL, NULL);
    conversation->job = job_info(job)->id;
    conversation_refresh(job, pane);
}
