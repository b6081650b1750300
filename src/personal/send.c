/* Applying the personal settings to a new branch. A step with nothing to do costs no round trip. */
#include "personal/personal.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "link/personal_order.h"
#include "link/run.h"
#include "personal/gitconfig.h"
#include "personal/locales.h"

enum { MOST_SETTINGS_BYTES = 64 << 20 }; /* Claude Code keeps its history among its settings */

/* Git's or an agent's settings. */
struct adapted_file {
    const struct personal_file *file;
    const struct settings_rule *rule; /* NULL for git's */
    struct buf text;                  /* git's listing, or the agent's file */
    json_t *settings;
    int status; /* of git */
    struct strv secrets, unfit;
};

struct sending {
    struct branch *branch;
    const struct personal *personal;
    struct adapted_file *adapted;
    size_t count;
    struct buf orders, answers;
    int tar_status;
};

static void free_sending(struct sending *sending)
{
    EACH (adapted, sending->adapted, sending->count) {
        buf_free(&adapted->text);
        json_decref(adapted->settings);
        strv_free(&adapted->secrets);
        strv_free(&adapted->unfit);
    }
    free(sending->adapted);
    buf_free(&sending->orders);
    buf_free(&sending->answers);
}

static void read_agent_settings(void *state, struct error *error)
{
    struct sending *sending = state;
    EACH (adapted, sending->adapted, sending->count) {
        if (!adapted->rule)
            continue;
        if (!file_read(adapted->file->source, MOST_SETTINGS_BYTES, &adapted->text, error))
            return;
        adapted->settings = settings_parse(adapted->file->path, buf_text(&adapted->text));
        if (adapted->settings)
            settings_clean(adapted->settings, adapted->rule, sending->personal->folder,
                           &adapted->secrets, &adapted->unfit);
    }
}

/* In the user's folder, so that git follows the includes that apply there. */
static void list_git_settings(struct job *job, const char *folder, struct adapted_file *adapted)
{
    AUTO_FREE char *global = mem_printf("GIT_CONFIG_GLOBAL=%s", adapted->file->source);
    job_spawn(job,
              &(struct proc_spec){LIST("git", "config", "--null", "--list", "--show-scope"),
                                  LIST(global, "GIT_CONFIG_NOSYSTEM=1"),
                                  .cwd = folder && file_exists(folder) ? folder : "/"},
              (struct job_capture){"cannot read git's settings", &adapted->text, &adapted->status});
}

static void read_adapted(struct job *job, struct sending *sending)
{
    const struct personal_files *files = &sending->personal->files;
    bool has_agents = false;
    EACH (file, files->list.files, files->list.count) {
        bool is_git = personal_files_is_git(file->path);
        if (file->state != FATE_ADAPTED && !(is_git && file->state == FATE_APPROVED))
            continue;
        ARRAY_PUSH(sending->adapted, sending->count) =
            (struct adapted_file){file, is_git ? NULL : personal_files_rule(files, file->path)};
        has_agents |= !is_git;
    }
    EACH (adapted, sending->adapted, sending->count)
        if (!adapted->rule)
            list_git_settings(job, sending->personal->folder, adapted);
    if (has_agents)
        job_in_thread(job, read_agent_settings, sending);
}

static void run_script(struct job *job, struct sending *sending)
{
    const struct personal *personal = sending->personal;
    const struct buf *archive = &personal->files.archive;
    if (!archive->length && !personal->git_name && !personal->git_email && !personal->shell_command)
        return;
    link_run(job, sending->branch->link,
             &(struct command){
                 LIST("sh", "-c", asset_text("src/personal/personal.sh"), "personal.sh",
                      archive->length ? "files" : "", text_or(personal->git_name, ""),
                      text_or(personal->git_email, ""), text_or(personal->shell_command, ""))},
             (struct run_input){archive->data, archive->length},
             (struct job_capture){"cannot apply the personal settings"});
}

static void give_orders(struct job *job, struct sending *sending, struct buf *answers)
{
    if (sending->orders.length)
        link_run(job, sending->branch->link, &(struct command){LIST(GUEST_HELPER, "personal")},
                 (struct run_input){sending->orders.data, sending->orders.length},
                 (struct job_capture){"cannot apply the personal settings", answers});
}

static void apply_and_ask(struct job *job, struct sending *sending)
{
    bool sees_host = !sending->branch->vm && sending->branch->engine->can.host_folders;
    locales_deliver(&sending->personal->orders, sees_host, &sending->orders);
    if (!sees_host)
        order_add(&sending->orders, "zones", "", NULL, 0);
    EACH (adapted, sending->adapted, sending->count) {
        if (adapted->rule)
            order_add(&sending->orders, "read", adapted->file->path, NULL, 0);
        else
            gitconfig_ask(&adapted->text, &sending->orders);
    }
    give_orders(job, sending, &sending->answers);
}

static void note_left_out(struct job *job, const struct adapted_file *adapted)
{
    AUTO_FREE char *secrets = strv_join(&adapted->secrets, ", ");
    AUTO_FREE char *unfit = strv_join(&adapted->unfit, ", ");
    if (*secrets)
        job_note(job, "~/%s came without what may be secret: %s", adapted->file->path, secrets);
    if (*unfit)
        job_note(job, "~/%s came without what is only for the host: %s", adapted->file->path,
                 unfit);
}

static void write_adapted(struct job *job, struct sending *sending)
{
    buf_truncate(&sending->orders, 0);
    EACH (adapted, sending->adapted, sending->count) {
        const struct personal_file *file = adapted->file;
        AUTO_BUF struct buf text = {0};
        struct order present;
        if (adapted->rule ? !adapted->settings : adapted->status) {
            job_note(job, "%s stays on the host: it is malformed", file->source);
            continue;
        }
        if (!adapted->rule)
            gitconfig_write(&adapted->text, &sending->answers, file->state == FATE_APPROVED, &text,
                            &adapted->secrets, &adapted->unfit);
        else
            settings_merge(
                file->path, adapted->settings,
                order_find(&sending->answers, "file", file->path, &present) ? present.data : NULL,
                &text);
        order_add(&sending->orders, "write", file->path, text.data, text.length);
        note_left_out(job, adapted);
    }
    give_orders(job, sending, NULL);
}

static bool lacks(const struct sending *sending, const char *what)
{
    return order_find(&sending->answers, "lacks", what, &(struct order){0});
}

/* For a template without tzdata, where the engine cannot mount the host's. */
static void send_zones(struct job *job, struct sending *sending)
{
    if (!lacks(sending, "zones") || !file_exists(ZONES "/zone.tab"))
        return;
    AUTO_FD int pipe = link_run_piped(
        job, sending->branch->link,
        &(struct command){LIST("sh", "-c", "mkdir -p \"$0\" && exec tar -xzC \"$0\"", ZONES)},
        (struct job_capture){"cannot copy the time zones", .status = &sending->tar_status});
    if (pipe >= 0)
        job_spawn(
            job,
            &(struct proc_spec){LIST("tar", "-czC", ZONES, "--owner=0", "--group=0",
                                     "--exclude=./posix", "--exclude=./right", "."),
                                LIST("TAR_OPTIONS"), .stdout_fd = pipe},
            (struct job_capture){"cannot read the time zones", .status = &sending->tar_status});
}

/* The tool's own script, so that there is one way to do it. */
static void start_user_services(struct job *job, struct sending *sending)
{
    if (!sending->personal->user_services)
        return;
    const char *text = asset_text("templates/tools/user-services.yaml");
    AUTO_YAML struct yaml_tree *tool = yaml_parse("user-services", text, strlen(text), NULL);
    const char *script = yaml_get(yaml_root(tool), "run")->items[0]->text;
    link_run(job, sending->branch->link,
             &(struct command){
                 LIST("bash", "-c", script, "user-services", sending->branch->bare ? "" : "now")},
             (struct run_input){0}, (struct job_capture){"cannot start the user's services"});
}

static void await_boot(struct job *job, struct sending *sending)
{
    if (sending->personal->user_services && !sending->branch->bare)
        branch_await(sending->branch, job, BRANCH_READY);
}

static void add_notes(struct job *job, struct sending *sending)
{
    const struct personal *personal = sending->personal;
    EACH (note, personal->notes.items, personal->notes.count)
        job_note(job, "%s", *note);
    if (lacks(sending, "shell"))
        job_note(job,
                 "%s is not installed there, so the shell is bash; in config.yaml, put "
                 "`personal: {packages: [%s]}`, or `personal: {shell: bash}`",
                 personal->shell, personal->shell);
}

ROUTINE(personal_steps, struct sending,
        .steps = {{NULL, read_adapted},
                  {NULL, run_script},
                  {NULL, apply_and_ask},
                  {NULL, add_notes},
                  {NULL, write_adapted},
                  {NULL, send_zones},
                  {NULL, await_boot},
                  {NULL, start_user_services}},
        .free_state = free_sending);

void personal_send(struct job *job, struct branch *branch, const struct personal *personal)
{
    personal_steps(job, (struct sending){branch, personal});
}
