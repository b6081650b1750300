#include "builder/build_machine.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/power.h"
#include "builder/download.h"
#include "link/run.h"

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

struct attempt {
    struct branch *machine;
    const struct plan *plan;
    const struct plan_step *step;
    struct error *failure;
    char *file, *what;
    struct error problem; /* of its download */
    struct buf out;
    int status, host_status;
};

static void free_attempt(struct attempt *attempt)
{
    free(attempt->file);
    free(attempt->what);
    error_clear(&attempt->problem);
    buf_free(&attempt->out);
}

static void begin(struct job *job, struct attempt *attempt)
{
    const struct plan_step *step = attempt->step;
    if (attempt->failure->message) {
        job_return(job);
        return;
    }
    size_t index = step - attempt->plan->steps.items, count = attempt->plan->steps.count;
    attempt->what = mem_printf("building %s failed at step %zu of %zu, \"%s\"",
                               attempt->machine->parent, index + 1, count, step->label);
    job_label(job, "%s %zu/%zu %s", attempt->machine->parent, index + 1, count, step->label);
    job_progress(job, (double)index / (double)count);
    if (step->url)
        download_fetch(job, attempt->machine->core->paths, step->url, step->sha256, &attempt->file,
                       &attempt->problem);
    else if (step->kind == PLAN_RESTART)
        build_machine_restart(job, attempt->machine, false);
}

static void run(struct job *job, struct attempt *attempt)
{
    const struct plan_step *step = attempt->step;
    if (!step->argv.count || attempt->problem.message)
        return;
    struct command command = {strv_list(&step->argv), LIST("DEBIAN_FRONTEND=noninteractive"),
                              step->as_user ? GUEST_USER : NULL, .login = true};
    struct job_capture capture = {attempt->what,
                                  step->kind == PLAN_FIND_PACKAGES ? &attempt->out : NULL,
                                  &attempt->status, .log = true};
    if (!attempt->file && !step->host_argv.count) {
        link_run(job, attempt->machine->link, &command,
                 (struct run_input){step->input, step->input ? strlen(step->input) : 0}, capture);
        return;
    }
    /* The pipe is also the command's stdout, which nobody would read. */
    AUTO_STRV struct strv argv = {0};
    STRV_ADD(&argv, "sh", "-c", "exec \"$@\" >&2", "sh");
    strv_extend(&argv, command.argv);
    command.argv = strv_list(&argv);
    AUTO_FD int pipe = link_run_piped(job, attempt->machine->link, &command, capture);
    const char *const *cat = LIST("cat", "--", attempt->file);
    if (pipe >= 0)
        job_spawn(job,
                  &(struct proc_spec){attempt->file ? cat : strv_list(&step->host_argv),
                                      .stdout_fd = pipe},
                  (struct job_capture){attempt->what, NULL, &attempt->host_status, .log = true});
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

static void name_missing_packages(const struct attempt *attempt)
{
    AUTO_STRV struct strv names = {0};
    strv_split(&names, buf_text(&attempt->out), "\n");
    AUTO_FREE char *list = strv_join(&names, ", ");
    error_set(attempt->failure,
              "If these are Fedora's names, as in definitions written for isx, put `base-image: "
              "fedora` in config.yaml and build with --with-parents.",
              "%s: apt has no package named %.*s", attempt->what, QUOTE_LIMIT, list);
}

static void judge(struct job *job, struct attempt *attempt)
{
    job_log(job, "\n", 1);
    if (attempt->problem.message) {
        error_copy(attempt->failure, &attempt->problem);
        error_prefix(attempt->failure, "%s", attempt->what);
    } else if (attempt->status || attempt->host_status) {
        AUTO_FREE char *quote = quote_log(job);
        error_set(attempt->failure, error_remedy_for(quote), "%s, with status %d%s", attempt->what,
                  attempt->status ? attempt->status : attempt->host_status, quote);
    } else if (attempt->out.length) {
        name_missing_packages(attempt);
    } else {
        pass_notes_on(job);
    }
}

ROUTINE(build_machine_run_steps, struct attempt,
        .steps = {{NULL, begin}, {NULL, run}, {NULL, judge}}, .free_state = free_attempt);

void build_machine_run(struct job *job, struct branch *machine, const struct plan *plan,
                       struct error *failure)
{
    for (size_t i = 0; i < plan->steps.count; i++)
        build_machine_run_steps(job,
                                (struct attempt){machine, plan, &plan->steps.items[i], failure});
}
