#include "notify/notify.h"

#include "base/log.h"
#include "base/record.h"
#include "base/text.h"
#include "notify/way.h"
#include "server/events.h"

enum { COMMAND_SECONDS = 30, TEXT_LIMIT = 500 };

static const struct setting debt_setting = {.size = sizeof(uint64_t)};

struct command_run {
    struct strv argv, env;
    struct buf input;
    struct error failure;
};

static void run_command(struct job *job, struct command_run *run)
{
    job_spawn(job,
              &(struct proc_spec){strv_list(&run->argv), strv_list(&run->env), .cwd = paths_home(),
                                  .input = run->input.data, .input_length = run->input.length},
              (struct job_capture){"the command failed"});
}

SUBROUTINE(command_steps, struct command_run, .steps = {{NULL, run_command}});

static void run_in_time(struct job *job, struct command_run *run)
{
    command_steps(
        job_child(job, (struct child_job){.seconds = COMMAND_SECONDS, .failure = &run->failure}),
        run);
}

static void report(struct job *job UNUSED, struct command_run *run)
{
    if (run->failure.message)
        log_line("`notify` in config.yaml: %s", run->failure.message);
}

ROUTINE(notify_steps, struct command_run, .steps = {{NULL, run_in_time}, {NULL, report}},
        .owns = {FIELD(argv), FIELD(env), FIELD(input), FIELD(failure)});

static char *safe_line(const char *text)
{
    struct buf line = {0};
    size_t length = text_clip(text, TEXT_LIMIT);
    text_add_safe(&line, text, length, TEXT_ONE_LINE);
    buf_add_text(&line, text[length] ? "..." : "");
    return buf_take(&line);
}

/* The message starts with the branch's name, so no program takes it for an option or for @FILE. */
void notify_by_command(const struct core *core, const struct branch *branch, const char *reason,
                       const char *text)
{
    struct command_run run = {notify_command(core->paths)};
    if (!run.argv.count || core->stopping) {
        strv_free(&run.argv);
        return;
    }
    AUTO_FREE char *line = safe_line(text);
    AUTO_FREE char *message = mem_printf("%s: %s", branch ? branch->name : "host", line);
    strv_printf(&run.env, "COPPICE_BRANCH=%s", branch ? branch->name : "");
    strv_printf(&run.env, "COPPICE_REASON=%s", reason);
    strv_printf(&run.env, "COPPICE_MESSAGE=%s", message);
    json_auto_t *whole = json_pack("{ss? ss ss}", "branch", branch ? branch->name : NULL, "reason",
                                   reason, "message", message);
    record_dump(whole, JSON_COMPACT, &run.input);
    buf_add_char(&run.input, '\n');
    notify_steps(job_new(core->jobs, NULL, NULL, NULL), run);
}

bool notify_user(const struct branch *branch, const char *reason, const char *format, ...)
{
    struct core *core = branch->core;
    if (branch->internal || !notify_afford(setting_get(branch, &debt_setting), uv_now(core->loop)))
        return branch->internal;
    AUTO_BUF struct buf text = {0};
    BUF_ADD_FORMATTED(&text, format);
    AUTO_FREE char *line = safe_line(buf_text(&text));
    notify_by_command(core, branch, reason, buf_text(&text));
    if (notify_way(core->paths) == NOTIFY_DESKTOP)
        notify_desktop(core->loop, branch->name, line);
    events_publish_notice(core, branch->name, line);
    return true;
}
