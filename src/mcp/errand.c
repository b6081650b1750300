#include "mcp/errand.h"

#include "base/asset.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "link/run.h"
#include "mcp/instance.h"
#include "mcp/transcript.h"

#include <signal.h>
#include <time.h>

static const char folder[] = GUEST_HOME "/.local/state/coppice/tasks";

enum { MOST_KEPT = 100, TITLE_LIMIT = 120, LONGEST_NAP_MS = 1000 };

struct errands {
    struct core *core;
    struct sleeper **sleepers;
    size_t sleeper_count;
};

struct sleeper {
    struct errands *errands;
    struct job_wait *wait;
    uv_timer_t *timer;
};

/* The state of a job about one errand. Its branch may go between any two steps. */
struct escort {
    struct errands *errands;
    char *branch_id;
    json_t *errand;
    struct strv start; /* the verb and its arguments */
    struct buf input, status, transcript;
};

struct errands *errands_new(struct core *core)
{
    struct errands *errands = mem_alloc(sizeof *errands);
    errands->core = core;
    return errands;
}

void errands_free(struct errands *errands)
{
    free(errands->sleepers);
    free(errands);
}

static void wake(void *user)
{
    AUTO_FREE struct sleeper *sleeper = user;
    struct errands *errands = sleeper->errands;
    for (size_t i = errands->sleeper_count; i-- > 0;)
        if (errands->sleepers[i] == sleeper)
            ARRAY_REMOVE(errands->sleepers, errands->sleeper_count, i);
    loop_drop(sleeper->timer);
    job_wait_done(sleeper->wait, NULL);
}

static void on_alarm(uv_timer_t *timer)
{
    wake(timer->data);
}

void errands_await(struct errands *errands, struct job *job, uint64_t ms)
{
    struct sleeper *sleeper = mem_alloc(sizeof *sleeper);
    *sleeper =
        (struct sleeper){errands, job_wait(job, wake, sleeper), loop_timer(job_loop(job), sleeper)};
    uv_timer_start(sleeper->timer, on_alarm, CLAMP(ms, 1, LONGEST_NAP_MS), 0);
    ARRAY_PUSH(errands->sleepers, errands->sleeper_count) = sleeper;
}

json_t *errand_list(const struct branch *branch)
{
    return json_object_get(instance_record(branch), "tasks");
}

json_t *errand_find(const struct branch *branch, const char *id)
{
    size_t i;
    json_t *errand;
    json_array_foreach (errand_list(branch), i, errand)
        if (text_equal(record_text(errand, "id"), id))
            return errand;
    return NULL;
}

static bool is_in(const json_t *errand, const char *state)
{
    return text_equal(record_text(errand, "state"), state);
}

const char *errand_state(const struct branch *branch, const json_t *errand)
{
    if (is_in(errand, "starting") || is_in(errand, "running"))
        return branch_is_stopped(branch) ? "lost" : "running";
    return is_in(errand, "finished") ? "finished" : "lost";
}

bool errand_is_running(const struct branch *branch, const json_t *errand)
{
    return text_equal(errand_state(branch, errand), "running");
}

static void make_room(const struct branch *branch, bool only_foreground)
{
    json_t *list = errand_list(branch);
    for (size_t i = 0; json_array_size(list) >= MOST_KEPT && i < json_array_size(list);) {
        const json_t *errand = json_array_get(list, i);
        if (errand_is_running(branch, errand) ||
            (only_foreground && !record_bool(errand, "foreground")))
            i++;
        else
            json_array_remove(list, i);
    }
}

json_t *errand_add(struct branch *branch, const char *kind, const char *title)
{
    json_t *list = errand_list(branch);
    make_room(branch, true);
    make_room(branch, false);
    AUTO_FREE char *random = record_new_id();
    AUTO_BUF struct buf line = {0};
    size_t length = text_clip(title, MIN(strcspn(title, "\n"), TITLE_LIMIT));
    text_add_safe(&line, title, length, TEXT_ONE_LINE);
    json_t *errand =
        json_pack("{ss+ ss ss}", "id", "t-", random, "kind", kind, "title", buf_text(&line));
    json_array_append_new(list, errand);
    return errand;
}

void errand_remove(struct branch *branch, const char *id)
{
    const json_t *errand = errand_find(branch, id);
    for (size_t i = 0; errand && i < json_array_size(errand_list(branch)); i++) {
        if (json_array_get(errand_list(branch), i) == errand) {
            json_array_remove(errand_list(branch), i);
            instance_save(branch, NULL);
            return;
        }
    }
}

void errand_command(const json_t *errand, const char *const *verb_and_args, struct strv *argv)
{
    STRV_ADD(argv, "sh", "-c", asset_text("src/mcp/errand.sh"), "errand", verb_and_args[0], folder,
             record_text(errand, "id"));
    strv_extend(argv, verb_and_args + 1);
}

static void run_script(struct job *job, const struct branch *branch, const json_t *errand,
                       const char *const *verb_and_args, struct run_input input, struct buf *out)
{
    bool starts = text_equal(verb_and_args[0], "start");
    bool in_place = starts || text_equal(verb_and_args[0], "diff");
    const char *cwd = in_place ? record_text(errand, "cwd") : NULL;
    AUTO_STRV struct strv argv = {0};
    errand_command(errand, verb_and_args, &argv);
    link_run(job, branch ? branch->link : NULL,
             &(struct command){strv_list(&argv),
                               .user = text_equal(verb_and_args[0], "cancel") ? "root" : GUEST_USER,
                               .cwd = cwd,
                               .fallback_cwd = branch && in_place && !cwd ? branch->workdir : NULL,
                               .login = starts},
             input,
             (struct job_capture){starts ? "cannot start it" : "cannot reach the task", out});
}

void errand_call(struct job *job, const struct branch *branch, const json_t *errand,
                 const char *const *verb_and_args, struct buf *out)
{
    run_script(job, branch, errand, verb_and_args, (struct run_input){0}, out);
}

static struct branch *branch_of(const struct escort *escort)
{
    return branch_by_id(escort->errands->core, escort->branch_id);
}

static void move_to(struct escort *escort, const char *state)
{
    AUTO_ERROR struct error error = {0};
    json_object_set_new(escort->errand, "state", json_string(state));
    if (branch_of(escort) && !instance_save(branch_of(escort), &error))
        log_line("%s", error.message);
    while (escort->errands->sleeper_count)
        wake(escort->errands->sleepers[0]);
}

static void start_run(struct job *job, void *state)
{
    struct escort *escort = state;
    /* What login scripts print is of no use, and is not kept. */
    if (escort->start.count)
        run_script(job, branch_of(escort), escort->errand, strv_list(&escort->start),
                   (struct run_input){escort->input.data, escort->input.length}, NULL);
}

static void await_run(struct job *job, void *state)
{
    struct escort *escort = state;
    buf_free(&escort->input);
    move_to(escort, "running");
    errand_call(job, branch_of(escort), escort->errand, LIST("await"), &escort->status);
}

static void read_transcript(struct job *job, void *state)
{
    struct escort *escort = state;
    if (record_text(escort->errand, "agent"))
        errand_call(job, branch_of(escort), escort->errand, LIST("transcript"),
                    &escort->transcript);
}

static void conclude_run(struct job *job UNUSED, void *state)
{
    struct escort *escort = state;
    AUTO_TRANSCRIPT struct transcript transcript;
    transcript_parse(&transcript, escort->transcript.data, escort->transcript.length);
    if (record_text(transcript.facts, "session_id"))
        json_object_set(escort->errand, "session_id",
                        json_object_get(transcript.facts, "session_id"));
    long status = 128 + SIGTERM;
    buf_trim_end(&escort->status);
    bool known = text_parse_int(buf_text(&escort->status), 0, 255, &status) ||
                 record_bool(escort->errand, "cancelled");
    if (known)
        json_object_set_new(escort->errand, "exit_code", json_integer(status));
    move_to(escort, known ? "finished" : "lost");
}

/* A run that did start may well go on, and errands_tend() takes it up again. */
static void note_failure(struct job *job, void *state)
{
    struct escort *escort = state;
    if (!is_in(escort->errand, "starting"))
        return;
    json_object_set_new(escort->errand, "problem", record_pack_error(&job_info(job)->error));
    move_to(escort, "failed");
}

static void free_escort(void *state)
{
    struct escort *escort = state;
    free(escort->branch_id);
    json_decref(escort->errand);
    strv_free(&escort->start);
    buf_free(&escort->input);
    buf_free(&escort->status);
    buf_free(&escort->transcript);
}

static struct escort *begin(struct errands *errands, const struct branch *branch, json_t *errand,
                            const char *queue, const struct routine *routine)
{
    struct escort *escort = job_call(job_new(errands->core->jobs, queue, NULL, NULL), routine);
    *escort = (struct escort){errands, mem_strdup(branch->id), json_incref(errand)};
    return escort;
}

static struct escort *follow(struct errands *errands, const struct branch *branch, json_t *errand)
{
    static const struct step steps[] = {
        {NULL, start_run}, {NULL, await_run}, {NULL, read_transcript}, {NULL, conclude_run}, {0}};
    static const struct step undo[] = {{NULL, note_failure}, {0}};
    static const struct routine routine = {sizeof(struct escort), steps, undo, NULL, free_escort};
    return begin(errands, branch, errand, record_text(errand, "id"), &routine);
}

void errand_launch(struct errands *errands, struct branch *branch, json_t *errand,
                   struct errand_run run)
{
    json_int_t number = record_int(errand, "run") + 1;
    for (const char *const *key = LIST("exit_code", "cancelled", "problem"); *key; key++)
        json_object_del(errand, *key);
    json_object_update_new(errand, json_pack("{sI sI ss}", "run", number, "started",
                                             (json_int_t)time(NULL), "state", "starting"));
    AUTO_BUF struct buf kept = {0};
    for (size_t i = 0; i < json_array_size(errand_list(branch)); i++)
        buf_printf(&kept, "%s ", record_text(json_array_get(errand_list(branch), i), "id"));
    bool marks = number == 1 && record_text(errand, "agent") && !record_bool(errand, "foreground");
    struct escort *escort = follow(errands, branch, errand);
    STRV_ADD(&escort->start, "start", buf_text(&kept), marks ? "mark" : "",
             run.quoted ? run.quoted : "");
    strv_extend(&escort->start, run.argv);
    buf_add(&escort->input, run.input, run.input_length);
}

void errands_tend(struct errands *errands, struct branch *branch)
{
    size_t i;
    json_t *errand;
    json_array_foreach (errand_list(branch), i, errand)
        if ((is_in(errand, "starting") || is_in(errand, "running")) &&
            branch_is(branch, BRANCH_USABLE) &&
            !jobs_unfinished(errands->core->jobs, record_text(errand, "id")))
            follow(errands, branch, errand);
}

static void await_start(struct job *job, void *state)
{
    struct escort *escort = state;
    if (is_in(escort->errand, "starting") && branch_of(escort)) {
        errands_await(escort->errands, job, LONGEST_NAP_MS);
        job_repeat(job);
    }
}

static void end_processes(struct job *job, void *state)
{
    struct escort *escort = state;
    if (is_in(escort->errand, "running"))
        errand_call(job, branch_of(escort), escort->errand, LIST("cancel"), NULL);
}

void errand_cancel(struct errands *errands, const struct branch *branch, json_t *errand)
{
    static const struct step steps[] = {{NULL, await_start}, {NULL, end_processes}, {0}};
    static const struct routine routine = {sizeof(struct escort), steps, .free_state = free_escort};
    json_object_set_new(errand, "cancelled", json_true());
    begin(errands, branch, errand, NULL, &routine);
}
