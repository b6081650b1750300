#include "access/listeners.h"

#include "base/asset.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "guest/port.h"
#include "link/run.h"

enum { TIMEOUT_MS = 60000 };
enum { LINE_LIMIT = 100, TEXT_LIMIT = 8 * LISTENERS_LIMIT * LINE_LIMIT };

static void add_script(struct strv *argv)
{
    STRV_ADD(argv, "sh", "-c", asset_text("src/access/port_tool.sh"), "port", (GUEST_HELPER));
}

void listeners_command(const char *verb, int port, struct strv *argv)
{
    add_script(argv);
    STRV_ADD(argv, "port", verb);
    if (port)
        strv_printf(argv, "%d", port);
}

static void add_line(json_t *listeners, const char *line)
{
    AUTO_FREE char *bounded = mem_strndup(line, strnlen(line, LINE_LIMIT));
    AUTO_FREE char *safe = text_safe(bounded, TEXT_ONE_LINE);
    char *rest = safe;
    const char *number = strsep(&rest, " "), *address = strsep(&rest, " ");
    long port;
    if (!address || !text_parse_int(number, 1, PORT_MAX, &port))
        return;
    size_t at = json_array_size(listeners);
    while (at && record_int(json_array_get(listeners, at - 1), "port") > port)
        at--;
    if (!at || record_int(json_array_get(listeners, at - 1), "port") != port)
        json_array_insert_new(listeners, at,
                              json_pack("{si ss ss?}", "port", (int)port, "address", address,
                                        "program", rest && *rest ? rest : NULL));
}

json_t *listeners_parse(const char *text)
{
    json_t *listeners = json_array();
    AUTO_FREE char *bounded = mem_strndup(text, strnlen(text, TEXT_LIMIT));
    AUTO_STRV struct strv lines = strv_pieces(bounded, "\n");
    for (size_t i = 0; i < lines.count && json_array_size(listeners) < LISTENERS_LIMIT; i++)
        add_line(listeners, lines.items[i]);
    return listeners;
}

const json_t *listeners_find(const json_t *listeners, int port)
{
    for (size_t i = 0; i < json_array_size(listeners); i++)
        if (record_int(json_array_get(listeners, i), "port") == port)
            return json_array_get(listeners, i);
    return NULL;
}

struct listener_query {
    struct core *core;
    struct job *job;
    char *id, *name;
    json_t *listeners;
    uv_timer_t *deadline;
    struct buf out;
    int status;
};

/* Its job is outside the branch's queue, so the branch can go between two steps. */
static struct link *link_of(const struct listener_query *query)
{
    const struct branch *branch = branch_by_id(query->core, query->id);
    return branch ? branch->link : NULL;
}

static void run_list(struct job *job, struct listener_query *query, int *status)
{
    AUTO_STRV struct strv argv = {0};
    listeners_command("list", 0, &argv);
    link_run(job, link_of(query), &(struct command){strv_list(&argv)}, (struct run_input){0},
             (struct job_capture){"cannot list the branch's ports", &query->out, status});
}

static void on_deadline(uv_timer_t *timer)
{
    const struct listener_query *query = timer->data;
    AUTO_FREE char *why = mem_printf("%s does not say what it listens on", query->name);
    job_cancel(query->job, why);
}

static void try_list(struct job *job, struct listener_query *query)
{
    query->deadline = loop_timer(job_loop(job), query);
    uv_timer_start(query->deadline, on_deadline, TIMEOUT_MS, 0);
    run_list(job, query, &query->status);
}

static void replace_old_helper(struct job *job, struct listener_query *query)
{
    const struct asset *helper = asset_find("coppice-helper");
    AUTO_STRV struct strv argv = {0};
    add_script(&argv);
    strv_add(&argv, "replace");
    if (query->status == PORT_UNKNOWN_COMMAND)
        link_run(job, link_of(query), &(struct command){strv_list(&argv)},
                 (struct run_input){helper->data, helper->end - helper->data},
                 (struct job_capture){"cannot bring the branch's helper up to date"});
}

static void list_again(struct job *job, struct listener_query *query)
{
    if (query->status)
        run_list(job, query, NULL);
}

static void read_list(struct job *job UNUSED, struct listener_query *query)
{
    json_auto_t *found = listeners_parse(buf_text(&query->out));
    json_array_extend(query->listeners, found);
}

static void free_query(struct listener_query *query)
{
    loop_drop(query->deadline);
    free(query->id);
    free(query->name);
    buf_free(&query->out);
}

ROUTINE(
    listeners_ask_steps, struct listener_query,
    .steps = {{NULL, try_list}, {NULL, replace_old_helper}, {NULL, list_again}, {NULL, read_list}},
    .free_state = free_query);

void listeners_ask(struct job *job, const struct branch *branch, json_t *listeners)
{
    if (branch_is(branch, BRANCH_USABLE))
        listeners_ask_steps(job, (struct listener_query){branch->core, job, mem_strdup(branch->id),
                                                         mem_strdup(branch->name), listeners});
}
