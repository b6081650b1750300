#include "agent/tell.h"

#include "agent/watch.h"
#include "base/text.h"
#include "link/run.h"

struct tell_job {
    struct core *core;
    int pane;
    struct branch *branch;
    char *text;
    bool submits;
};

bool tell_check(const struct pane *pane, struct error *error)
{
    struct agent_evidence evidence;
    struct agent_sign sign;
    if (!agents_look(pane, &evidence, &sign) || !agent_of(pane)->track.running)
        return error_set(error, "Nothing was sent.", "no agent is running in pane %d", pane->id);
    if (sign.rule && text_equal(sign.rule->name, "headless"))
        return error_set(error, "Nothing was sent. Resume it once it has ended.",
                         "%s in pane %d takes no input", agent_of(pane)->track.name, pane->id);
    if (sign.state == AGENT_NEEDS_YOU)
        return error_set(error, "Nothing was sent. Answer it first.",
                         "%s in pane %d is asking a question", agent_of(pane)->track.name,
                         pane->id);
    if (agent_of(pane)->region.unfocused)
        return error_set(error, "Nothing was sent. Go to it in tmux first.",
                         "%s in pane %d is not where tmux sends keys", agent_of(pane)->track.name,
                         pane->id);
    return pane_takes_input(pane, error);
}

/* Refreshes the panes' foreground programs: a guest reports them before any command's result. */
static void ask_guest(struct job *job, struct tell_job *tell)
{
    if (!tell->branch || !branch_is(tell->branch, BRANCH_USABLE))
        return;
    job_set_priority(job, tell->branch->id,
                     JOB_INTERRUPTIBLE); /* so that a guest that hangs holds up no stop */
    link_run(job, tell->branch->link, &(struct command){LIST("true"), .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){"cannot reach the agent"});
}

static void paste(struct job *job, struct tell_job *tell)
{
    struct pane *pane = panes_find(panes_of(tell->core), tell->pane, job_error(job));
    if (!pane)
        return;
    agents_examine(pane);
    if (!tell_check(pane, job_error(job)))
        return;
    if (*tell->text)
        pane_client_input(pane->client, &(struct input_event){INPUT_PASTE, .paste = tell->text,
                                                              .paste_length = strlen(tell->text)});
    struct input_event enter = {INPUT_KEY};
    if (tell->submits && key_parse("Enter", &enter.key))
        pane_client_input(pane->client, &enter);
}

ROUTINE(tell_job_steps, struct tell_job, .steps = {{NULL, ask_guest}, {NULL, paste}},
        .owns = {FIELD(text)});

/*
 * Enter would pick a completion for a last word such as @FILE, or make a new line of a backslash.
 * A space ends the word. After a lone /COMMAND it would offer the arguments instead.
 */
static char *end_last_word(const char *text)
{
    const char *word = text + strlen(text);
    while (word > text && !strchr(" \t\n", word[-1]))
        word--;
    bool is_open = strpbrk(word, "@#$:/\\") && !(word == text && *text == '/');
    return mem_printf("%s%s", text, is_open ? " " : "");
}

static void add_steps(struct job *job, const struct pane *pane, const struct tell_request *args)
{
    tell_job_steps(job, (struct tell_job){pane->panes->core, pane->id, pane_branch(pane),
                                          end_last_word(text_or(args->text, "")), args->submit});
}

void tell_in(struct job *job, const struct pane *pane, const struct tell_request *args)
{
    add_steps(job_child(job, (struct child_job){pane->branch_id}), pane, args);
}

struct job *tell_job(const struct pane *pane, const struct tell_request *args, struct error *error)
{
    struct core *core = pane->panes->core;
    struct branch *branch = pane_branch(pane);
    if (branch && branch_is_paused(branch)) {
        error_set(error, "Nothing was sent. Resume it first.", "%s is paused", branch->name);
        return NULL;
    }
    struct job *job = branch ? branch_job(branch, NULL) : job_new(core->jobs, NULL, NULL, NULL);
    add_steps(job, pane, args);
    return job;
}
