/*
 * Getting files coloured: those in sight, and then the next few. It starts from a timer after a
 * drawing, and nothing waits for it. Work on a file that has gone out of sight is dropped.
 */
#include "ui/review/review.h"

#include "base/loop.h"
#include "highlight/bat.h"
#include "review/results.h"

#include <sys/stat.h>
#include <unistd.h>

enum { WORKERS = 2, FILES_AHEAD = 2, PAUSE_MS = 20 };

struct version {
    struct section *section;
    bool old;
};

struct colours {
    struct review *review;
    uv_timer_t *timer;
    bool installed;
    struct worker {
        struct colours *colours;
        struct proc *proc; /* NULL while it is idle */
        struct version version;
        struct bat_reader reader;
    } workers[WORKERS];
    bool fetching;
    struct section *fetched; /* NULL if its document has gone */
    bool changed;            /* in sight, since the last drawing */
};

static void on_timer(uv_timer_t *timer);

static struct syntax *syntax_of(struct version version)
{
    return &version.section->syntax[version.old];
}

/* The sections of the first and the last row in sight. */
static void find_sight(const struct review *review, int *first, int *last)
{
    const struct place *place = &review->places[PANEL_DIFF];
    const struct document *document = &review->document;
    int end = (int)document->row_count - 1;
    *first = end < 0 ? 0 : MAX(document->rows[CLAMP(place->top, 0, end)].section, 0);
    *last = end < 0 ? -1 : document->rows[CLAMP(place->top + place->area.rows - 1, 0, end)].section;
}

static void on_output(void *user, const char *bytes, size_t length)
{
    struct worker *worker = user;
    struct colours *colours = worker->colours;
    size_t before = worker->reader.coloured;
    int first, last;
    bool valid = bat_read(&worker->reader, bytes, length);
    find_sight(colours->review, &first, &last);
    long index = worker->version.section - colours->review->document.sections;
    colours->changed |= worker->reader.coloured != before && index >= first && index <= last;
    if (colours->changed || !valid)
        loop_soon(colours->timer, on_timer, PAUSE_MS);
}

static void finish(struct worker *worker)
{
    struct syntax *syntax = syntax_of(worker->version);
    syntax->finished = true;
    buf_free(&syntax->text);
    worker->proc = NULL;
}

static void on_done(void *user, struct proc_result *result UNUSED)
{
    struct worker *worker = user;
    finish(worker);
    uv_timer_start(worker->colours->timer, on_timer, 0, 0);
}

static void cancel(struct worker *worker)
{
    if (!worker->proc)
        return;
    proc_cancel(worker->proc);
    worker->proc = NULL;
    buf_free(&syntax_of(worker->version)->text);
}

static bool is_expanded(const struct document *document, const struct section *section)
{
    const struct patch_file *file = section->file;
    return document->context[file->first_hunk + file->hunk_count - 1];
}

static void start(struct colours *colours, struct worker *worker, struct version version)
{
    static const struct proc_events events = {on_output, on_done};
    const struct document *document = &colours->review->document;
    const struct section *section = version.section;
    const struct patch_file *file = section->file;
    struct syntax *syntax = syntax_of(version);
    syntax_prepare(syntax, &document->patch, file,
                   (struct file_lines){section->lines, section->too_long ? 0 : section->line_count},
                   version.old, is_expanded(document, section));
    *worker =
        (struct worker){colours, NULL, version, {&syntax->text, (uint8_t *)syntax->tokens.data}};
    worker->proc =
        bat_start(colours->timer->loop, version.old && file->old_path ? file->old_path : file->path,
                  &syntax->text, &events, worker);
}

static void on_content(void *user, json_t *result, const struct error *error)
{
    struct colours *colours = ((struct review *)user)->colours;
    struct section *section = colours->fetched;
    PARSED(diff_result, diff, result);
    AUTO_BUF struct buf text = {0};
    struct stat status;
    bool fits =
        !error && diff.file && stat(diff.file, &status) == 0 && status.st_size <= SYNTAX_MOST_BYTES;
    if (section && fits && results_take_file(diff.file, &text, NULL))
        document_set_content(section, &text);
    else if (diff.file)
        unlink(diff.file);
    if (section && !section->lines)
        section->too_long = true;
    colours->fetching = false;
    uv_timer_start(colours->timer, on_timer, 0, 0);
}

/* The patch has all of a file that is new or deleted. */
static bool lacks_content(const struct section *section)
{
    return section->file->old_mode && section->file->new_mode && !section->lines &&
           !section->too_long;
}

static void fetch(struct colours *colours, struct section *section)
{
    struct review *review = colours->review;
    if (colours->fetching)
        return;
    colours->fetching = true;
    colours->fetched = section;
    app_call(review->view.app, "review.blob",
             PACK(diff_request, review->branch, review_source(review)->repo->path,
                  .blob = section->file->blob),
             on_content, review);
}

static bool needs_work(const struct document *document, struct version version)
{
    const struct section *section = version.section;
    const struct patch_file *file = section->file;
    const struct syntax *syntax = syntax_of(version);
    if (!file->hunk_count || section->read || section->folded ||
        !S_ISREG(version.old ? file->old_mode : file->new_mode))
        return false;
    return version.old ? file->removed && !syntax->finished
                       : !syntax->finished || (!syntax->whole && is_expanded(document, section));
}

static size_t choose(const struct review *review, struct version *wanted)
{
    const struct document *document = &review->document;
    int first, last;
    size_t count = 0;
    find_sight(review, &first, &last);
    for (int i = first; i < MIN(last + 1 + FILES_AHEAD, document->section_count); i++)
        for (int old = 0; old <= 1 && count < WORKERS; old++)
            if (needs_work(document, (struct version){&document->sections[i], old}))
                wanted[count++] = (struct version){&document->sections[i], old};
    return count;
}

static void on_timer(uv_timer_t *timer)
{
    struct colours *colours = timer->data;
    if (colours->changed)
        app_redraw(colours->review->view.app);
    colours->changed = false;
    EACH (worker, colours->workers, WORKERS) {
        if (worker->proc && worker->reader.failed) {
            cancel(worker);
            finish(worker);
        }
    }
    struct version wanted[WORKERS];
    size_t count = choose(colours->review, wanted);
    bool running[WORKERS] = {0};
    EACH (worker, colours->workers, WORKERS) {
        size_t i = 0;
        while (worker->proc && i < count && syntax_of(wanted[i]) != syntax_of(worker->version))
            i++;
        if (worker->proc && i < count)
            running[i] = true;
        else
            cancel(worker);
    }
    for (size_t i = 0; i < count; i++) {
        struct worker *idle = colours->workers;
        if (running[i])
            continue;
        while (idle->proc)
            idle++;
        if (lacks_content(wanted[i].section))
            fetch(colours, wanted[i].section);
        else
            start(colours, idle, wanted[i]);
    }
}

static bool has_colours(const struct theme *theme)
{
    for (enum role role = ROLE_SYNTAX_COMMENT; role <= ROLE_SYNTAX_NAME; role++)
        if (!theme_is_plain(theme, role))
            return true;
    return false;
}

void review_colour(struct review *review)
{
    struct app *app = review->view.app;
    if (!review->document.section_count || !has_colours(&app->theme))
        return;
    if (!review->colours) {
        AUTO_FREE char *program = bat_find();
        struct colours *colours = review->colours = mem_alloc(sizeof *colours);
        *colours = (struct colours){review, loop_timer(&app->loop, colours), program != NULL};
    }
    if (review->colours->installed)
        loop_soon(review->colours->timer, on_timer, PAUSE_MS);
}

void review_stop_colouring(struct review *review)
{
    if (!review->colours)
        return;
    EACH (worker, review->colours->workers, WORKERS)
        cancel(worker);
    review->colours->fetched = NULL;
}

void review_free_colours(struct review *review)
{
    review_stop_colouring(review);
    if (review->colours)
        loop_drop(review->colours->timer);
    free(review->colours);
}
