#include "setup/startup.h"

#include "base/asset.h"
#include "base/log.h"
#include "base/text.h"
#include "branch/record.h"
#include "link/run.h"
#include "pane/panes.h"
#include "setup/layer.h"

struct startup {
    char *test;
    struct strv panes; /* their commands */
};
CODEC(startup, IF_SET(test), IF_SET(panes));

const struct setting startup_setting = {"startup", startup_codec, SETTING_INHERITED};

struct opened {
    bool panes_opened;
};
CODEC(opened, FIELD(panes_opened));

const struct setting startup_panes_setting = {"panes_opened", opened_codec, SETTING_OWN,
                                              .bare = true};

void startup_configure(struct branch *branch, const struct recipe *recipe, bool with_panes)
{
    struct startup *startup = setting_get(branch, &startup_setting);
    mem_replace(&startup->test, recipe->test);
    EACH (pane, recipe->panes.items, with_panes ? recipe->panes.count : 0)
        strv_add(&startup->panes, (*pane)->command);
}

const char *startup_test(const struct branch *branch)
{
    const struct startup *startup = branch ? setting_get(branch, &startup_setting) : NULL;
    return startup ? startup->test : NULL;
}

static const char *folder_of(const struct branch *branch)
{
    return branch->repo_count ? branch->repos->path : text_or(branch->workdir, GUEST_HOME);
}

static void open_panes(struct branch *branch, const struct strv *commands)
{
    EACH (command, commands->items, commands->count) {
        AUTO_ERROR struct error error = {0};
        struct pane wanted = {.branch_id = branch->id,
                              .argv = strv_borrow(LIST("bash", "-c", "--", *command)),
                              .cwd = (char *)folder_of(branch),
                              .cols = pane_size(0, 100),
                              .rows = pane_size(0, 30),
                              .closes = true,
                              .restarts = true};
        if (!pane_create(panes_of(branch->core), &wanted, &error))
            log_line("cannot open a pane in %s: %s", branch->name, error.message);
    }
}

void startup_branch_changed(struct branch *branch)
{
    const struct startup *startup = setting_get(branch, &startup_setting);
    bool *opened = setting_get(branch, &startup_panes_setting);
    if (!startup->panes.count || *opened || branch->internal || branch->unpaired ||
        branch->trashed || !branch_is(branch, BRANCH_USABLE))
        return;
    *opened = true;
    branch_save_if_recorded(branch, NULL);
    open_panes(branch, &startup->panes);
}

void startup_branch_restoring(struct branch *branch, const char *name UNUSED)
{
    setting_clear(branch, &startup_panes_setting);
}

bool startup_has_commands(const struct branch *branch, const struct recipe *recipe)
{
    return recipe->start.count || setup_has_image(branch, recipe);
}

struct installation {
    struct branch *branch;
    const struct recipe *recipe;
    struct buf complaint;
};

static void install(struct job *job, struct installation *work)
{
    const char *script = asset_text("src/setup/start.sh");
    AUTO_STRV struct strv argv = STRV_OF("bash", "-c", script, "start.sh", "install", script,
                                         folder_of(work->branch), work->branch->bare ? "" : "now");
    strv_extend(&argv, strv_list(&work->recipe->start));
    link_run(job, work->branch->link, &(struct command){strv_list(&argv)}, (struct run_input){0},
             (struct job_capture){"cannot run the template's start commands", &work->complaint});
}

static void report(struct job *job, struct installation *work)
{
    static const char mark[] = "coppice: ";
    buf_trim_end(&work->complaint);
    if (text_starts(buf_text(&work->complaint), mark))
        job_note(job, "the start command %.200s; see /var/log/coppice-start.log in the branch",
                 work->complaint.data + strlen(mark));
}

ROUTINE(startup_install_steps, struct installation,
        .steps = {{"Running the start commands", install}, {NULL, report}},
        .owns = {FIELD(complaint)});

void startup_install(struct job *job, struct branch *branch, const struct recipe *recipe)
{
    if (startup_has_commands(branch, recipe))
        startup_install_steps(job, (struct installation){branch, recipe});
}
