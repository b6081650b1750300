#include "review/preview.h"

#include "base/file.h"
#include "base/text.h"
#include "review/checkout.h"
#include "review/diff.h"
#include "review/git.h"
#include "review/included.h"

enum { NAMES_LIMIT = 5 };

struct preview {
    struct core *core;
    struct checkout_request args;
    struct buf place, changes, notes;
    char *parcel;
    int status; /* making the branch will say what is wrong */
};

static void locate(struct job *job, struct preview *preview)
{
    const struct checkout_request *args = &preview->args;
    AUTO_FREE char *commit = mem_printf("%s^{commit}", text_or(args->ref, "HEAD"));
    git_in_checkout(
        job, text_or(args->folder, "/"),
        (struct git_call){
            LIST("rev-parse", "--show-toplevel", "--verify", "--end-of-options", commit)},
        (struct job_capture){"cannot read the checkout", &preview->place, &preview->status});
}

static void inspect(struct job *job, struct preview *preview)
{
    buf_trim_end(&preview->place);
    char *commit = preview->status ? NULL : strrchr(preview->place.data, '\n');
    if (!commit) {
        job_return(job);
        return;
    }
    *commit++ = '\0';
    const struct branch_repo repo = {.checkout = preview->place.data, "none", "none", commit};
    if (!preview->args.ref)
        git_in_checkout(
            job, repo.checkout, (struct git_call){CHECKOUT_STATUS},
            (struct job_capture){"cannot read the checkout", &preview->changes, &preview->status});
    AUTO_STRV struct strv argv = {0};
    git_add_script(&argv, preview->core, &repo, LIST("src/review/parcel.sh"));
    STRV_ADD(&argv, "foresee", preview->parcel);
    job_spawn(job, &(struct proc_spec){strv_list(&argv)},
              (struct job_capture){"cannot read the checkout", &preview->notes, &preview->status});
    included_ask(job, preview->core, &preview->args);
}

static void answer(struct job *job, struct preview *preview)
{
    AUTO_STRUCT(checkout_preview) result = {0};
    AUTO_STRV struct strv changes = {0};
    checkout_list_changes(&preview->changes, &changes);
    result.dirty_count = (int64_t)changes.count;
    EACH (path, changes.items, MIN(changes.count, NAMES_LIMIT)) {
        AUTO_FREE char *safe = text_safe(*path, TEXT_ONE_LINE);
        strv_add(&result.dirty, safe);
    }
    AUTO_FREE char *safe = text_safe(buf_text(&preview->notes), TEXT_KEEP_NEWLINES);
    AUTO_STRV struct strv lines = strv_pieces(safe, "\n");
    EACH (line, lines.items, lines.count)
        strv_add(&result.lacking, *line + strlen("note "));
    json_object_update_new(job_info(job)->result, checkout_preview_write(&result));
}

static void remove_parcel(struct preview *preview)
{
    file_remove_tree(preview->parcel, NULL);
    free(preview->parcel);
}

ROUTINE(preview_steps, struct preview, .steps = {{NULL, locate}, {NULL, inspect}, {NULL, answer}},
        .owns = {STRUCT(args, checkout_request), FIELD(place), FIELD(changes), FIELD(notes)},
        .free_state = remove_parcel);

struct job *preview_checkout(struct core *core, const struct checkout_request *args)
{
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    preview_steps(
        job, (struct preview){core, checkout_request_copy(args), .parcel = diff_new_file(core)});
    return job;
}
