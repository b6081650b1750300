/*
 * A prompt goes only to an agent that rests at its prompt, where no dialog is about to open, and
 * its request lasts until the turn has begun. So a wait that follows cannot see the turn before.
 */
#include "agent/turn.h"

#include "agent/observer.h"
#include "agent/tell.h"
#include "agent/topic.h"
#include "agent/watch.h"
#include "base/job_sleep.h"
#include "base/text.h"

#include <time.h>

enum {
    LOOK_MS = 100,
    TYPED_MS = 2000,     /* for an agent to show up in a shell */
    STARTING_MS = 30000, /* to show up under another program, to show its prompt, or to take one */
    SETTLE_MS = 1500,    /* an agent that has just started draws its prompt before it listens */
    PASTE_MS = 400,      /* some take an Enter that closely follows a paste for part of it */
    STILL_MS = 3000,     /* a screen that stays so long has nothing more to show */
    STALL_MS = 10000,    /* unless it is that of an agent that is starting on a busy machine */
};

struct turn {
    struct core *core;
    struct prompt_request args;
    char *branch_id; /* while all of a branch's panes count */
    int pane;        /* the one that it is about for now, or 0 */
    uint64_t began;
    uint64_t step_began;   /* or when its agent was last busy */
    uint64_t restless;     /* when that was last away from its prompt */
    uint64_t screen, drew; /* a hash, and when that last changed */
    bool changed;          /* the screen, in this step */
    int turns;             /* of its agent, when the prompt was sent or the wait began */
    bool found;            /* there has been an agent */
    bool pasted, sent, finished;
    char *shown;    /* the last prompt on its screen, before Enter */
    int64_t tokens; /* its branch's, then */
    struct error failure;
};

static uint64_t since(const struct turn *turn, uint64_t then)
{
    return uv_now(turn->core->loop) - then;
}

static void look_again(struct job *job)
{
    job_sleep(job, LOOK_MS);
    job_repeat(job);
}

static void note_screen(struct turn *turn, const struct pane *pane)
{
    const char *text = text_or(agents_screen(pane), "");
    const struct observer *observer = agent_of(pane)->observer;
    const char *title = text_or(observer ? observer->title : NULL, "");
    uint64_t screen = text_hash(text, strlen(text)) + text_hash(title, strlen(title));
    turn->changed |= screen != turn->screen;
    turn->drew = screen == turn->screen ? turn->drew : uv_now(turn->core->loop);
    turn->screen = screen;
}

static void begin_step(struct job *job UNUSED, struct turn *turn)
{
    const struct pane *pane = panes_find(panes_of(turn->core), turn->pane, NULL);
    if (pane)
        note_screen(turn, pane);
    turn->changed = false;
    turn->step_began = turn->restless = turn->drew = uv_now(turn->core->loop);
}

/* One that was started with a prompt rests for a moment before it takes that up. */
static enum agent_state state_of(const struct pane *pane)
{
    const struct pane_agent *own = agent_of(pane);
    bool is_due = own->track.state == AGENT_IDLE && !own->track.turns && !own->unfinished &&
                  own->topic.prompt && time(NULL) - own->track.since < STARTING_MS / 1000;
    return is_due ? AGENT_WORKING : own->track.state;
}

static bool is_covered(const struct turn *turn, const struct pane *pane)
{
    return turn->branch_id ? text_equal(pane->branch_id, turn->branch_id) : pane->id == turn->pane;
}

static bool check_running(const struct branch *branch, struct error *error)
{
    enum branch_status status = branch ? branch_status(branch) : STATUS_RUNNING;
    return status <= STATUS_STARTING || status == STATUS_RUNNING ||
           branch_obstacle(branch).passing ||
           error_set(error, NULL, "%s is %s", branch->name, branch_status_names[status]);
}

/* Several agents are waited for as one, which works for as long as any of them does. */
static int urgency(const struct pane *pane)
{
    static const int ranks[] = {
        [AGENT_IDLE] = 1, [AGENT_DONE] = 2, [AGENT_WORKING] = 3, [AGENT_NEEDS_YOU] = 4};
    return ranks[state_of(pane)];
}

/* Sets turn->pane. NULL if the step has failed, or is to run again because one may yet come. */
static struct pane *find_agent(struct job *job, struct turn *turn, bool must_run)
{
    const struct panes *panes = panes_of(turn->core);
    const struct branch *branch = branch_by_id(turn->core, turn->branch_id);
    struct pane *best = NULL;
    AUTO_STRV struct strv running = {0};
    bool launching = false, lost = false;
    for (size_t i = 0; i < panes->count; i++) {
        struct pane *pane = panes->items[i];
        const struct pane_agent *own = agent_of(pane);
        if (!is_covered(turn, pane))
            continue;
        branch = pane_branch(pane);
        lost |= own->resumable != NULL;
        launching |= !pane->exited && (!pane->programs || !pane_has_only_a_shell(pane));
        if (own->track.running)
            strv_printf(&running, "%d", pane->id);
        bool has_ended = !own->resumable && !own->resuming; /* and was not cut off */
        if ((own->track.running || (has_ended && !must_run)) &&
            urgency(pane) > (best ? urgency(best) : 0))
            best = pane;
    }
    AUTO_FREE char *place =
        turn->args.branch ? mem_strdup(turn->args.branch) : mem_printf("pane %d", turn->args.pane);
    AUTO_FREE char *ids = strv_join(&running, ", ");
    if (!check_running(branch, job_error(job)))
        return NULL;
    turn->found |= best != NULL;
    turn->pane = best ? best->id : turn->pane;
    if (must_run && running.count > 1)
        error_set(job_error(job), "Give one of those ids in place of the branch.",
                  "%s has agents in panes %s", place, ids);
    else if (best)
        return best;
    else if (!turn->found && since(turn, turn->began) < (launching ? STARTING_MS : TYPED_MS))
        look_again(job);
    else
        error_set(job_error(job),
                  lost ? "`coppice agent resume` brings it back."
                       : "`coppice agent start` starts one.",
                  "no agent is running in %s", place);
    return NULL;
}

static void choose_pane(struct job *job, struct turn *turn)
{
    if (find_agent(job, turn, true))
        mem_replace(&turn->branch_id, NULL);
}

/* Telling it nothing brings what is known of its pane up to date. */
static void refresh(struct job *job, struct turn *turn)
{
    const struct pane *pane = find_agent(job, turn, true);
    if (pane)
        tell_in(job, pane, &(struct tell_request){0});
}

static bool knows_its_prompt(const struct agent *agent)
{
    EACH (rule, agent->rules, agent->rule_count)
        if (rule->state == AGENT_IDLE)
            return true;
    return false;
}

/* A screen that no rule knows may be a dialog that no rule knows. */
static void await_rest(struct job *job, struct turn *turn)
{
    const struct pane *pane = find_agent(job, turn, true);
    if (!pane || !tell_check(pane, job_error(job)))
        return;
    struct agent_evidence evidence;
    struct agent_sign sign = {0};
    const struct agent *agent = agents_look(pane, &evidence, &sign);
    const struct pane_agent *own = agent_of(pane);
    bool is_busy = state_of(pane) == AGENT_WORKING || own->track.mid_turn;
    bool at_prompt = !is_busy && agent && own->observer->screen && sign.state == AGENT_IDLE &&
                     (sign.rule || !knows_its_prompt(agent));
    uint64_t now = uv_now(turn->core->loop);
    turn->step_began = is_busy ? now : turn->step_began;
    turn->restless = at_prompt ? turn->restless : now;
    note_screen(turn, pane);
    uint64_t rest = since(turn, turn->restless);
    bool is_still = at_prompt && *own->observer->screen && since(turn, turn->drew) >= SETTLE_MS;
    if (at_prompt && (own->observer->has_worked || rest >= (is_still ? SETTLE_MS : STALL_MS)))
        return;
    if (!at_prompt && since(turn, turn->step_began) > STARTING_MS)
        error_set(job_error(job), "Nothing was sent. `coppice agent explain` says what it shows.",
                  "%s in pane %d does not show its prompt", own->track.name, pane->id);
    else
        look_again(job);
}

static void paste(struct job *job, struct turn *turn)
{
    const struct pane *pane = find_agent(job, turn, true);
    if (!pane)
        return;
    if (strchr(turn->args.text, '\n') && observer_types_pastes(agent_of(pane)->observer))
        error_set(job_error(job), "Nothing was sent. Put the prompt on one line.",
                  "%s in pane %d would take each line for an answer of its own",
                  agent_of(pane)->track.name, pane->id);
    else
        tell_in(job, pane, &(struct tell_request){.text = turn->args.text});
}

/* Whether a turn of its own leaves more evidence than a changed screen. A command makes no turn. */
static bool leaves_evidence(const struct turn *turn, const struct agent *agent)
{
    if (!agent || strchr("/!", *turn->args.text) ||
        !(agent->prompt.sources.count || agent->services.count))
        return false;
    EACH (rule, agent->rules, agent->rule_count)
        if (rule->state == AGENT_WORKING && !rule->when[SOURCE_PROCESS].sources.count)
            return true;
    return false;
}

static const struct agent *definition_of(const struct pane *pane)
{
    return roster_named(&agents_of(pane->panes->core)->roster, agent_of(pane)->track.name);
}

static char *shown_prompt(const struct pane *pane)
{
    const struct agent *agent = definition_of(pane);
    return agent ? patterns_capture(&agent->prompt, agents_screen(pane)) : NULL;
}

static bool is_alone(const struct pane *pane)
{
    EACH (other, pane->panes->items, pane->panes->count)
        if (*other != pane && text_equal((*other)->branch_id, pane->branch_id) &&
            agent_of(*other)->track.running)
            return false;
    return true;
}

/*
 * Whether a turn came and went between two looks. Tokens are counted for the whole branch, and an
 * agent that is starting may show a prompt long before it takes that up.
 */
static bool was_missed(const struct turn *turn, const struct pane *pane, bool is_late)
{
    const struct agent *agent = definition_of(pane);
    uint64_t still = is_late ? STALL_MS : since(turn, turn->drew);
    if (!turn->changed || still < STILL_MS)
        return false;
    if (!leaves_evidence(turn, agent))
        return true;
    AUTO_FREE char *shown = shown_prompt(pane);
    bool is_shown = shown && text_starts(turn->args.text + strspn(turn->args.text, " \t\n"), shown);
    bool is_answered = agents_tokens(pane) > turn->tokens;
    if (is_answered && is_alone(pane))
        return true;
    return still >= STALL_MS && (is_shown ? is_answered || !text_equal(shown, turn->shown)
                                          : is_answered && !agent->prompt.sources.count);
}

static void await_echo(struct job *job, struct turn *turn)
{
    const struct pane *pane = find_agent(job, turn, true);
    if (!turn->pasted)
        turn->step_began = turn->drew = uv_now(turn->core->loop);
    turn->pasted = true;
    if (!pane)
        return;
    note_screen(turn, pane);
    turn->turns = agent_of(pane)->track.turns;
    bool must_echo = !turn->changed && leaves_evidence(turn, definition_of(pane));
    if (since(turn, turn->step_began) < (must_echo ? STALL_MS : STILL_MS) &&
        (!turn->changed || since(turn, turn->drew) < PASTE_MS))
        look_again(job);
}

static void submit(struct job *job, struct turn *turn)
{
    const struct pane *pane = find_agent(job, turn, true);
    begin_step(job, turn);
    if (!pane)
        return;
    free(turn->shown);
    turn->shown = shown_prompt(pane);
    turn->tokens = agents_tokens(pane);
    tell_in(job, pane, &(struct tell_request){.submit = true});
}

static void await_beginning(struct job *job, struct turn *turn)
{
    struct pane *pane = panes_find(panes_of(turn->core), turn->pane, NULL);
    struct pane_agent *own = pane ? agent_of(pane) : NULL;
    if (!turn->sent && own)
        topic_set_prompt(&own->topic, turn->args.text);
    turn->sent = true;
    if (own && own->track.state == AGENT_NEEDS_YOU)
        own->track.mid_turn = true; /* even if it asked before it was seen to work */
    if (!own || !own->track.running || own->track.turns != turn->turns ||
        own->track.state == AGENT_WORKING || own->track.state == AGENT_NEEDS_YOU)
        return;
    note_screen(turn, pane);
    bool is_late = since(turn, turn->step_began) > STARTING_MS;
    if (was_missed(turn, pane, is_late))
        agents_begin_turn(pane);
    else if (is_late)
        error_set(job_error(job), "The prompt may still be in its pane.", "%s in pane %d %s",
                  own->track.name, pane->id,
                  turn->changed ? "began no turn after Enter" : "took no notice of Enter");
    else
        look_again(job);
}

SUBROUTINE(delivery_steps, struct turn,
           .steps = {{NULL, refresh},
                     {NULL, begin_step},
                     {NULL, await_rest},
                     {NULL, begin_step},
                     {NULL, paste},
                     {NULL, await_echo},
                     {NULL, submit},
                     {NULL, await_beginning}});

/* Prompts for one pane go one after another. */
static void deliver(struct job *job, struct turn *turn)
{
    AUTO_FREE char *queue = mem_printf("prompt-%d", turn->pane);
    delivery_steps(job_child(job, (struct child_job){queue}), turn);
}

static bool is_awaited(const struct turn *turn, enum agent_state state)
{
    const struct strv *until = &turn->args.until;
    return !until->count ? state != AGENT_WORKING
                         : strv_contains(until, agent_state_names[state]) ||
                               (state == AGENT_DONE && strv_contains(until, "idle"));
}

static void await_end(struct job *job, struct turn *turn)
{
    int before = turn->found ? turn->pane : 0;
    const struct pane *pane = turn->args.wait ? find_agent(job, turn, false) : NULL;
    if (!pane)
        return;
    const struct agent_track *track = &agent_of(pane)->track;
    turn->turns = pane->id == before ? turn->turns : track->turns;
    /* It is no longer done once the user has looked, or the next prompt has come. */
    turn->finished =
        track->turns != turn->turns && (turn->sent || strv_contains(&turn->args.until, "done"));
    if (pane->exited && pane->status)
        error_set(job_error(job), NULL, "%s in pane %d ended with status %d", track->name, pane->id,
                  pane->status);
    else if (turn->finished || is_awaited(turn, state_of(pane)))
        return;
    else if (!track->running)
        error_set(job_error(job), NULL, "%s in pane %d has ended", track->name, pane->id);
    else
        look_again(job);
}

SUBROUTINE(prompt_steps, struct turn,
           .steps = {{NULL, choose_pane}, {NULL, deliver}, {NULL, await_end}});
SUBROUTINE(wait_steps, struct turn, .steps = {{NULL, await_end}});

static void attempt(struct job *job, struct turn *turn)
{
    struct child_job limit = {.seconds = turn->args.seconds, .failure = &turn->failure};
    (turn->args.text ? prompt_steps : wait_steps)(job_child(job, limit), turn);
}

/* A dialog that kept the prompt from being sent is a result, as is the end of the time. */
static void conclude(struct job *job, struct turn *turn)
{
    const struct pane *pane = panes_find(panes_of(turn->core), turn->pane, NULL);
    struct prompt_result result = {turn->pane, .pasted = turn->pasted, .sent = turn->sent};
    struct agent_evidence evidence;
    struct agent_sign sign = {0};
    if (pane) {
        agents_look(pane, &evidence, &sign);
        const struct pane_agent *own = agent_of(pane);
        result.branch = pane_branch(pane) ? pane_branch(pane)->name : NULL;
        result.agent = own->track.name;
        result.state = state_of(pane);
        result.turns = own->track.turns;
        result.question = own->topic.question;
        result.screen = agents_screen(pane);
    }
    bool failed = turn->failure.message;
    bool is_held_up = failed && turn->args.text && !turn->branch_id && !turn->sent &&
                      sign.state == AGENT_NEEDS_YOU;
    result.timed_out = failed && turn->args.seconds &&
                       since(turn, turn->began) >= turn->args.seconds * (uint64_t)1000;
    if (is_held_up)
        result.state = AGENT_NEEDS_YOU;
    else if (turn->finished)
        result.state = AGENT_DONE;
    if (failed && !result.timed_out && !is_held_up)
        error_copy(job_error(job), &turn->failure);
    else
        json_object_update_new(job_info(job)->result, prompt_result_write_all(&result));
}

ROUTINE(turn_steps, struct turn, .steps = {{NULL, attempt}, {NULL, conclude}},
        .owns = {STRUCT(args, prompt_request), FIELD(branch_id), FIELD(shown), FIELD(failure)});

static void start(struct request *request, struct prompt_request args)
{
    const struct branch *branch = args.branch ? request_branch(request) : NULL;
    if (!branch && (args.branch || !request_pane(request))) {
        prompt_request_free(&args);
        return;
    }
    struct core *core = request->core;
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    turn_steps(job, (struct turn){core, args, branch ? mem_strdup(branch->id) : NULL, args.pane,
                                  uv_now(core->loop)});
    request_follow(request, job);
}

void turn_handle_prompt(struct request *request)
{
    struct prompt_request args = prompt_request_read(request->args);
    if (!args.text)
        args.text = mem_strdup("");
    start(request, args);
}

void turn_handle_wait(struct request *request)
{
    struct prompt_request args = prompt_request_read(request->args);
    mem_replace(&args.text, NULL);
    args.wait = true;
    start(request, args);
}
