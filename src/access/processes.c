#include "access/processes.h"

#include "base/asset.h"
#include "base/text.h"
#include "link/run.h"

enum { MOST_PROCESSES = 10000, ANSWER_SECONDS = 10, TEXT_LIMIT = 400 };
/* Among the fields of /proc/PID/stat that follow the name. */
enum { STATE, PARENT, USER_TICKS = 11, SYSTEM_TICKS, THREADS = 17, STARTED = 19, PAGES = 21 };

struct process_reader {
    struct process_list list;
    long self, page_size, ticks;
};

static char *safe_start(const char *text, size_t length)
{
    AUTO_FREE char *start = mem_strndup(text, MIN(length, TEXT_LIMIT));
    return text_safe(start, TEXT_ONE_LINE);
}

static long number_at(const struct strv *fields, size_t index, long most)
{
    long value = 0;
    return index < fields->count && text_parse_int(fields->items[index], 0, most, &value) ? value
                                                                                          : 0;
}

static void read_stat(struct process_reader *reader, int pid, const char *text)
{
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || close < open || reader->list.count == MOST_PROCESSES)
        return;
    AUTO_STRV struct strv fields = strv_pieces(close + 1, " ");
    long parent = number_at(&fields, PARENT, INT_MAX), most = 1L << 40;
    if (fields.count <= PAGES || pid == reader->self || parent == reader->self)
        return;
    AUTO_FREE char *name = safe_start(open + 1, close - open - 1);
    long ticks = number_at(&fields, USER_TICKS, most) + number_at(&fields, SYSTEM_TICKS, most);
    ARRAY_PUSH(reader->list.processes, reader->list.count) =
        (struct listed_process){pid,
                                (int)parent,
                                (int)number_at(&fields, THREADS, INT_MAX),
                                mem_strdup("?"),
                                safe_start(fields.items[STATE], 1),
                                mem_printf("[%s]", name),
                                ticks * 1000 / reader->ticks,
                                number_at(&fields, PAGES, most) * reader->page_size,
                                number_at(&fields, STARTED, LONG_MAX)};
}

static int by_id(const void *a, const void *b)
{
    int one = ((const struct listed_process *)a)->pid,
        other = ((const struct listed_process *)b)->pid;
    return (one > other) - (one < other);
}

/* What follows "PID" and `mark` on the line, or NULL. */
static const char *after(const char *line, const char *mark, int *pid)
{
    char *end;
    long number = strtol(line, &end, 10);
    *pid = (int)CLAMP(number, 0, INT_MAX);
    return *pid && text_starts(end, mark) ? end + strlen(mark) : NULL;
}

static void read_text(struct process_list *list, const char *line)
{
    struct listed_process wanted = {0};
    bool is_user = text_starts(line, "user ");
    const char *text = is_user ? after(line + strlen("user "), " ", &wanted.pid)
                               : after(line, "/cmdline:", &wanted.pid);
    struct listed_process *process =
        text && *text ? bsearch(&wanted, list->processes, list->count, sizeof wanted, by_id) : NULL;
    if (!process)
        return;
    const char **member = is_user ? &process->user : &process->command;
    free((char *)*member);
    *member = safe_start(text, strlen(text) - text_ends(text, " "));
}

struct process_list processes_parse(const char *output)
{
    AUTO_STRV struct strv lines = strv_pieces(output, "\n");
    AUTO_STRV struct strv first = strv_pieces(lines.count ? lines.items[0] : "", " ");
    long page_size = number_at(&first, 2, 1 << 20), ticks = number_at(&first, 3, 1000);
    struct process_reader reader = {
        .self = number_at(&first, 1, INT_MAX), page_size, ticks ? ticks : 100};
    EACH (line, lines.items, lines.count) {
        int pid;
        const char *text = after(*line, "/stat:", &pid);
        if (text)
            read_stat(&reader, pid, text);
    }
    if (reader.list.count)
        qsort(reader.list.processes, reader.list.count, sizeof *reader.list.processes, by_id);
    EACH (line, lines.items, reader.list.count ? lines.count : 0)
        read_text(&reader.list, *line);
    return reader.list;
}

struct inquiry {
    struct core *core;
    char *id;
    struct strv argv;
    const char *what;
    struct buf output;
};

static void run(struct job *job, struct inquiry *inquiry)
{
    const struct branch *branch = branch_find_again(job, inquiry->core, inquiry->id);
    if (branch)
        link_run(job, branch->link, &(struct command){strv_list(&inquiry->argv)},
                 (struct run_input){0}, (struct job_capture){inquiry->what, &inquiry->output});
}

SUBROUTINE(run_steps, struct inquiry, .steps = {{NULL, run}});

static void run_briefly(struct job *job, struct inquiry *inquiry)
{
    run_steps(job_child(job, (struct child_job){.seconds = ANSWER_SECONDS}), inquiry);
}

static void report(struct job *job, struct inquiry *inquiry)
{
    struct process_list list = processes_parse(buf_text(&inquiry->output));
    json_object_update_new(job_info(job)->result, process_list_write_all(&list));
    process_list_free(&list);
}

ROUTINE(inquiry_steps, struct inquiry, .steps = {{NULL, run_briefly}, {NULL, report}},
        .owns = {FIELD(id), FIELD(argv), FIELD(output)});

static void inquire(struct request *request, const char *const *argv, const char *what)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    if (branch_status(branch) != STATUS_RUNNING) {
        error_set(&request->error, NULL, "%s is %s", branch->name, branch_status_name(branch));
        return;
    }
    struct job *job = job_new(request->core->jobs, NULL, NULL, NULL);
    inquiry_steps(job,
                  (struct inquiry){request->core, mem_strdup(branch->id), strv_copy(argv), what});
    request_follow(request, job);
}

void processes_handle_list(struct request *request)
{
    inquire(request, LIST("sh", "-c", asset_text("src/access/processes.sh")),
            "cannot list the processes");
}

void processes_handle_signal(struct request *request)
{
    PARSED(signal_request, args, request->args);
    AUTO_FREE char *pid = mem_printf("%d", args.pid);
    if (args.pid > 1)
        inquire(request,
                LIST("sh", "-c", "kill -s \"$0\" \"$1\"", args.kill ? "KILL" : "TERM", pid),
                "cannot end it");
    else
        error_set(&request->error, "Stop the branch instead.", "process %d cannot be ended",
                  args.pid);
}
