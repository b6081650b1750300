#include "pane/paste.h"

#include "access/cp.h"
#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "link/run.h"
#include "pane/dropped.h"

#include <sys/stat.h>

/* Outside the repository, so that it is no part of the work. */
#define GUEST_FOLDER GUEST_HOME "/.coppice/pasted"

struct paste {
    struct panes *panes;
    int pane;
    struct branch *branch; /* NULL on the host */
    char *id, *scratch, *clipboard;
    struct strv env, sources, targets;
    struct buf found;
};

static void free_paste(struct paste *paste)
{
    /* On the host the image itself is pasted, and lasts until the server next starts. */
    if (paste->branch || !paste->targets.count)
        file_remove_tree(paste->scratch, NULL);
    free(paste->id);
    free(paste->scratch);
    free(paste->clipboard);
    strv_free(&paste->env);
    strv_free(&paste->sources);
    strv_free(&paste->targets);
    buf_free(&paste->found);
}

static void read_clipboard(struct job *job, struct paste *paste)
{
    if (paste->clipboard && file_make_dirs(paste->scratch, 0700, job_error(job)))
        job_spawn(job,
                  &(struct proc_spec){LIST("sh", "-c", asset_text("src/pane/clipboard.sh"),
                                           "clipboard", paste->scratch, paste->clipboard),
                                      strv_list(&paste->env), .empty_env = true},
                  (struct job_capture){"cannot read the clipboard", &paste->found});
}

static bool check_source(char **path, struct error *error)
{
    AUTO_FREE char *real = realpath(*path, NULL);
    struct stat status;
    if (!real || stat(real, &status) < 0)
        return error_errno(error, "cannot read %s", *path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "`coppice cp` copies folders.", "%s is not a file", *path);
    /* Without bracketed paste, such a name would be typed as commands. */
    AUTO_FREE char *safe = text_safe(real, TEXT_ONE_LINE);
    if (!text_equal(safe, real))
        return error_set(error, "Rename it, or use `coppice cp`.", "%s is not a printable name",
                         safe);
    mem_replace(path, real);
    return true;
}

static void check_sources(struct job *job, struct paste *paste)
{
    if (paste->found.length &&
        !dropped_parse(paste->found.data, paste->found.length, &paste->sources))
        strv_printf(&paste->sources, "%s/%s", paste->scratch, paste->found.data);
    for (size_t i = 0; i < paste->sources.count; i++)
        if (!check_source(&paste->sources.items[i], job_error(job)))
            return;
    if (!paste->sources.count && !text_equal(paste->clipboard, "image"))
        error_set(job_error(job), "Paste text with the terminal's own key.",
                  "the clipboard holds no image and no file");
    if (!paste->branch)
        strv_extend(&paste->targets, strv_list(&paste->sources));
}

static bool has_more(const struct paste *paste)
{
    return paste->targets.count < paste->sources.count;
}

/* Each file gets a folder, since two can have one name. */
static char *folder_of(const struct paste *paste, size_t index)
{
    return index ? mem_printf(GUEST_FOLDER "/%.8s-%zu", paste->id, index + 1)
                 : mem_printf(GUEST_FOLDER "/%.8s", paste->id);
}

static void make_folders(struct job *job, struct paste *paste)
{
    AUTO_STRV struct strv argv = STRV_OF("mkdir", "-p");
    for (size_t i = 0; i < paste->sources.count; i++) {
        AUTO_FREE char *folder = folder_of(paste, i);
        strv_add(&argv, folder);
    }
    if (!has_more(paste))
        return;
    job_set_priority(job, paste->branch->id,
                     JOB_INTERRUPTIBLE); /* so that a guest that hangs holds up no stop */
    link_run(job, paste->branch->link, &(struct command){strv_list(&argv), .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){"cannot paste"});
}

static void copy_next(struct job *job, struct paste *paste)
{
    if (!has_more(paste))
        return;
    const char *source = paste->sources.items[paste->targets.count];
    AUTO_FREE char *folder = folder_of(paste, paste->targets.count);
    strv_printf(&paste->targets, "%s/%s", folder, basename(source));
    cp_files(job, paste->branch, &(struct cp_request){.host_path = source, folder, .inward = true});
    job_repeat(job);
}

/* Agents take a paste for an image only if it is one path and nothing else. */
static void paste_paths(struct job *job, struct paste *paste)
{
    const struct pane *pane = panes_find(paste->panes, paste->pane, job_error(job));
    if (!pane || !pane_takes_input(pane, job_error(job)))
        return;
    for (size_t i = 0; i < paste->targets.count; i++) {
        AUTO_BUF struct buf text = {0};
        dropped_quote(paste->targets.items[i], &text);
        if (i)
            pane_client_type(pane->client, " ", 1);
        pane_client_input(pane->client, &(struct input_event){INPUT_PASTE, .paste = text.data,
                                                              .paste_length = text.length});
    }
    job_result(job, "pasted", record_pack_list(strv_list(&paste->targets)));
}

ROUTINE(paste_job_steps, struct paste,
        .steps = {{NULL, read_clipboard},
                  {NULL, check_sources},
                  {NULL, make_folders},
                  {NULL, copy_next},
                  {NULL, paste_paths}},
        .free_state = free_paste);

struct job *paste_job(struct pane *pane, const struct paste_request *args, struct error *error)
{
    const struct core *core = pane->panes->core;
    struct branch *branch = pane_branch(pane);
    if (!pane_takes_input(pane, error))
        return NULL;
    if (branch && branch_is_paused(branch)) {
        error_set(error, "Resume it first.", "%s is paused", branch->name);
        return NULL;
    }
    struct job *job = branch ? branch_job(branch, NULL) : job_new(core->jobs, NULL, NULL, NULL);
    struct paste *paste =
        paste_job_steps(job, (struct paste){pane->panes, pane->id, branch, record_new_id(),
                                            .clipboard = mem_strdup(args->clipboard)});
    paste->scratch = mem_printf("%s/scratch/paste-%s", core->paths->cache, paste->id);
    strv_extend(&paste->sources, strv_list(&args->paths));
    strv_extend(&paste->env, strv_list(&args->env));
    return job;
}
