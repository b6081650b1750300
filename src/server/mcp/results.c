/* The tools that wait for errands, and read what they did. */
#include "server/mcp/tools.h"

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

static void read_page(struct job *job, struct use *use, const char *file, int64_t offset,
                      size_t size, struct buf *out)
{
    AUTO_FREE char *from = mem_printf("%" PRId64, offset);
    AUTO_FREE char *amount = mem_printf("%zu", size);
    const struct branch *branch = use_branch(job, use);
    if (branch)
        errand_call(job, branch, use->errand, LIST("read", file, from, amount), out);
}

void results_read_streams(struct job *job, struct use *use, size_t size)
{
    for (size_t i = 0; i < COUNT(streams); i++)
        read_page(job, use, streams[i], PAGE_TAIL, size, &use->printed[i]);
}

void results_add_streams(struct use *use, size_t size)
{
    for (size_t i = 0; i < COUNT(streams); i++) {
        struct page page = page_parse(&use->printed[i], PAGE_TAIL, size);
        page_report(&page, streams[i], use->output);
    }
}

static bool is_agent(const struct use *use)
{
    return record_text(use->errand, "agent");
}

static void read_agent(struct job *job, struct use *use, const struct branch *branch)
{
    errand_call(job, branch, use->errand, LIST("transcript"), &use->printed[0]);
    read_page(job, use, "stderr", PAGE_TAIL, STATUS_TAIL, &use->printed[1]);
}

static void add_facts(struct use *use, const struct transcript *transcript, const char *const *keys)
{
    for (; *keys; keys++)
        use_add(use, json_pack("{sO*}", *keys, json_object_get(transcript->facts, *keys)));
    struct page page = page_parse(&use->printed[1], PAGE_TAIL, STATUS_TAIL);
    if (page.length && (record_int(use->output, "exit_code") ||
                        text_equal(record_text(use->output, "state"), "lost")))
        use_add(use, json_pack("{so}", "agent_stderr", page_text(&page)));
}

static void set_patience(struct job *job, void *state)
{
    use_set_deadline(job, state, use_number(state, "wait_seconds", 0, MOST_WAIT_SECONDS));
}

/* The state comes first, so that a task said to have finished has all of its output read. */
static void read_status(struct job *job, void *state)
{
    struct use *use = state;
    const struct branch *branch = use_branch(job, use);
    if (!branch || (errand_is_running(branch, use->errand) && use_wait_more(job, use)))
        return;
    use_add(use, use_describe_errand(use, branch, use->errand));
    if (!branch_is(branch, BRANCH_USABLE))
        job_return(job);
    else if (is_agent(use))
        read_agent(job, use, branch);
    else
        results_read_streams(job, use, STATUS_TAIL);
}

static void add_status(struct job *job UNUSED, void *state)
{
    struct use *use = state;
    for (size_t i = 0; !is_agent(use) && i < COUNT(streams); i++) {
        struct page page = page_parse(&use->printed[i], PAGE_TAIL, STATUS_TAIL);
        use_add(use, json_pack("{s+o s+I}", streams[i], "_tail", page_text(&page), streams[i],
                               "_bytes", (json_int_t)page.total));
    }
    if (!is_agent(use))
        return;
    AUTO_TRANSCRIPT struct transcript transcript;
    transcript_parse(&transcript, use->printed[0].data, use->printed[0].length);
    add_facts(use, &transcript, LIST("session_id", "assistant_messages", "cost_usd", "recent"));
    use_add(use, json_pack("{sb ss+}", "resumable", record_text(use->errand, "session_id") != NULL,
                           "join_command", "coppice mcp join ", record_text(use->errand, "id")));
}

static void choose_watched(struct job *job, void *state)
{
    struct use *use = state;
    const struct core *core = &use->server->core;
    json_t *named = json_object_get(use->args, "task_ids");
    use_set_deadline(job, use,
                     use_number(use, "timeout_seconds", MOST_WAIT_SECONDS, MOST_WAIT_SECONDS));
    use->watched = json_array_size(named) ? json_incref(named) : json_array();
    for (size_t i = 0; !json_array_size(named) && i < core->branch_count; i++) {
        size_t k;
        const json_t *errand;
        json_array_foreach (errand_list(core->branches[i]), k, errand)
            if (instance_is_held_by(core->branches[i], use->session) &&
                errand_is_running(core->branches[i], errand) && !record_bool(errand, "foreground"))
                json_array_append(use->watched, json_object_get(errand, "id"));
    }
}

static void await_any(struct job *job, void *state)
{
    struct use *use = state;
    json_auto_t *tasks = json_array();
    json_auto_t *finished = json_array();
    size_t i;
    json_t *id;
    json_array_foreach (use->watched, i, id) {
        struct branch *branch;
        const json_t *errand = use_find_errand(use, json_string_value(id), &branch);
        if (!errand) {
            error_set(job_error(job), "list_instances shows the tasks.",
                      "you have no task \"%.80s\"", json_string_value(id));
            return;
        }
        json_array_append_new(tasks, use_describe_errand(use, branch, errand));
        if (!errand_is_running(branch, errand))
            json_array_append(finished, id);
    }
    if (json_array_size(finished) || !json_array_size(tasks) || !use_wait_more(job, use))
        use_add(use, json_pack("{sO sO}", "tasks", tasks, "finished", finished));
}

static int64_t offset_or(const struct use *use, int64_t usual)
{
    return use_number(use, "offset", usual, (int64_t)1 << 50);
}

static size_t result_size(const struct use *use)
{
    return MAX(use_number(use, "max_bytes", USUAL_RESULT, MOST_RESULT), PAGE_LEAST);
}

/* The one stream that is asked for, or NULL for the ends of both. */
static const char *paged_stream(const struct use *use)
{
    return record_text_or(use->args, "stream",
                          json_object_get(use->args, "offset") ? "stdout" : NULL);
}

static void read_result(struct job *job, void *state)
{
    struct use *use = state;
    const struct branch *branch = use_branch(job, use);
    if (!branch)
        return;
    use_add(use, use_describe_errand(use, branch, use->errand));
    if (is_agent(use))
        read_agent(job, use, branch);
    else if (record_text(use->args, "ask"))
        errands_ask(job, use, NULL, LIST("stdout", "stderr"));
    else if (paged_stream(use))
        read_page(job, use, paged_stream(use), offset_or(use, PAGE_TAIL), result_size(use),
                  &use->printed[0]);
    else
        results_read_streams(job, use, result_size(use));
}

static void add_report(struct job *job, struct use *use)
{
    AUTO_TRANSCRIPT struct transcript transcript;
    transcript_parse(&transcript, use->printed[0].data, use->printed[0].length);
    add_facts(use, &transcript,
              LIST("outcome", "is_error", "turns", "cost_usd", "input_tokens", "output_tokens",
                   record_bool(use->args, "events") ? "recent" : NULL));
    struct page page = page_cut(&transcript.report, offset_or(use, 0), result_size(use));
    if (record_text(use->args, "ask"))
        errands_ask(job, use, &transcript.report, NULL);
    else
        page_report(&page, "report", use->output);
}

static void add_result(struct job *job, void *state)
{
    struct use *use = state;
    if (is_agent(use)) {
        add_report(job, use);
    } else if (record_text(use->args, "ask")) {
        return;
    } else if (paged_stream(use)) {
        struct page page =
            page_parse(&use->printed[0], offset_or(use, PAGE_TAIL), result_size(use));
        page_report(&page, paged_stream(use), use->output);
    } else {
        results_add_streams(use, result_size(use));
    }
}

/* Later pages are of the patch that the first one made, so that they fit together. */
static void compare(struct job *job, void *state)
{
    struct use *use = state;
    const struct branch *branch = use_branch(job, use);
    const char *path = record_text_or(use->args, "path", "");
    if (branch && !is_agent(use))
        error_set(job_error(job), "Run `git diff` with exec.",
                  "only a delegated task notes where it began");
    else if (branch && !offset_or(use, 0))
        errand_call(job, branch, use->errand, LIST("diff", *path ? path : NULL), &use->printed[0]);
}

static size_t patch_size(const struct use *use)
{
    return MAX(use_number(use, "max_bytes", USUAL_PATCH, MOST_PATCH), PAGE_LEAST);
}

static void read_patch(struct job *job, void *state)
{
    struct use *use = state;
    if (!offset_or(use, 0))
        page_report_files(&use->printed[0], use->output);
    if (record_text(use->args, "ask"))
        errands_ask(job, use, NULL, LIST("patch"));
    else if (!record_bool(use->args, "stat"))
        read_page(job, use, "patch", offset_or(use, 0), patch_size(use), &use->printed[1]);
}

static void add_patch(struct job *job UNUSED, void *state)
{
    struct use *use = state;
    struct page page = page_parse(&use->printed[1], offset_or(use, 0), patch_size(use));
    if (use->printed[1].length)
        page_report(&page, "patch", use->output);
}

const struct tool result_tools[] = {
    TOOL("task_status", NULL, {NULL, use_named_errand}, {"Waiting", set_patience},
         {NULL, read_status}, {NULL, add_status}),
    TOOL("wait_any", NULL, {"Waiting", choose_watched}, {NULL, await_any}),
    TOOL("task_result", NULL, {NULL, use_named_errand}, {NULL, use_await_usable},
         {NULL, read_result}, {NULL, add_result}),
    TOOL("get_diff", NULL, {NULL, use_named_errand}, {NULL, use_await_usable},
         {"Comparing", compare}, {NULL, read_patch}, {NULL, add_patch}),
    {0},
};
