#include "builder/chores.h"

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

static void stop(struct job *job, void *state)
{
    power_off(job, ((struct cycle *)state)->machine, false);
}

static void start(struct job *job, void *state)
{
    const struct cycle *cycle = state;
    power_on(job, cycle->machine, cycle->bare);
}

static void await_boot(struct job *job, void *state)
{
    const struct cycle *cycle = state;
    if (!cycle->bare)
        branch_await(cycle->machine, job, BRANCH_READY);
}

void chores_restart(struct job *job, struct branch *machine, bool bare)
{
    static const struct step steps[] = {{NULL, stop}, {NULL, start}, {NULL, await_boot}, {0}};
    static const struct routine routine = {sizeof(struct cycle), steps};
    *(struct cycle *)job_call(job, &routine) = (struct cycle){machine, bare};
}

void chores_remove_identity(struct job *job, struct branch *machine)
{
    struct command command = {
        LIST("sh", "-c", asset_text("src/builder/system.sh"), "system.sh", "seal")};
    link_run(job, machine->link, &command, (struct run_input){0},
             (struct job_capture){"cannot finish the template"});
}

static void remove_identity(struct job *job, void *state)
{
    chores_remove_identity(job, ((struct cycle *)state)->machine);
}

static void commit(struct job *job, void *state)
{
    const struct cycle *cycle = state;
    struct engine *engine = cycle->machine->engine;
    engine->ops->commit(engine, job, cycle->machine->id, cycle->image);
}

void chores_seal(struct job *job, struct branch *machine, const char *image)
{
    static const struct step steps[] = {{"Saving", stop}, {NULL, start},  {NULL, remove_identity},
                                        {NULL, stop},     {NULL, commit}, {0}};
    static const struct routine routine = {sizeof(struct cycle), steps};
    *(struct cycle *)job_call(job, &routine) = (struct cycle){machine, true, image};
}

struct attempt {
    struct branch *machine;
    const struct plan *plan;
    const struct chore *chore;
    struct error *failure;
    char *file, *what;
    struct error problem; /* of its download */
    struct buf out;
    int status, host_status;
};

static void free_attempt(void *state)
{
    struct attempt *attempt = state;
    free(attempt->file);
    free(attempt->what);
    error_clear(&attempt->problem);
    buf_free(&attempt->out);
}

static void begin(struct job *job, void *state)
{
    struct attempt *attempt = state;
    const struct chore *chore = attempt->chore;
    if (attempt->failure->message) {
        job_return(job);
        return;
    }
    size_t index = chore - attempt->plan->chores.items, count = attempt->plan->chores.count;
    attempt->what = mem_printf("building %s failed at step %zu of %zu, \"%s\"",
                               attempt->machine->parent, index + 1, count, chore->label);
    job_label(job, "%s %zu/%zu %s", attempt->machine->parent, index + 1, count, chore->label);
    job_progress(job, (double)index / (double)count);
    if (chore->url)
        download_fetch(job, attempt->machine->core->paths, chore->url, chore->sha256,
                       &attempt->file, &attempt->problem);
    else if (chore->kind == CHORE_RESTART)
        chores_restart(job, attempt->machine, false);
}

static void run(struct job *job, void *state)
{
    struct attempt *attempt = state;
    const struct chore *chore = attempt->chore;
    if (!chore->argv.count || attempt->problem.message)
        return;
    struct command command = {strv_list(&chore->argv), LIST("DEBIAN_FRONTEND=noninteractive"),
                              chore->as_user ? GUEST_USER : NULL, .login = true};
    struct job_capture capture = {attempt->what,
                                  chore->kind == CHORE_FIND_PACKAGES ? &attempt->out : NULL,
                                  &attempt->status, .log = true};
    if (!attempt->file && !chore->host_argv.count) {
        link_run(job, attempt->machine->link, &command,
                 (struct run_input){chore->input, chore->input ? strlen(chore->input) : 0},
                 capture);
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
                  &(struct proc_spec){attempt->file ? cat : strv_list(&chore->host_argv),
                                      .stdout_fd = pipe},
                  (struct job_capture){attempt->what, NULL, &attempt->host_status, .log = true});
}

/* Splits the log into `lines`. Returns the index of the current chore's first. */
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

/* The last lines that the current chore logged. */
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

static void judge(struct job *job, void *state)
{
    const struct attempt *attempt = state;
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

void chores_run(struct job *job, struct branch *machine, const struct plan *plan,
                struct error *failure)
{
    static const struct step steps[] = {{NULL, begin}, {NULL, run}, {NULL, judge}, {0}};
    static const struct routine routine = {sizeof(struct attempt), steps,
                                           .free_state = free_attempt};
    for (size_t i = 0; i < plan->chores.count; i++)
        *(struct attempt *)job_call(job, &routine) =
            (struct attempt){machine, plan, &plan->chores.items[i], failure};
}
