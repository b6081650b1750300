/* The key contexts for a branch's work. */
#include "base/record.h"
#include "review/patch.h"
#include "ui/dashboard.h"
#include "ui/dialog.h"
#include "ui/pager.h"

#include <stdio.h>
#include <unistd.h>

static void on_diff(void *user, json_t *result, const struct error *error)
{
    static const enum role roles[] = {
        [PATCH_CONTEXT] = ROLE_TEXT,     [PATCH_FILE] = ROLE_DIFF_FILE,
        [PATCH_HEADER] = ROLE_MUTED,     [PATCH_HUNK] = ROLE_DIFF_HUNK,
        [PATCH_ADDED] = ROLE_DIFF_ADDED, [PATCH_REMOVED] = ROLE_DIFF_REMOVED};
    struct pager *pager = user;
    pager_clear(pager);
    AUTO_FREE char *path = record_unpack_bytes(json_object_get(result, "file"));
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file) {
        pager_add_lines(pager, ROLE_BAD, error ? error->message : "The diff cannot be read.");
        return;
    }
    unlink(path);
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    enum patch_line kind = PATCH_CONTEXT;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        kind = patch_classify(line, kind);
        pager_add(pager, roles[kind], line, length - 1);
    }
    fclose(file);
    if (!pager->count)
        pager_add_lines(pager, ROLE_MUTED, "No changes.");
}

static void diff(struct view *view, int argument UNUSED)
{
    const char *name = record_text(dashboard_branch(view->app), "name");
    struct pager *pager = pager_open(view->app, name);
    pager_add_lines(pager, ROLE_MUTED, "Reading the work...");
    app_call(view->app, "review.diff", json_pack("{ss}", "branch", name), on_diff, pager);
}

static void fetch(struct view *view, int argument UNUSED)
{
    const char *name = record_text(dashboard_branch(view->app), "name");
    AUTO_FREE char *success = mem_printf("Fetched %s into the checkout", name);
    app_request(view->app, "review.fetch", json_pack("{ss}", "branch", name), success);
}

static void on_confirmed(struct app *app, json_t *name, const char *answer UNUSED)
{
    AUTO_FREE char *success = mem_printf("Destroyed %s", json_string_value(name));
    app_request(app, "branch.destroy", json_pack("{sO}", "branch", name), success);
}

static void destroy(struct view *view, int argument UNUSED)
{
    const char *name = record_text(dashboard_branch(view->app), "name");
    AUTO_FREE char *question = mem_printf("Destroy %s and all files in it?", name);
    dialog_confirm(view->app, "Destroy", question, on_confirmed, json_string(name));
}

static const struct context work_context = {
    "work", "The branch's work",
    (const struct action[]){
        {"diff", "read its work", diff, 0, ACTION_HINT},
        {"fetch", "fetch its work into the checkout", fetch, 0, ACTION_HINT},
        {"destroy", "destroy it", destroy, 0, ACTION_HINT},
        {0},
    }};

const struct context *const review_contexts[] = {&work_context, NULL};
