#include "branch/isolation.h"

#include "base/display.h"
#include "base/record.h"
#include "base/text.h"

struct machine_grants isolation_grants(const struct branch *branch)
{
    const json_t *grants = json_object_get(branch->settings, "grants");
    return (struct machine_grants){record_text(grants, "wayland"), record_text(grants, "pipewire"),
                                   record_bool(grants, "kvm")};
}

struct isolation isolation_of(const struct branch *branch)
{
    struct machine_grants grants = isolation_grants(branch);
    return (struct isolation){branch->vm, grants.wayland, grants.kvm};
}

static bool switched(const json_t *args, const char *key, bool usual)
{
    return json_is_boolean(json_object_get(args, key)) ? record_bool(args, key) : usual;
}

static bool check(const struct branch *branch, struct isolation wanted, struct error *error)
{
    if (!wanted.gui && !wanted.kvm)
        return true;
    const char *what = wanted.gui ? "the display" : "/dev/kvm";
    const char *option = wanted.gui ? "gui" : "kvm";
    AUTO_FREE char *remedy =
        mem_printf("Leave --%s out, or give --no-%s if its template asks for it.", option, option);
    if (wanted.vm)
        return error_set(error, remedy, "a virtual machine cannot be given %s", what);
    return branch->engine == branch->core->local ||
           error_set(error, remedy, "only a branch on the host \"local\" can be given %s", what);
}

bool isolation_choose(struct branch *branch, const json_t *args, struct isolation usual,
                      struct error *error)
{
    /* Asking for one kind of machine overrides what goes only with the other. */
    bool forced = record_bool(args, "vm");
    struct isolation wanted = {usual.vm || forced, switched(args, "gui", usual.gui && !forced),
                               switched(args, "kvm", usual.kvm && !forced)};
    if (!check(branch, wanted, error))
        return false;
    json_auto_t *grants = json_object();
    if (wanted.gui) {
        json_t *given = json_object_get(args, "display");
        json_auto_t *display = given ? json_incref(given) : display_find();
        if (!record_text(display, "wayland"))
            return error_set(error,
                             "Run this in a Wayland session, with WAYLAND_DISPLAY and "
                             "XDG_RUNTIME_DIR set; or give --no-gui.",
                             "there is no Wayland display to give to %s", branch->name);
        json_object_set(grants, "wayland", json_object_get(display, "wayland"));
        if (record_text(display, "pipewire"))
            json_object_set(grants, "pipewire", json_object_get(display, "pipewire"));
    }
    if (wanted.kvm)
        json_object_set_new(grants, "kvm", json_true());
    branch->vm = wanted.vm;
    json_object_del(branch->settings, "grants");
    if (json_object_size(grants))
        json_object_set(branch->settings, "grants", grants);
    return true;
}

void isolation_warn(struct job *job, const struct branch *branch)
{
    struct machine_grants grants = isolation_grants(branch);
    if (grants.wayland)
        job_note(job,
                 "%s has your display and graphics card. It can open windows that imitate others "
                 "and read what you copy; some compositors let it record the screen and type.",
                 branch->name);
    if (grants.pipewire)
        job_note(job, "%s has PipeWire. It can record your microphone, camera and sound.",
                 branch->name);
    if (grants.kvm)
        job_note(job, "%s has /dev/kvm, which is more of the host's kernel to attack.",
                 branch->name);
}

static json_t *describe_grants(const struct branch *branch)
{
    struct machine_grants grants = isolation_grants(branch);
    AUTO_STRV struct strv names = {0};
    if (grants.wayland)
        strv_add(&names, "display");
    if (grants.pipewire)
        strv_add(&names, "sound");
    if (grants.kvm)
        strv_add(&names, "kvm");
    return record_pack_list(strv_list(&names));
}

static json_t *describe_mounts(const struct branch *branch)
{
    json_t *mounts = json_array();
    for (size_t i = 0; i < branch->mount_count; i++) {
        const struct machine_mount *mount = &branch->mounts[i];
        json_array_append_new(mounts,
                              json_pack("{so so ss}", "source", record_pack_bytes(mount->source),
                                        "path", record_pack_bytes(mount->target), "mode",
                                        mount->overlay ? "overlay" : "readonly"));
    }
    return mounts;
}

/* From the line of a panic, or else the last few. */
static json_t *describe_console(const struct branch *branch)
{
    enum { LAST_LINES = 8, MOST_BYTES = 4096 };
    AUTO_BUF struct buf log = {0};
    branch->engine->ops->console(branch->engine, branch->id, &log);
    AUTO_STRV struct strv lines = {0};
    strv_split(&lines, buf_text(&log) + log.length - MIN(log.length, (size_t)4 * MOST_BYTES), "\n");
    size_t first = lines.count - MIN(lines.count, LAST_LINES);
    for (size_t i = 0; i < lines.count; i++)
        if (strstr(lines.items[i], "] Kernel panic"))
            first = i;
    AUTO_BUF struct buf text = {0};
    for (size_t i = first; i < lines.count && text.length < MOST_BYTES; i++) {
        text_add_safe(&text, lines.items[i], strnlen(lines.items[i], MOST_BYTES), TEXT_ONE_LINE);
        buf_add_char(&text, '\n');
    }
    return json_string(buf_text(&text));
}

const char *isolation_stop_reason(const struct branch *branch)
{
    struct engine *engine = branch->engine;
    bool stopped = !branch_is_running(branch) || branch->bare;
    return stopped && engine->ops->stop_reason ? engine->ops->stop_reason(engine, branch->id)
                                               : NULL;
}

void isolation_describe(const struct branch *branch, json_t *description)
{
    const char *reason = isolation_stop_reason(branch);
    json_object_set_new(description, "grants", describe_grants(branch));
    json_object_set_new(description, "mounts", describe_mounts(branch));
    if (!json_object_get(branch->details, "credentials")) /* until the broker has named them */
        json_object_set_new(description, "credentials", json_array());
    if (reason)
        json_object_set_new(description, "stop_reason", json_string(reason));
    if (reason && branch->vm && branch->engine->ops->console)
        json_object_set_new(description, "console", describe_console(branch));
}
