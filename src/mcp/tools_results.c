/* The tools that wait for tasks, and read what they did. */
#include "mcp/tool_call.h"

#include "base/record.h"
#include "base/text.h"
#include "mcp/instance.h"
#include "mcp/page.h"
#include "mcp/transcript.h"

#include <inttypes.h>

enum { MOST_WAIT_SECONDS = 300, STATUS_TAIL = 2000 };
enum {
    USUAL_RESULT = 16 << 10,
    MOST_RESULT = 256 << 10,
    USUAL_PATCH = 64 << 10,
    MOST_PATCH = 1 << 20
};

static const char *const streams[] = {"stdout", "stderr"};

static void read_page(struct job *job, struct tool_call *call, const char *file, int64_t offset,
                      size_t size, struct buf *out)
{
    AUTO_FREE char *from = mem_printf("%" PRId64, offset);
    AUTO_FREE char *amount = mem_printf("%zu", size);
    const struct branch *branch = tool_branch(job, call);
    if (branch)
        mcp_task_call(job, branch, tool_task(call), LIST("read", file, from, amount), out);
}

void results_read_streams(struct job *job, struct tool_call *call, size_t size)
{
    for (size_t i = 0; i < COUNT(streams); i++)
        read_page(job, call, streams[i], PAGE_TAIL, size, &call->printed[i]);
}

void results_add_streams(struct tool_call *call, size_t size)
{
    for (size_t i = 0; i < COUNT(streams); i++) {
        struct page page = page_parse(&call->printed[i], PAGE_TAIL, size);
        page_report(&page, streams[i], call->output);
    }
}

static bool is_agent(struct tool_call *call)
{
    return tool_task(call)->agent;
}

static void read_agent(struct job *job, struct tool_call *call, const struct branch *branch)
{
    mcp_task_call(job, branch, tool_task(call), LIST("transcript"), &call->printed[0]);
    read_page(job, call, "stderr", PAGE_TAIL, STATUS_TAIL, &call->printed[1]);
}

static void add_facts(struct tool_call *call, const struct transcript *transcript,
                      const char *const *keys)
{
    for (; *keys; keys++)
        tool_add(call, json_pack("{sO*}", *keys, json_object_get(transcript->facts, *keys)));
    struct page page = page_parse(&call->printed[1], PAGE_TAIL, STATUS_TAIL);
    if (page.length && (record_int(call->output, "exit_code") ||
                        text_equal(record_text(call->output, "state"), run_state_names[RUN_LOST])))
        tool_add(call, json_pack("{so}", "agent_stderr", page_text(&page)));
}

static void set_deadline(struct job *job, struct tool_call *call)
{
    tool_set_deadline(job, call, tool_number(call->args.wait_seconds, 0, MOST_WAIT_SECONDS));
}

/* The state comes first, so that a task said to have finished has all of its output read. */
static void read_status(struct job *job, struct tool_call *call)
{
    const struct branch *branch = tool_branch(job, call);
    if (!branch || (mcp_task_is_running(branch, tool_task(call)) && tool_wait_more(job, call)))
        return;
    tool_add(call, tool_describe_task(branch, tool_task(call)));
    if (!branch_is(branch, BRANCH_USABLE))
        job_return(job);
    else if (is_agent(call))
        read_agent(job, call, branch);
    else
        results_read_streams(job, call, STATUS_TAIL);
}

static void add_status(struct job *job UNUSED, struct tool_call *call)
{
    for (size_t i = 0; !is_agent(call) && i < COUNT(streams); i++) {
        struct page page = page_parse(&call->printed[i], PAGE_TAIL, STATUS_TAIL);
        tool_add(call, json_pack("{s+o s+I}", streams[i], "_tail", page_text(&page), streams[i],
                                 "_bytes", (json_int_t)page.total));
    }
    if (!is_agent(call))
        return;
    AUTO_TRANSCRIPT struct transcript transcript;
    transcript_parse(&transcript, mcp_task_agent(call->core, tool_task(call)), &call->printed[0]);
    add_facts(call, &transcript, LIST("session_id", "assistant_messages", "cost_usd", "recent"));
    tool_add(call, json_pack("{sb ss+}", "resumable", tool_task(call)->session_id != NULL,
                             "join_command", "coppice mcp join ", tool_task(call)->id));
}

static void choose_watched(struct job *job, struct tool_call *call)
{
    const struct core *core = call->core;
    tool_set_deadline(
        job, call, tool_number(call->args.timeout_seconds, MOST_WAIT_SECONDS, MOST_WAIT_SECONDS));
    strv_extend(&call->watched, strv_list(&call->args.task_ids));
    for (size_t i = 0; !call->args.task_ids.count && i < core->branch_count; i++) {
        EACH_TASK (task, core->branches[i])
            if (instance_is_held_by(core->branches[i], call->request.session) &&
                mcp_task_is_running(core->branches[i], task) && !task->foreground)
                strv_add(&call->watched, task->id);
    }
}

static void await_any(struct job *job, struct tool_call *call)
{
    json_auto_t *tasks = json_array();
    json_auto_t *finished = json_array();
    for (size_t i = 0; i < call->watched.count; i++) {
        const char *id = call->watched.items[i];
        struct branch *branch;
        const struct mcp_task *task = tool_find_task(call, id, &branch);
        if (!task) {
            error_set(job_error(job), "list_instances shows the tasks.",
                      "you have no task \"%.80s\"", id);
            return;
        }
        json_array_append_new(tasks, tool_describe_task(branch, task));
        if (!mcp_task_is_running(branch, task))
            json_array_append_new(finished, json_string(id));
    }
    if (json_array_size(finished) || !json_array_size(tasks) || !tool_wait_more(job, call))
        tool_add(call, json_pack("{sO sO}", "tasks", tasks, "finished", finished));
}

static int64_t offset_or(const struct tool_call *call, int64_t usual)
{
    return tool_number(call->args.offset, usual, (int64_t)1 << 50);
}

static size_t result_size(const struct tool_call *call)
{
    return MAX(tool_number(call->args.max_bytes, USUAL_RESULT, MOST_RESULT), PAGE_LEAST);
}

/* The one stream that is asked for, or NULL for the ends of both. */
static const char *paged_stream(const struct tool_call *call)
{
    return text_or(call->args.stream, call->args.offset.known ? "stdout" : NULL);
}

static void read_result(struct job *job, struct tool_call *call)
{
    const struct branch *branch = tool_branch(job, call);
    if (!branch)
        return;
    tool_add(call, tool_describe_task(branch, tool_task(call)));
    if (is_agent(call))
        read_agent(job, call, branch);
    else if (call->args.ask)
        tasks_ask(job, call, NULL, LIST("stdout", "stderr"));
    else if (paged_stream(call))
        read_page(job, call, paged_stream(call), offset_or(call, PAGE_TAIL), result_size(call),
                  &call->printed[0]);
    else
        results_read_streams(job, call, result_size(call));
}

static void add_report(struct job *job, struct tool_call *call)
{
    AUTO_TRANSCRIPT struct transcript transcript;
    transcript_parse(&transcript, mcp_task_agent(call->core, tool_task(call)), &call->printed[0]);
    add_facts(call, &transcript,
              LIST("outcome", "is_error", "turns", "cost_usd", "input_tokens", "output_tokens",
                   call->args.events ? "recent" : NULL));
    struct page page = page_cut(&transcript.report, offset_or(call, 0), result_size(call));
    if (call->args.ask)
        tasks_ask(job, call, &transcript.report, NULL);
    else
        page_report(&page, "report", call->output);
}

static void add_result(struct job *job, struct tool_call *call)
{
    if (is_agent(call)) {
        add_report(job, call);
    } else if (call->args.ask) {
        return;
    } else if (paged_stream(call)) {
        struct page page =
            page_parse(&call->printed[0], offset_or(call, PAGE_TAIL), result_size(call));
        page_report(&page, paged_stream(call), call->output);
    } else {
        results_add_streams(call, result_size(call));
    }
}

/* Later pages are of the patch that the first one made, so that they fit together. */
static void compare(struct job *job, struct tool_call *call)
{
    const struct branch *branch = tool_branch(job, call);
    const char *path = text_or(call->args.path, "");
    if (branch && !is_agent(call))
        error_set(job_error(job), "Run `git diff` with exec.",
                  "only a delegated task notes where it began");
    else if (branch && !offset_or(call, 0))
        mcp_task_call(job, branch, tool_task(call), LIST("diff", *path ? path : NULL),
                      &call->printed[0]);
}

static size_t patch_size(const struct tool_call *call)
{
    return MAX(tool_number(call->args.max_bytes, USUAL_PATCH, MOST_PATCH), PAGE_LEAST);
}

static void read_patch(struct job *job, struct tool_call *call)
{
    if (!offset_or(call, 0))
        page_report_files(&call->printed[0], call->output);
    if (call->args.ask)
        tasks_ask(job, call, NULL, LIST("patch"));
    else if (!call->args.stat)
        read_page(job, call, "patch", offset_or(call, 0), patch_size(call), &call->printed[1]);
}

static void add_patch(struct job *job UNUSED, struct tool_call *call)
{
    struct page page = page_parse(&call->printed[1], offset_or(call, 0), patch_size(call));
    if (call->printed[1].length)
        page_report(&page, "patch", call->output);
}

ROUTINE(run_task_status, struct tool_call,
        .steps = {{NULL, tool_named_task},
                  {"Waiting", set_deadline},
                  {NULL, read_status},
                  {NULL, add_status}},
        .free_state = tool_free);
ROUTINE(run_wait_any, struct tool_call, .steps = {{"Waiting", choose_watched}, {NULL, await_any}},
        .free_state = tool_free);
ROUTINE(run_task_result, struct tool_call,
        .steps = {{NULL, tool_named_task},
                  {NULL, tool_await_usable},
                  {NULL, read_result},
                  {NULL, add_result}},
        .free_state = tool_free);
ROUTINE(run_get_diff, struct tool_call,
        .steps = {{NULL, tool_named_task},
                  {NULL, tool_await_usable},
                  {"Comparing", compare},
                  {NULL, read_patch},
                  {NULL, add_patch}},
        .free_state = tool_free);

const struct tool result_tools[] = {{"task_status", run_task_status},
                                    {"wait_any", run_wait_any},
                                    {"task_result", run_task_result},
                                    {"get_diff", run_get_diff},
                                    {0}};
