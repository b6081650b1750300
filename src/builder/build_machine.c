#include "builder/build_machine.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/power.h"
#include "builder/denials.h"
#include "builder/download.h"
#include "link/run.h"
#include "template/json_merge.h"

/* Starts a line of a script's output that is meant for the user. */
#define NOTE_MARK "coppice-note: "

enum { LINES_QUOTED = 3, QUOTE_LIMIT = 600, MOST_NOTES = 10 };

struct cycle {
    struct branch *machine;
    bool bare;
    const char *image;
};

static void stop(struct job *job, struct cycle *cycle)
{
    power_off(job, cycle->machine, false);
}

static void start(struct job *job, struct cycle *cycle)
{
    power_on(job, cycle->machine, cycle->bare);
}

static void await_boot(struct job *job, struct cycle *cycle)
{
    if (!cycle->bare)
        branch_await(cycle->machine, job, BRANCH_READY);
}

ROUTINE(build_machine_restart_steps, struct cycle,
        .steps = {{NULL, stop}, {NULL, start}, {NULL, await_boot}});

void build_machine_restart(struct job *job, struct branch *machine, bool bare)
{
    build_machine_restart_steps(job, (struct cycle){machine, bare});
}

void build_machine_remove_identity(struct job *job, struct branch *machine)
{
    struct command command = {
        LIST("sh", "-c", asset_text("src/builder/system.sh"), "system.sh", "seal")};
    link_run(job, machine->link, &command, (struct run_input){0},
             (struct job_capture){"cannot finish the template"});
}

static void remove_identity(struct job *job, struct cycle *cycle)
{
    build_machine_remove_identity(job, cycle->machine);
}

static void commit(struct job *job, struct cycle *cycle)
{
    struct engine *engine = cycle->machine->engine;
    engine->ops->commit(engine, job, cycle->machine->id, cycle->image);
}

ROUTINE(
    build_machine_seal_steps, struct cycle,
    .steps = {
        {"Saving", stop}, {NULL, start}, {NULL, remove_identity}, {NULL, stop}, {NULL, commit}});

void build_machine_seal(struct job *job, struct branch *machine, const char *image)
{
    build_machine_seal_steps(job, (struct cycle){machine, true, image});
}

struct step_job {
    struct branch *machine;
    const struct plan *plan;
    const struct plan_step *step;
    struct error *failure;
    char *file, *what;
    struct error problem; /* of its download or its merge */
    struct buf out;
    struct buf json; /* the file that it merges into, before and then after */
    int status, host_status;
};

static void read_json(struct job *job, struct step_job *own)
{
    AUTO_FREE char *limit = mem_printf("%d", JSON_MERGE_LIMIT + 1);
    struct command command = {LIST("sh", "-c", asset_text("src/builder/place.sh"), "place.sh",
                                   "read", own->step->merged, limit)};
    link_run(job, own->machine->link, &command, (struct run_input){0},
             (struct job_capture){own->what, &own->json});
}

static void merge_in_thread(void *state, struct error *error UNUSED)
{
    struct step_job *own = state;
    AUTO_ERROR struct error why = {0};
    if (!json_merge(&own->json, own->step->input, &why))
        error_set(&own->problem, NULL, "the file that is there %s", why.message);
}

static void merge(struct job *job, struct step_job *own)
{
    if (own->step->kind == PLAN_MERGE_JSON)
        job_in_thread(job, merge_in_thread, own);
}

static void begin(struct job *job, struct step_job *own)
{
    const struct plan_step *step = own->step;
    size_t index = step - own->plan->steps.items, count = own->plan->steps.count;
    own->what = mem_printf("building %s failed at step %zu of %zu, \"%s\"", own->machine->parent,
                           index + 1, count, step->label);
    job_label(job, "%s %zu/%zu %s", own->machine->parent, index + 1, count, step->label);
    job_progress(job, (double)index / (double)count);
    if (step->url)
        download_fetch(job, own->machine->core->paths, step->url, step->sha256, &own->file,
                       &own->problem);
    else if (step->kind == PLAN_RESTART)
        build_machine_restart(job, own->machine, false);
    else if (step->kind == PLAN_MERGE_JSON)
        read_json(job, own);
}

static void run(struct job *job, struct step_job *own)
{
    const struct plan_step *step = own->step;
    if (!step->argv.count || own->problem.message)
        return;
    struct command command = {strv_list(&step->argv), LIST("DEBIAN_FRONTEND=noninteractive"),
                              step->as_user ? GUEST_USER : NULL, .login = true};
    struct job_capture capture = {own->what, step->kind == PLAN_FIND_PACKAGES ? &own->out : NULL,
                                  &own->status, .log = true};
    if (!own->file && !step->host_argv.count) {
        const char *input = step->kind == PLAN_MERGE_JSON ? own->json.data : step->input;
        link_run(job, own->machine->link, &command,
                 (struct run_input){input, input ? strlen(input) : 0}, capture);
        return;
    }
    /* The pipe is also the command's stdout, which nobody would read. */
    AUTO_STRV struct strv argv = STRV_OF("sh", "-c", "exec \"$@\" >&2", "sh");
    strv_extend(&argv, command.argv);
    command.argv = strv_list(&argv);
    AUTO_FD int pipe = link_run_piped(job, own->machine->link, &command, capture);
    const char *const *cat = LIST("cat", "--", own->file);
    if (pipe >= 0)
        job_spawn(
            job,
            &(struct proc_spec){own->file ? cat : strv_list(&step->host_argv), .stdout_fd = pipe},
            (struct job_capture){own->what, NULL, &own->host_status, .log = true});
}

/* Splits the log into `lines`. Returns the index of the current step's first. */
static size_t read_log(const struct job *job, struct strv *lines)
{
    strv_split(lines, buf_text(&job_info(job)->log), "\n");
    size_t first = lines->count;
    while (first && !text_starts(lines->items[first - 1], "== "))
        first--;
    return first;
}

static void pass_notes_on(struct job *job)
{
    AUTO_STRV struct strv lines = {0};
    size_t passed = 0;
    for (size_t i = read_log(job, &lines); i < lines.count; i++)
        if (text_starts(lines.items[i], NOTE_MARK) && passed++ < MOST_NOTES)
            job_note(job, "%s", lines.items[i] + strlen(NOTE_MARK));
}

/* The last lines that the current step logged. */
static char *quote_log(const struct job *job)
{
    AUTO_STRV struct strv lines = {0};
    size_t first = read_log(job, &lines);
    if (lines.count - first > LINES_QUOTED)
        first = lines.count - LINES_QUOTED;
    AUTO_BUF struct buf quote = {0};
    for (size_t i = first; i < lines.count; i++)
        buf_printf(&quote, "%s%.*s", i == first ? ": " : "; ", QUOTE_LIMIT, lines.items[i]);
    return buf_take(&quote);
}

static void name_missing_packages(const struct step_job *own)
{
    AUTO_STRV struct strv names = strv_pieces(buf_text(&own->out), "\n");
    AUTO_FREE char *list = strv_join(&names, ", ");
    error_set(own->failure,
              "If these are Fedora's names, as in definitions written for isx, put `base-image: "
              "fedora` in config.yaml and build with --with-parents.",
              "%s: apt has no package named %.*s", own->what, QUOTE_LIMIT, list);
}

static void judge(struct job *job, struct step_job *own)
{
    job_log(job, "\n", 1);
    if (own->problem.message) {
        error_copy(own->failure, &own->problem);
        error_prefix(own->failure, "%s", own->what);
    } else if (own->status || own->host_status) {
        AUTO_FREE char *quote = quote_log(job);
        error_set(own->failure, error_remedy_for(quote), "%s, with status %d%s", own->what,
                  own->status ? own->status : own->host_status, quote);
    } else if (own->out.length) {
        name_missing_packages(own);
    } else {
        pass_notes_on(job);
    }
}

ROUTINE(build_machine_run_steps, struct step_job,
        .steps = {{NULL, begin}, {NULL, merge}, {NULL, run}, {NULL, judge}},
        .owns = {FIELD(file), FIELD(what), FIELD(problem), FIELD(out), FIELD(json)});

struct plan_job {
    struct branch *machine;
    const struct plan *plan;
    struct error *failure;
    size_t next;     /* the step to run */
    size_t furthest; /* how many steps have run at least once */
    struct denials denials;
};

static void free_plan_job(struct plan_job *own)
{
    denials_free(&own->denials);
}

static void run_step(struct job *job, struct plan_job *own)
{
    denials_begin_step(&own->denials, own->machine);
    build_machine_run_steps(job,
                            (struct step_job){own->machine, own->plan,
                                              &own->plan->steps.items[own->next], own->failure});
}

static void offer_hosts(struct job *job, struct plan_job *own)
{
    denials_end_step(&own->denials, own->machine, own->next);
    if (own->failure->message)
        denials_offer(&own->denials, job, own->machine, own->plan->steps.items[own->next].label);
}

static void choose_next(struct job *job, struct plan_job *own)
{
    bool repeated = own->next < own->furthest;
    own->furthest = MAX(own->furthest, own->next + 1);
    if (!own->failure->message)
        own->next++;
    else if (own->denials.allowed && denials_grant(&own->denials, job, own->machine, &own->next))
        error_clear(own->failure);
    else
        denials_explain(&own->denials, repeated, own->failure);
}

SUBROUTINE(take_step, struct plan_job,
           .steps = {{NULL, run_step}, {NULL, offer_hosts}, {NULL, choose_next}});

static void take_steps(struct job *job, struct plan_job *own)
{
    if (own->failure->message || own->next == own->plan->steps.count)
        return;
    job_repeat(job);
    take_step(job, own);
}

ROUTINE(plan_steps, struct plan_job, .steps = {{NULL, take_steps}}, .free_state = free_plan_job);

void build_machine_run(struct job *job, struct branch *machine, const struct plan *plan,
                       struct error *failure)
{
    plan_steps(job, (struct plan_job){machine, plan, failure});
}
